#include "core/kernels/right_factor.h"

#include <algorithm>
#include <utility>

#include "core/tensor/buffer.h"

namespace tensord::core {

Matrices::Matrices(const Layout& layout)
    : rows(layout.sizes.end()[-2]),
      columns(layout.sizes.back()),
      strides{layout.strides.end()[-2], layout.strides.back()},
      stack{layout.offset,
            {layout.sizes.begin(), layout.sizes.end() - 2},
            {layout.strides.begin(), layout.strides.end() - 2}} {
  // The stride of a single row or column means nothing, so make it one that the kernel accepts.
  if (columns == 1) strides.column = 1;
  if (rows == 1) strides.row = strides.column == 1 ? columns : 1;
}

RightFactor::RightFactor(const Context& context, const Factor& factor, int64_t left_rows)
    : matrices_(factor.layout), data_(factor.storage.data()), element_size_(SizeOf(factor.storage.dtype())) {
  const DType dtype = factor.storage.dtype();
  const auto& [rows, columns, strides, stack] = matrices_;
  if (!factor.long_lived || !IsFloat(dtype) || ElementCount(stack.sizes) > 1 || columns == 1) return;
  // A copy of a large matrix costs much memory, and saves little where many rows share the work of packing it.
  constexpr int64_t kLargeBytes = 8 << 20;
  constexpr int64_t kManyRows = 48;
  if (rows * columns * element_size_ > kLargeBytes && left_rows >= kManyRows) return;

  const Buffer& storage = factor.storage.buffer();
  Recipe recipe{Recipe::Kind::kPackedFactor, {stack.offset, rows, columns, strides.row, strides.column}};
  if (auto kept = storage.FindDerived(recipe)) {
    packed_ = *std::move(kept);
    if (packed_) return;
    packed_ = Pack(context, dtype);
  }
  storage.KeepDerived(std::move(recipe), packed_);
}

int64_t RightFactor::PackedOffset(int64_t row, int64_t column) const {
  return (column / strip_width() * PackedStripStride() + row * strip_width()) * element_size_;
}

const std::byte* RightFactor::At(int64_t matrix, int64_t row, int64_t column) const {
  if (packed_) return packed_->data() + PackedOffset(row, column);
  return data_ + matrices_.OffsetOf(matrix, row, column) * element_size_;
}

// Null if memory is short.
std::shared_ptr<const Buffer> RightFactor::Pack(const Context& context, DType dtype) const {
  constexpr int64_t kRows = 256;
  constexpr int64_t kColumns = 256;
  const int64_t bytes = PackedOffset(0, matrices_.columns + strip_width() - 1);
  if (!context.memory.CanSpare(bytes)) return nullptr;

  auto packed = std::make_shared<Buffer>(context.memory, bytes);
  const int64_t down = DivideRoundingUp(matrices_.rows, kRows);
  const int64_t blocks = down * DivideRoundingUp(matrices_.columns, kColumns);
  context.ParallelFor(blocks, kRows * kColumns, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t row = block % down * kRows;
      const int64_t column = block / down * kColumns;
      context.kernels.pack(dtype, std::min(kRows, matrices_.rows - row), std::min(kColumns, matrices_.columns - column),
                           matrices_.strides, At(0, row, column), packed->data() + PackedOffset(row, column),
                           PackedStripStride());
    }
  });
  return packed;
}

}  // namespace tensord::core
