#include "core/kernels/transposition.h"

#include <algorithm>
#include <cstdlib>

namespace tensord::core {
namespace {

size_t AxisInARow(const Layout& layout) {
  return std::ranges::find(layout.strides, 1, [](int64_t stride) { return std::abs(stride); }) - layout.strides.begin();
}

}  // namespace

bool IsLargeTransposition(const Layout& layout, DType dtype) {
  constexpr int64_t kFewestElements = 4096;
  constexpr int64_t kShortestSide = 8;
  const int64_t count = ElementCount(layout.sizes);
  if (count < kFewestElements || SizeOf(dtype) < SizeOf(DType::kFloat32) || IsString(dtype)) return false;
  const Layout collapsed = layout.Collapsed();
  const auto& [offset, sizes, strides] = collapsed;
  const size_t across = AxisInARow(collapsed);
  if (across + 1 >= sizes.size() || std::min(sizes[across], sizes.back()) < kShortestSide) return false;
  // A copy of a broadcast, or of windows that overlap, would be larger than its original.
  int64_t reach = 1;
  for (size_t axis = 0; axis < sizes.size(); ++axis) reach += (sizes[axis] - 1) * std::abs(strides[axis]);
  return count <= reach && std::ranges::count(strides, 0) == 0;
}

void ReadTransposed(const Context& context, const Tensor& x, const Layout& layout, Tensor& result) {
  constexpr int64_t kDown = 256;
  constexpr int64_t kAcross = 16;
  Layout from = layout.Collapsed();
  Layout to = Layout::RowMajor(from.sizes);
  const size_t across = AxisInARow(from);
  const int64_t width = from.sizes[across];
  const int64_t height = from.sizes.back();
  if (from.strides[across] < 0) {
    for (Layout* each : {&from, &to}) {
      each->offset += (width - 1) * each->strides[across];
      each->strides[across] *= -1;
    }
  }
  const int64_t from_stride = from.strides.back();
  const int64_t to_stride = to.strides[across];

  // From here on the layouts give the corners of tiles.
  for (Layout* each : {&from, &to}) {
    each->sizes[across] = each->sizes.back() = 1;
    each->sizes.insert(each->sizes.end(), {DivideRoundingUp(height, kDown), DivideRoundingUp(width, kAcross)});
    each->strides.insert(each->strides.end(), {each->strides.back() * kDown, each->strides[across] * kAcross});
  }
  const int64_t size = SizeOf(x.dtype());
  const int64_t tiles_across = from.sizes.back();
  const int64_t tiles_down = from.sizes.end()[-2];
  context.ParallelFor(ElementCount(from.sizes), std::min(height, kDown) * kAcross, [&](int64_t begin, int64_t end) {
    for (int64_t tile = begin; tile < end; ++tile) {
      context.kernels.transpose(size, x.data() + from.OffsetOf(tile) * size, from_stride,
                                std::min(kDown, height - tile / tiles_across % tiles_down * kDown),
                                std::min(kAcross, width - tile % tiles_across * kAcross),
                                result.mutable_data() + to.OffsetOf(tile) * size, to_stride);
    }
  });
}

}  // namespace tensord::core
