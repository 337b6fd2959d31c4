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

}  // namespace

PackedFactor::PackedFactor(const Context& context, const Factor& factor, Narrowing narrowing)
    : kernels_(context.kernels.narrow(narrowing)), source_(factor.layout), panel_width_(PanelWidthFor(columns())) {
  const Buffer& storage = factor.storage.buffer();
  Recipe recipe{Recipe::Kind::kPackedFactor,
                {source_.stack.offset, depth(), columns(), source_.strides.row, source_.strides.column,
                 static_cast<int64_t>(narrowing)}};
  packed_ = storage.FindDerived(recipe).value_or(nullptr);
  if (packed_) return;
  packed_ = Pack(context, factor.storage);
  if (factor.long_lived && context.memory.CanSpare(0)) storage.KeepDerived(std::move(recipe), packed_);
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

std::shared_ptr<const Buffer> PackedFactor::Pack(const Context& context, const Tensor& storage) const {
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
      const std::byte* from = storage.data() + source_.OffsetOf(0, row, column) * SizeOf(storage.dtype());
      const FloatMatrix wide =
          Widened(context.kernels, storage.dtype(), from, source_.strides, deep, width, strips + block_floats);
      context.kernels.pack(DType::kFloat32, deep, width, wide.strides, wide.data, strips, kStripFloats);
      kernels_.pack(strips, deep, width, packed->data() + BlockOffset(row, column));
    }
  });
  return packed;
}

}  // namespace tensord::core
