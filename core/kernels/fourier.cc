#include "core/kernels/fourier.h"

#include <algorithm>
#include <numbers>

#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

Ints RadicesOf(int64_t length) {
  Ints radices;
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  for (const int64_t prime : kFourierRadices) {
    for (; length % prime == 0; length /= prime) radices.push_back(prime);
  }
  return radices;
}

}  // namespace

void TransformRows(const Context& context, std::span<const Tensor> parts, Tensor& real, Tensor& imaginary) {
  if (real.count() == 0) return;
  constexpr int64_t kAtOnce = FourierRows::kMostAtOnce;
  const int64_t length = real.sizes().back();
  const int64_t rows = real.count() / length;
  const Ints radices = RadicesOf(length);

  Tensor table(context.memory, DType::kFloat64, {2, length});
  const std::span cosines = table.mutable_elements<double>().first(length);
  const std::span sines = table.mutable_elements<double>().last(length);
  for (int64_t i = 0; i < length; ++i) {
    sines[i] = -2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length);
  }
  const std::array<const void*, 1> angles{sines.data()};
  context.kernels.map(ScalarOp::kCos, DType::kFloat64)(angles.data(), cosines.data(), length);
  context.kernels.map(ScalarOp::kSin, DType::kFloat64)(angles.data(), sines.data(), length);

  context.ParallelFor(DivideRoundingUp(rows, kAtOnce), kAtOnce * length, [&](int64_t begin, int64_t end) {
    const int64_t row_bytes = length * SizeOf(real.dtype());
    Buffer scratch(context.memory, 4 * kAtOnce * row_bytes);
    const int64_t start = begin * kAtOnce * row_bytes;
    context.kernels.fourier({real.dtype(), std::min(end * kAtOnce, rows) - begin * kAtOnce, length, radices,
                             cosines.data(), sines.data(), parts[0].data() + start,
                             parts.size() > 1 ? parts[1].data() + start : nullptr, real.mutable_data() + start,
                             imaginary.mutable_data() + start, scratch.data()});
  });
}

}  // namespace tensord::core
