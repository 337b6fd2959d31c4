#include "core/ops/families/fourier.h"

#include <algorithm>
#include <optional>

#include "core/base/error.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

std::vector<Value> Fft(const Arg& x) {
  const PairArgument pair(x, 1);
  return PairResult(Fourier(pair.parts), pair.dtype);
}

template <auto kTransform>
std::vector<Value> OverLastTwoAxes(const Arg& x) {
  const PairArgument pair(x, 2);
  return PairResult(kTransform(kTransform(pair.parts).Map(MatrixTranspose)).Map(MatrixTranspose), pair.dtype);
}

Dim TransformLength(Dim length) {
  if (length < 1) throw InvalidArgument("the transform would have length {}; give a positive fft_length", length);
  return length;
}

std::vector<Value> Rfft(Value x, std::optional<Dim> fft_length) {
  CheckIsSignal(x);
  return PairResult(RealFourier(Widen(ToFloat(x)), TransformLength(fft_length.value_or(x.size(-1)))),
                    ToFloat(x).dtype());
}

Value Irfft(const Arg& x, std::optional<Dim> fft_length) {
  const PairArgument pair(x, 1);
  const Dim length = TransformLength(fft_length.value_or(2 * (pair.parts.real.size(-1) - 1)));
  return Cast(InverseRealFourier(pair.parts, length), pair.dtype);
}

}  // namespace

PairArgument::PairArgument(const Arg& pair, int64_t axes) {
  if (!pair.is_list() || pair.children().size() != 2) pair.Refuse("a pair of tensors, the real and imaginary parts");
  const auto real = pair.children().front().As<Value>();
  const auto imaginary = pair.children().back().As<Value>();
  if (!IsFloat(real.dtype()) || !IsFloat(imaginary.dtype())) {
    throw InvalidArgument("the parts are {} and {}, but must be floats; cast them", real.dtype(), imaginary.dtype());
  }
  if (!MayEqual(real.shape(), imaginary.shape()) || real.rank() < axes) {
    throw InvalidArgument("the parts have shapes {} and {}, but need one shape, of rank {} or more", real.shape(),
                          imaginary.shape(), axes);
  }
  Shape shape = real.shape();
  std::ranges::transform(shape, imaginary.shape(), shape.begin(), Merge);
  dtype = CommonType({real, imaginary});
  parts = ComplexPair{real, imaginary}.Map([&](Value part) { return Reshape(Cast(part, ComputeType(dtype)), shape); });
}

std::vector<Value> PairResult(const ComplexPair& parts, DType dtype) {
  return {Cast(parts.real, dtype), Cast(parts.imaginary, dtype)};
}

void CheckIsSignal(Value x) {
  if (x.rank() == 0) throw InvalidArgument("x is a scalar, but needs a last axis of samples");
}

void DefineFourierOps(OpTable& table) {
  table.Family("Signals");
  table.Define("fft(x)", "The Fourier transform along the last axis, from and to a pair (real, imaginary).", Fft);
  table.Define("fft2(x)", "fft along the last two axes.", OverLastTwoAxes<Fourier>);
  table.Define("ifft2(x)", "The inverse of fft2.", OverLastTwoAxes<InverseFourier>);
  table.Define("rfft(x, fft_length=None)",
               "The first fft_length // 2 + 1 bins of the fft of a real signal, cut or padded to that length.", Rfft);
  table.Define("irfft(x, fft_length=None)", "The inverse of rfft, by default for an even length.", Irfft);
}

}  // namespace tensord::core
