#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/kernels/context.h"
#include "core/kernels/layout.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// A stack of matrices, read through a layout that passes IsMatrixLayout.
struct Factor {
  const Tensor& storage;
  const Layout& layout;
  // Later calls are likely to see the same buffer, so that packing it pays even for a single row.
  bool long_lived = false;
};

// Such a layout, taken apart.
struct Matrices {
  explicit Matrices(const Layout& layout);

  int64_t OffsetOf(int64_t matrix, int64_t row, int64_t column) const {
    return stack.OffsetOf(matrix) + row * strides.row + column * strides.column;
  }

  int64_t rows;
  int64_t columns;
  MatrixStrides strides;
  Layout stack;
};

// The right factor of a product as the kernel reads it. Weights are packed when they are met for the second time, which
// those of a training step never are, and the copy then lasts as long as they do. Anything else the kernel packs as it
// goes, to the same result. Borrows the factor's storage.
class RightFactor {
 public:
  RightFactor(const Context& context, const Factor& factor, int64_t left_rows);

  const Matrices& matrices() const { return matrices_; }
  // As in GemmShape: 0 unless it is packed.
  int64_t strip_stride() const { return packed_ ? PackedStripStride() : 0; }
  // `column` starts a strip.
  const std::byte* At(int64_t matrix, int64_t row, int64_t column) const;

 private:
  int64_t strip_width() const { return kStripBytes / element_size_; }
  // An odd number of cache lines, so that the strips do not fall on the same cache sets.
  int64_t PackedStripStride() const { return (matrices_.rows | 1) * strip_width(); }
  int64_t PackedOffset(int64_t row, int64_t column) const;
  std::shared_ptr<const Buffer> Pack(const Context& context, DType dtype) const;

  Matrices matrices_;
  const std::byte* data_;
  int64_t element_size_;
  std::shared_ptr<const Buffer> packed_;
};

}  // namespace tensord::core
