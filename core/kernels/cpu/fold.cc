#include "core/kernels/cpu/fold.h"

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/scalar_math.h"
#include "core/tensor/element.h"

namespace tensord::core::cpu {
namespace {

template <class T, auto kCombine, auto kFoldRow = FoldRow<kCombine, T>>
void Fold(const void* in, void* out, int64_t outer, int64_t rows, int64_t inner) {
  const auto* x = static_cast<const T*>(in);
  auto* result = static_cast<T*>(out);
  if (inner == 1) {
    for (int64_t i = 0; i < outer; ++i) result[i] = kFoldRow(x + i * rows, rows);
    return;
  }
  for (int64_t i = 0; i < outer; ++i, x += rows * inner, result += inner) {
    std::copy_n(x, inner, result);
    for (int64_t row = 1; row < rows; ++row) {
#pragma GCC ivdep
      for (int64_t column = 0; column < inner; ++column) {
        result[column] = kCombine(result[column], x[row * inner + column]);
      }
    }
  }
}

}  // namespace

FoldKernel FindFold(ScalarOp op, DType dtype) {
  if (dtype == DType::kBool) {
    return op == ScalarOp::kMaximum ? Fold<uint8_t, Maximum<uint8_t>> : Fold<uint8_t, Minimum<uint8_t>>;
  }
  return VisitComputeType(dtype, [op]<class T>() -> FoldKernel {
    if constexpr (std::floating_point<T>) {
      if (op == ScalarOp::kAdd) return Fold<T, Add<T>, SumRow<T>>;
      if (op == ScalarOp::kMaximum) return Fold<T, Maximum<T>, ExtremeOfRow<true, T>>;
      if (op == ScalarOp::kMinimum) return Fold<T, Minimum<T>, ExtremeOfRow<false, T>>;
    }
    // clang-format off
    switch (op) {
      case ScalarOp::kAdd:      return Fold<T, Add<T>>;
      case ScalarOp::kMultiply: return Fold<T, Multiply<T>>;
      case ScalarOp::kMaximum:  return Fold<T, Maximum<T>>;
      case ScalarOp::kMinimum:  return Fold<T, Minimum<T>>;
      default:                  return nullptr;
    }
    // clang-format on
  });
}

}  // namespace tensord::core::cpu
