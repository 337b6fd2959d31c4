#include "core/kernels/indexing.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "core/kernels/failures.h"

namespace tensord::core {
namespace {

// A tensor seen as (outer, size, inner) around one axis.
struct AroundAxis {
  AroundAxis(const Tensor& tensor, int64_t axis)
      : outer(ElementCount(std::span(tensor.sizes()).first(axis))),
        size(tensor.sizes()[axis]),
        inner(ElementCount(std::span(tensor.sizes()).subspan(axis + 1))) {}

  int64_t outer;
  int64_t size;
  int64_t inner;
};

}  // namespace

void FillWithZeros(const Context& context, Tensor& result) {
  const int64_t size = SizeOf(result.dtype());
  context.ParallelFor(result.count(), 1, [&](int64_t begin, int64_t end) {
    std::memset(result.mutable_data() + begin * size, 0, (end - begin) * size);
  });
}

void WriteThrough(const Context& context, const Tensor& x, const Layout& layout, Tensor& result) {
  const Layout collapsed = layout.Collapsed();
  const int64_t size = SizeOf(x.dtype());
  context.ParallelFor(x.count(), 1, [&](int64_t begin, int64_t end) {
    WriteStrided(result.mutable_data(), collapsed, size, begin, end - begin, x.data() + begin * size);
  });
}

void ReadThrough(const Context& context, const Tensor& x, const Layout& layout, Tensor& result) {
  const Layout collapsed = layout.Collapsed();
  const int64_t size = SizeOf(x.dtype());
  context.ParallelFor(result.count(), 1, [&](int64_t begin, int64_t end) {
    ReadStrided(x.data(), collapsed, size, begin, end - begin, result.mutable_data() + begin * size);
  });
}

void CopyUnlessSame(const Context& context, const Tensor& x, Tensor& result) {
  if (x.data() != result.data()) WriteThrough(context, x, Layout::RowMajor({x.count()}), result);
}

void GatherRows(const Context& context, const Tensor& x, const Tensor& indices, int64_t axis, Tensor& result) {
  const AroundAxis source(x, axis);
  const std::span picks = indices.elements<int64_t>();
  const int64_t size = SizeOf(x.dtype());
  context.ParallelFor(result.count(), 1, [&](int64_t begin, int64_t end) {
    int64_t column = begin % source.inner;
    int64_t pick = begin / source.inner % indices.count();
    int64_t outer = begin / source.inner / indices.count();
    while (begin < end) {
      const int64_t length = std::min(source.inner - column, end - begin);
      const int64_t row = outer * source.size + WrapIndex(picks[pick], source.size);
      std::memcpy(result.mutable_data() + begin * size, x.data() + (row * source.inner + column) * size, length * size);
      begin += length;
      column = 0;
      if (++pick == indices.count()) {
        pick = 0;
        ++outer;
      }
    }
  });
}

void ScatterRows(const Context& context, const Tensor& indices, const Tensor& updates, int64_t axis,
                 std::optional<ScalarOp> combine, Tensor& result) {
  const AroundAxis target(result, axis);
  const std::span picks = indices.elements<int64_t>();
  const int64_t size = SizeOf(result.dtype());
  const MapKernel kernel = combine ? context.kernels.map(*combine, result.dtype()) : nullptr;
  context.SerialFor(updates.count(), 1, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t update_row = begin / target.inner;
      const int64_t column = begin % target.inner;
      const int64_t length = std::min(target.inner - column, end - begin);
      const int64_t row =
          update_row / indices.count() * target.size + WrapIndex(picks[update_row % indices.count()], target.size);
      std::byte* to = result.mutable_data() + (row * target.inner + column) * size;
      const std::byte* from = updates.data() + begin * size;
      if (kernel == nullptr) {
        std::memcpy(to, from, length * size);
      } else {
        kernel(std::array<const void*, 2>{to, from}.data(), to, length);
      }
      begin += length;
    }
  });
}

void FindTrue(const Context& context, const Tensor& mask, Tensor& result) {
  const std::span flags = mask.elements<bool>();
  auto next = result.mutable_elements<int64_t>().begin();
  context.SerialFor(mask.count(), 1, [&](int64_t begin, int64_t end) {
    for (int64_t position = begin; position < end; ++position) {
      if (flags[position]) *next++ = position;
    }
  });
}

}  // namespace tensord::core
