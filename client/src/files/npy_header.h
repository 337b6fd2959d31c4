#pragma once

#include <cstddef>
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
  // Each string is padded with zeros to `string_width` units: UTF-32 if it `is_unicode`, and otherwise bytes.
  std::size_t string_width = 0;
  bool is_unicode = false;

  // What has a byte order.
  std::size_t unit_size() const;
  std::size_t item_size() const { return unit_size() * (dtype == DType::kString ? string_width : 1); }
};

// Throws InvalidArgumentError.
NpyHeader ParseNpyHeader(std::string_view text);

// For little-endian elements in row-major order. The dtype is not bfloat16.
std::string FormatNpyHeader(const NpyHeader& header);

}  // namespace tensord::internal
