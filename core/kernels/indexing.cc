#include "core/kernels/indexing.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "core/kernels/failures.h"
#include "core/kernels/strided_copy.h"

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

bool IsSmallPart(const Tensor& whole, int64_t runs, int64_t run_length) {
  constexpr int64_t kFewestBytes = int64_t{1} << 20;
  constexpr int64_t kBytesPerRun = 64;
  return whole.bytes() >= kFewestBytes &&
         runs <= whole.bytes() / 8 / (kBytesPerRun + run_length * SizeOf(whole.dtype()));
}

// Calls visit(outer, first pick, picks, first column, columns) for the blocks that make up a range of (outer, picks,
// inner) elements.
void ForEachRowBlock(int64_t picks, int64_t inner, int64_t begin, int64_t end, const auto& visit) {
  while (begin < end) {
    const int64_t column = begin % inner;
    const int64_t row = begin / inner;
    const int64_t columns = std::min(inner - column, end - begin);
    const int64_t rows = columns == inner ? std::min(picks - row % picks, (end - begin) / inner) : 1;
    visit(row / picks, row % picks, rows, column, columns);
    begin += rows * columns;
  }
}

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

void JoinParts(const Context& context, std::span<const Tensor> parts, int64_t axis, Tensor& result,
               const Epilogue& epilogue) {
  constexpr int64_t kElementsAtOnce = 8192;  // The epilogue finds them in the cache.
  const AroundAxis whole(result, axis);
  const int64_t width = whole.size * whole.inner;
  const int64_t size = SizeOf(result.dtype());
  Ints starts{0};
  for (const Tensor& part : parts) starts.push_back(starts.back() + part.count() / whole.outer);

  const auto copy = [&](int64_t /*outer*/, int64_t row, int64_t rows, int64_t column, int64_t columns) {
    size_t part = std::ranges::upper_bound(starts, column) - starts.begin() - 1;
    for (const int64_t end = column + columns; column < end; column = starts[++part]) {
      const int64_t part_width = starts[part + 1] - starts[part];
      CopyMatrix(parts[part].data() + (row * part_width + column - starts[part]) * size, part_width,
                 result.mutable_data() + (row * width + column) * size, width, size, rows,
                 std::min(starts[part + 1], end) - column);
    }
  };
  const int64_t step =
      epilogue.program != nullptr ? DivideRoundingUp(kElementsAtOnce, width) * width : Context::kTaskCost;
  context.ParallelFor(result.count(), 1, [&](int64_t begin, int64_t end) {
    Finisher finish(context, epilogue, result.mutable_data());
    for (int64_t stop = 0; begin < end; begin = stop) {
      stop = std::min(begin - begin % step + step, end);
      ForEachRowBlock(whole.outer, width, begin, stop, copy);
      finish(begin, stop - begin);
    }
  });
}

void FillWithIndices(const Context& context, Tensor& result) {
  context.ParallelFor(result.count(), 1, [&](int64_t begin, int64_t end) {
    context.kernels.iota(result.dtype(), begin, end - begin, result.mutable_data() + begin * SizeOf(result.dtype()));
  });
}

void GatherRows(const Context& context, const Tensor& x, const Tensor& indices, int64_t axis, Tensor& result) {
  const AroundAxis source(x, axis);
  const int64_t size = SizeOf(x.dtype());
  context.ParallelFor(result.count(), 1, [&](int64_t begin, int64_t end) {
    std::byte* to = result.mutable_data() + begin * size;
    ForEachRowBlock(indices.count(), source.inner, begin, end,
                    [&](int64_t outer, int64_t first, int64_t rows, int64_t column, int64_t columns) {
                      const std::span picks = indices.elements<int64_t>().subspan(first, rows);
                      const std::byte* from = x.data() + (outer * source.size * source.inner + column) * size;
                      if (source.inner == 1) {
                        PickElements(from, source.size, picks, size, to);
                      } else {
                        for (int64_t row = 0; row < rows; ++row) {
                          std::memcpy(to + row * columns * size,
                                      from + WrapIndex(picks[row], source.size) * source.inner * size, columns * size);
                        }
                      }
                      to += rows * columns * size;
                    });
  });
}

void ScatterRows(const Context& context, const Tensor& indices, const Tensor& updates, int64_t axis,
                 std::optional<ScalarOp> combine, Tensor& result) {
  const AroundAxis target(result, axis);
  const int64_t size = SizeOf(result.dtype());
  const ScatterKernel kernel = combine ? context.kernels.scatter(*combine, result.dtype()) : nullptr;
  context.SerialFor(updates.count(), 1, [&](int64_t begin, int64_t end) {
    const std::byte* from = updates.data() + begin * size;
    ForEachRowBlock(indices.count(), target.inner, begin, end,
                    [&](int64_t outer, int64_t first, int64_t rows, int64_t column, int64_t columns) {
                      const std::span picks = indices.elements<int64_t>().subspan(first, rows);
                      std::byte* to = result.mutable_data() + (outer * target.size * target.inner + column) * size;
                      if (kernel != nullptr) {
                        kernel(from, picks, columns, to, target.size, target.inner);
                      } else if (target.inner == 1) {
                        PlaceElements(from, picks, size, to, target.size);
                      } else {
                        for (int64_t row = 0; row < rows; ++row) {
                          std::memcpy(to + WrapIndex(picks[row], target.size) * target.inner * size,
                                      from + row * columns * size, columns * size);
                        }
                      }
                      from += rows * columns * size;
                    });
  });
}

std::optional<Extents> ExtentsThrough(const Tensor& x, const Layout& layout) {
  const Layout collapsed = layout.Collapsed();
  const int64_t count = ElementCount(collapsed.sizes);
  const int64_t length = collapsed.strides.back() == 1 ? std::max<int64_t>(collapsed.sizes.back(), 1) : 1;
  if (!IsSmallPart(x, count / length, length)) return std::nullopt;
  const int64_t size = SizeOf(x.dtype());
  Extents extents;
  for (int64_t done = 0; done < count; done += length) {
    extents.push_back({collapsed.OffsetOf(done) * size, length * size});
  }
  return extents;
}

std::optional<Extents> ExtentsOfRows(const Tensor& x, const Tensor& indices, int64_t axis) {
  const AroundAxis table(x, axis);
  if (x.count() == 0 || !IsSmallPart(x, table.outer * indices.count(), table.inner)) return std::nullopt;
  const int64_t row_bytes = table.inner * SizeOf(x.dtype());
  Extents extents;
  for (int64_t outer = 0; outer < table.outer; ++outer) {
    for (const int64_t index : indices.elements<int64_t>()) {
      extents.push_back({(outer * table.size + WrapIndex(index, table.size)) * row_bytes, row_bytes});
    }
  }
  return extents;
}

Tensor ReviseTensor(const Context& context, const Tensor& x, Extents changes) {
  return x.Revised(context.memory, std::move(changes), [&](std::byte* to) {
    context.ParallelFor(x.bytes(), 1,
                        [&](int64_t begin, int64_t end) { std::memcpy(to + begin, x.data() + begin, end - begin); });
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
