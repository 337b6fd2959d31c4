#include "core/graph/fourier.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <ranges>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/indexing.h"
#include "core/graph/primitive.h"
#include "core/graph/views.h"
#include "core/kernels/fourier.h"

namespace tensord::core {
namespace {

// The transform with the opposite sign in its exponent, which swapping the parts before and after comes to.
ComplexPair AdjointFourier(const ComplexPair& x) {
  const auto [imaginary, real] = Fourier({x.imaginary, x.real});
  return {real, imaginary};
}

constexpr Primitive kFourier{
    .name = "fourier",
    .gradients =
        [](const Node& node, std::span<const Value> dys, FunctionRef<bool(Value)>) {
          const Value zeros = FullLike(node.inputs[0], 0);
          const ComplexPair dx = AdjointFourier({dys[0] ? dys[0] : zeros, dys[1] ? dys[1] : zeros});
          return node.inputs.size() == 1 ? std::vector{dx.real} : std::vector{dx.real, dx.imaginary};
        },
    .kernel =
        [](const KernelCall& call) { TransformRows(call.context, call.inputs, call.results[0], call.results[1]); },
};

// exp(-2 pi i * steps / period), for integer `steps`.
ComplexPair Phasors(Value steps, int64_t period, DType dtype) {
  const Value angles = Cast(steps, DType::kFloat64) * (-2 * std::numbers::pi / static_cast<double>(period));
  return {Cast(Apply(ScalarOp::kCos, {angles}), dtype), Cast(Apply(ScalarOp::kSin, {angles}), dtype)};
}

ComplexPair ComplexProduct(const ComplexPair& a, const ComplexPair& b) {
  if (!a.imaginary) return {a.real * b.real, a.real * b.imaginary};
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

// The largest divisor of `n` that is found among the kernel's radices without going above `limit`.
int64_t SmoothDivisor(int64_t n, int64_t limit) {
  int64_t divisor = 1;
  for (const int64_t radix : std::views::reverse(kFourierRadices)) {
    while (n / divisor % radix == 0 && divisor <= limit / radix) divisor *= radix;
  }
  return divisor;
}

// Cooley and Tukey: with the signal as a matrix of `rows`, transform its columns, turn each element, and transform its
// rows. The spectrum is then read off column by column.
ComplexPair FourierInTwoPasses(const ComplexPair& x, int64_t rows) {
  Graph& graph = x.real.graph();
  const Shape& shape = x.real.shape();
  const int64_t n = shape.back().value();
  const Shape grid = Splice(shape, x.real.rank() - 1, x.real.rank(), {rows, n / rows});
  const ComplexPair columns = Fourier(x.Map([&](Value part) { return MatrixTranspose(Reshape(part, grid)); }));
  const ComplexPair turns = Phasors(InsertAxis(Iota(graph, n / rows), 1) * Iota(graph, rows), n, x.real.dtype());
  const ComplexPair spectrum = Fourier(ComplexProduct(columns, turns).Map(MatrixTranspose));
  return spectrum.Map([&](Value part) { return Reshape(MatrixTranspose(part), shape); });
}

// Bluestein: since 2 j k = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp, and that may be padded
// to a power of two.
ComplexPair FourierByChirps(const ComplexPair& x) {
  constexpr int64_t kLongest = int64_t{1} << 30;  // The squares below must fit.
  Graph& graph = x.real.graph();
  const int64_t n = x.real.size(-1).value();
  if (n > kLongest) throw InvalidArgument("a length of {} must have no prime factor above 13; pad the signal", n);
  const auto padded = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * n - 1)));
  const Value index = Iota(graph, n);
  const ComplexPair chirp = Phasors(index * index % (2 * n), 2 * n, x.real.dtype());
  const Value place = Iota(graph, padded);
  const Value lag = Minimum(place, padded - place);
  const ComplexPair filter = Fourier(Phasors(-(lag * lag % (2 * n)), 2 * n, x.real.dtype()));
  const ComplexPair signal =
      Fourier(ComplexProduct(x, chirp).Map([&](Value part) { return FitLastAxis(part, padded); }));
  const ComplexPair convolved = InverseFourier(ComplexProduct(signal, filter));
  return ComplexProduct(convolved.Map([&](Value part) { return FitLastAxis(part, n); }), chirp);
}

}  // namespace

ComplexPair Fourier(const ComplexPair& x) {
  Graph& graph = x.real.graph();
  const int64_t n = x.real.size(-1).value_or(2);  // Any length will do for an unknown one, since nothing is computed.
  if (n == 1 || x.real.count() == 0) return {x.real, x.imaginary ? x.imaginary : FullLike(x.real, 0)};
  if (SmoothDivisor(n, n) < n) return FourierByChirps(x);
  constexpr int64_t kMostRows = 1024;
  if (n > kLongestFourierRow) return FourierInTwoPasses(x, SmoothDivisor(n, kMostRows));

  std::vector parts{x.real};
  if (x.imaginary) parts.push_back(x.imaginary);
  const ResultType type{x.real.dtype(), x.real.shape()};
  const Node& node = graph.Add(kFourier, std::move(parts), {type, type});
  return {graph.Project(node, 0), graph.Project(node, 1)};
}

ComplexPair InverseFourier(const ComplexPair& spectrum) {
  const auto n = static_cast<double>(spectrum.real.size(-1).value_or(1));
  return AdjointFourier(spectrum).Map([&](Value part) { return part / n; });
}

ComplexPair RealFourier(Value x, Dim length) {
  const Dim bins = length / 2 + 1;
  return Fourier({FitLastAxis(x, length)}).Map([&](Value part) { return SliceAxis(part, x.rank() - 1, {0, bins}); });
}

// A bin that has a mirror image counts twice. The others have no imaginary part.
Value InverseRealFourier(const ComplexPair& bins, Dim length) {
  const Dim count = length / 2 + 1;
  const auto [real, imaginary] = bins.Map([&](Value part) { return FitLastAxis(part, count); });
  const Value index = Iota(real.graph(), count);
  const Value is_mirrored = (index > 0) & (2 * index < length.value_or(1));
  const ComplexPair weighted{Where(is_mirrored, 2 * real, real), Where(is_mirrored, 2 * imaginary, 0)};
  return InverseFourier(weighted.Map([&](Value part) { return FitLastAxis(part, length); })).real;
}

Value FitLastAxis(Value x, Dim length, Dim before) {
  const int64_t last = x.rank() - 1;
  if (before == 0 && length == x.size(last)) return x;
  if (before == 0 && length < x.size(last)) return SliceAxis(x, last, {0, length});
  x = SliceAxis(x, last, {0, Min(x.size(last), length - before)});
  Region inside = WholeRegion(x.shape());
  inside.back().start = before;
  return Embed(x, Splice(x.shape(), last, last + 1, {length}), inside);
}

}  // namespace tensord::core
