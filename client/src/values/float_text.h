#pragma once

#include <span>
#include <string>
#include <vector>

#include "tensord/dtype.h"

// NumPy's choice of digits and notation. Each number is a value of the floating-point `dtype`, widened to double.
namespace tensord::internal {

// A scalar: the fewest digits that tell it from its neighbours.
std::string FormatFloat(double number, DType dtype);

// The elements of an array: one notation for all, and padded on the right so that their points line up once they are
// right-aligned.
std::vector<std::string> FormatFloats(std::span<const double> numbers, DType dtype);

}  // namespace tensord::internal
