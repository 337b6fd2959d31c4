#include <type_traits>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/scalar_math.h"
#include "core/tensor/element.h"

namespace tensord::core::cpu {
namespace {

template <class T, auto kCombine>
void Scatter(const void* updates, std::span<const int64_t> picks, int64_t width, void* table, int64_t table_rows,
             int64_t table_stride) {
  const auto* from = static_cast<const T*>(updates);
  const auto scatter_rows_of = [&](auto columns) {
    const int64_t count = columns;
    for (const int64_t pick : picks) {
      T* to = static_cast<T*>(table) + WrapIndex(pick, table_rows) * table_stride;
#pragma GCC ivdep
      for (int64_t i = 0; i < count; ++i) to[i] = kCombine(to[i], from[i]);
      from += count;
    }
  };
  width == 1 ? scatter_rows_of(std::integral_constant<int64_t, 1>()) : scatter_rows_of(width);
}

}  // namespace

ScatterKernel FindScatter(ScalarOp op, DType dtype) {
  return VisitComputeType(dtype, [op]<class T>() -> ScatterKernel {
    if (op == ScalarOp::kAdd) return Scatter<T, Add<T>>;
    if (op == ScalarOp::kMultiply) return Scatter<T, Multiply<T>>;
    return op == ScalarOp::kMaximum ? Scatter<T, Maximum<T>> : Scatter<T, Minimum<T>>;
  });
}

void Iota(DType dtype, int64_t first, int64_t count, void* out) {
  VisitComputeType(dtype, [&]<class T>() {
    const auto fill = [&](auto from, auto length) {
      for (decltype(length) i = 0; i < length; ++i, ++from) static_cast<T*>(out)[i] = static_cast<T>(from);
    };
    // Only narrow integers become floats a vector at a time.
    first + count <= INT32_MAX ? fill(static_cast<int32_t>(first), static_cast<int32_t>(count)) : fill(first, count);
  });
}

}  // namespace tensord::core::cpu
