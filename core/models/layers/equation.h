#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/tensor/shape.h"

namespace tensord::core {

// The letters of an EinsumDense equation, with any ellipsis taken out.
struct Equation {
  // Throws Error(kInvalidArgument), as the other two do if they run out of letters.
  explicit Equation(std::string_view text);

  // The same for an input of that rank, with letters for the elided axes too.
  Equation SpelledOut(int64_t rank) const;
  char UnusedLetter() const;

  bool elided_first;
  std::string input;
  std::string kernel;
  std::string output;
};

// The places of the `letters` that `others` lacks.
Ints AxesNotIn(std::string_view letters, std::string_view others);

}  // namespace tensord::core
