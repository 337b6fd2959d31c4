#include "core/kernels/narrow/packed_factor.h"

#include <algorithm>
#include <utility>

#include "core/kernels/widening.h"
#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

constexpr int64_t kWidestPanel = 1024;
constexpr int64_t kPanelGrain = 4 * kStripColumns;
constexpr int64_t kStripFloats = kNarrowDepth * kStripColumns;

int64_t PanelWidthFor(int64_t columns) {
  return DivideRoundingUp(columns, DivideRoundingUp(columns, kWidestPanel) * kPanelGrain) * kPanelGrain;
}

// A block of the factor, which may be put into `scratch`.
FloatMatrix ReadBlock(const KernelSet& kernels, const NarrowFactor& factor, int64_t row, int64_t column, int64_t depth,
                      int64_t width, float* scratch) {
  const Matrices source(factor.stored.layout);
  const Tensor& storage = factor.stored.storage;
  if (factor.packing == CodePacking::kBytes) {
    const std::byte* from = storage.data() + source.OffsetOf(0, row, column) * SizeOf(storage.dtype());
    return Widened(kernels, storage.dtype(), from, source.strides, depth, width, scratch);
  }
  // The block is written so that each pair lies side by side.
  const bool by_rows = factor.packing == CodePacking::kPairsOfColumns;
  const auto [outer, inner] = by_rows ? source.strides : MatrixStrides{source.strides.column, source.strides.row};
  const int8_t* from = storage.elements<int8_t>().data() +
                       (by_rows ? source.OffsetOf(0, row, column / 2) : source.OffsetOf(0, row / 2, column));
  const int64_t length = by_rows ? width : depth;
  for (int64_t run = 0; run < (by_rows ? depth : width); ++run) {
    for (int64_t i = 0; i < length; ++i) {
      scratch[run * length + i] =
          static_cast<float>(NibbleOf(from[run * outer + i / 2 * inner], static_cast<int>(i % 2)));
    }
  }
  return {scratch, by_rows ? MatrixStrides{length, 1} : MatrixStrides{1, length}};
}

}  // namespace

PackedFactor::PackedFactor(const Context& context, const NarrowFactor& factor, Narrowing narrowing)
    : kernels_(context.kernels.narrow(narrowing)),
      depth_(factor.depth),
      columns_(factor.columns),
      panel_width_(PanelWidthFor(columns_)) {
  const Buffer& storage = factor.stored.storage.buffer();
  const Matrices source(factor.stored.layout);
  Recipe recipe{Recipe::Kind::kPackedFactor,
                {source.stack.offset, depth_, columns_, source.strides.row, source.strides.column,
                 static_cast<int64_t>(narrowing), static_cast<int64_t>(factor.packing)}};
  packed_ = storage.FindDerived(recipe).value_or(nullptr);
  if (packed_) return;
  packed_ = Pack(context, factor);
  if (factor.stored.long_lived && context.memory.CanSpare(0)) storage.KeepDerived(std::move(recipe), packed_);
}

int64_t PackedFactor::PanelBytes(int64_t rows, int64_t width) const {
  const int64_t strips = DivideRoundingUp(width, kStripColumns);
  const auto block = [&](int64_t deep) {
    return deep > 0 ? kernels_.head_bytes + strips * kernels_.StripBytes(deep) : 0;
  };
  return rows / kNarrowDepth * block(kNarrowDepth) + block(rows % kNarrowDepth);
}

int64_t PackedFactor::BlockOffset(int64_t row, int64_t column) const {
  const int64_t panel = column / panel_width_;
  return panel * PanelBytes(depth(), panel_width_) +
         PanelBytes(row, std::min(panel_width_, columns() - panel * panel_width_));
}

const BlockHead* PackedFactor::Head(int64_t row, int64_t column) const {
  return reinterpret_cast<const BlockHead*>(packed_->data() + BlockOffset(row, column));
}

const std::byte* PackedFactor::Strips(int64_t row, int64_t column) const {
  return packed_->data() + BlockOffset(row, column) + kernels_.head_bytes +
         column % panel_width_ / kStripColumns * kernels_.StripBytes(std::min(kNarrowDepth, depth() - row));
}

std::shared_ptr<const Buffer> PackedFactor::Pack(const Context& context, const NarrowFactor& factor) const {
  auto packed = std::make_shared<Buffer>(context.memory, BlockOffset(depth(), columns() - 1));
  const int64_t down = DivideRoundingUp(depth(), kNarrowDepth);
  const int64_t block_floats = kNarrowDepth * panel_width_;
  context.ParallelFor(down * DivideRoundingUp(columns(), panel_width_), block_floats, [&](int64_t begin, int64_t end) {
    Buffer scratch(context.memory, 2 * block_floats * int64_t{sizeof(float)});
    auto* strips = reinterpret_cast<float*>(scratch.data());
    for (int64_t block = begin; block < end; ++block) {
      const int64_t row = block % down * kNarrowDepth;
      const int64_t column = block / down * panel_width_;
      const int64_t deep = std::min(kNarrowDepth, depth() - row);
      const int64_t width = std::min(panel_width_, columns() - column);
      const FloatMatrix wide = ReadBlock(context.kernels, factor, row, column, deep, width, strips + block_floats);
      context.kernels.pack(DType::kFloat32, deep, width, wide.strides, wide.data, strips, kStripFloats);
      kernels_.pack(strips, deep, width, packed->data() + BlockOffset(row, column));
    }
  });
  return packed;
}

}  // namespace tensord::core
