#include <algorithm>

#include "core/kernels/cpu/fold.h"
#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet_math.h"
#include "core/kernels/cpu/scalar_math.h"

namespace tensord::core::cpu {
namespace {

constexpr int64_t kBlock = 1024;

template <class T>
T BlockedSum(const T* x, int64_t count) {
  T sum = 0;
  for (int64_t i = 0; i < count; i += kBlock) sum += SumRow(x + i, std::min(kBlock, count - i));
  return sum;
}

template <class T>
void DivideBySum(T* y, int64_t count) {
  const T scale = 1 / BlockedSum(y, count);
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) y[i] *= scale;
}

template <class T>
void SoftmaxOfLongRows(const T* x, T* y, int64_t rows, int64_t columns) {
  for (; rows > 0; --rows, x += columns, y += columns) {
    const Packet<T> largest = Splat(ExtremeOfRow</*kLargest=*/true>(x, columns));
    MapPackets(y, columns, [=](Packet<T> logits) { return SmallExp(logits - largest); }, x);
    DivideBySum(y, columns);
  }
}

// These go through exp a block of them at a time, so that they fill the vectors.
template <class T>
void SoftmaxOfShortRows(const T* x, T* y, int64_t rows, int64_t columns) {
  const int64_t step = kBlock / columns * columns;
  for (int64_t begin = 0; begin < rows * columns; begin += step) {
    const int64_t end = std::min(begin + step, rows * columns);
    for (int64_t row = begin; row < end; row += columns) {
      const T largest = ExtremeOfRow</*kLargest=*/true>(x + row, columns);
#pragma GCC ivdep
      for (int64_t i = row; i < row + columns; ++i) y[i] = x[i] - largest;
    }
    MapPackets(y + begin, end - begin, [](Packet<T> shifted) { return SmallExp(shifted); }, y + begin);
    for (int64_t row = begin; row < end; row += columns) DivideBySum(y + row, columns);
  }
}

template <class T>
void SoftmaxRows(const T* x, T* y, int64_t rows, int64_t columns) {
  (columns < 8 * kLanes<T> ? SoftmaxOfShortRows<T> : SoftmaxOfLongRows<T>)(x, y, rows, columns);
}

}  // namespace

void Softmax(DType dtype, const void* in, void* out, int64_t rows, int64_t columns) {
  if (dtype == DType::kFloat32) {
    SoftmaxRows(static_cast<const float*>(in), static_cast<float*>(out), rows, columns);
  } else {
    SoftmaxRows(static_cast<const double*>(in), static_cast<double*>(out), rows, columns);
  }
}

}  // namespace tensord::core::cpu
