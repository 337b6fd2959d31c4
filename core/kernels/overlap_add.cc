#include "core/kernels/overlap_add.h"

#include <algorithm>
#include <array>

#include "core/kernels/layout_walk.h"

namespace tensord::core {

void AddThrough(const Context& context, const Tensor& x, const Layout& layout, Tensor& result) {
  constexpr int64_t kLongestRun = 4096;
  if (x.count() == 0) return;
  const MapKernel add = context.kernels.map(ScalarOp::kAdd, x.dtype());
  const int64_t size = SizeOf(x.dtype());
  const int64_t per_item = x.count() / layout.sizes.front();

  Layout item = layout;
  item.sizes.front() = 1;
  item = item.Collapsed();
  context.ParallelFor(layout.sizes.front(), per_item, [&](int64_t begin, int64_t end) {
    size_t runs = 0;
    for (int64_t i = begin; i < end; ++i) {
      ForEachPlane(item, 0, per_item, [&](const Plane& plane) {
        const int64_t longest = plane.column_stride == 1 ? kLongestRun : 1;
        const std::byte* from = x.data() + (i * per_item + plane.done) * size;
        for (int64_t row = 0; row < plane.rows; ++row) {
          const int64_t start = i * layout.strides.front() + plane.offset + row * plane.row_stride;
          for (int64_t column = 0, length = 0; column < plane.columns; column += length, from += length * size) {
            context.cancellation.CheckAtTimes(runs++);
            length = std::min(plane.columns - column, longest);
            std::byte* to = result.mutable_data() + (start + column * plane.column_stride) * size;
            add(std::array<const void*, 2>{to, from}.data(), to, length);
          }
        }
      });
    }
  });
}

}  // namespace tensord::core
