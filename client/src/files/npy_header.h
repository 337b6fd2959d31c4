#pragma once

#include <string>
#include <string_view>

#include "tensord/dtype.h"
#include "tensord/shape.h"

namespace tensord::internal {

// What a .npy file says about its elements, in a Python dict: {'descr': '<f4', 'fortran_order': False, 'shape': (2,)}.
struct NpyHeader {
  DType dtype;
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
};

// Throws InvalidArgumentError.
NpyHeader ParseNpyHeader(std::string_view text);

// For little-endian elements in row-major order. `dtype` is not bfloat16.
std::string FormatNpyHeader(DType dtype, const Shape& shape);

}  // namespace tensord::internal
