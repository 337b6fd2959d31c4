// Signals in overlapping frames, and the windows that taper them.
#include <algorithm>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/windows.h"
#include "core/ops/families/common.h"
#include "core/ops/families/edges.h"
#include "core/ops/families/fourier.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

// Each is a function of the place in the window, from -1 to 1.
Value HalfTurnCosine(Value place) { return Apply(ScalarOp::kCos, {place * std::numbers::pi}); }
Value HannTaper(Value place) { return 0.5 + 0.5 * HalfTurnCosine(place); }
Value HammingTaper(Value place) { return 0.54 + 0.46 * HalfTurnCosine(place); }
Value BlackmanTaper(Value place) { return 0.42 + 0.5 * HalfTurnCosine(place) + 0.08 * HalfTurnCosine(2 * place); }
Value BartlettTaper(Value place) { return 1 - Abs(place); }

// A periodic window stops one step short of its end. One of a single sample is its middle.
Value WindowPlaces(Graph& graph, Dim length, bool periodic = false) {
  length = Max(length, 0);
  const int64_t steps = length == 1 ? 0 : length.value_or(1) - (periodic ? 0 : 1);
  return (2 * Iota(graph, length, DType::kFloat64) - steps) / std::max<int64_t>(steps, 1);
}

template <auto kTaper>
Value SymmetricWindow(Graph& graph, Dim length) {
  return Cast(kTaper(WindowPlaces(graph, length)), graph.settings().floatx);
}

Value KaiserWindow(Dim length, const Arg& beta) {
  const Value sharpness = BroadcastTo(beta.AsTensorOf(DType::kFloat64), {});
  const Value places = WindowPlaces(beta.graph(), length);
  const auto bessel = Unary<ScalarOp::kBesselI0>;
  return Cast(bessel(sharpness * Sqrt(1 - places * places)) / bessel(sharpness), beta.graph().settings().floatx);
}

void CheckFraming(Dim length, int64_t stride) {
  if (length < 1 || stride < 1) {
    throw InvalidArgument("sequence_length and sequence_stride must be positive, but are {} and {}", length, stride);
  }
}

Value ExtractSequences(Value x, Dim length, int64_t stride) {
  CheckIsSignal(x);
  CheckFraming(length, stride);
  const int64_t last = x.rank() - 1;
  const Dim frames = Max((x.size(last) - length) / stride + 1, 0);
  const Value signals = Reshape(x, {ElementCount(SubShape(x.shape(), 0, last)), x.size(last), 1});
  return Reshape(Windows(signals, {{.taps = length, .stride = stride, .windows = frames}}),
                 Splice(x.shape(), last, last + 1, {frames, length}));
}

// The reverse, which adds up the frames where they overlap.
Value JoinSequences(Value frames, int64_t stride) {
  const Shape leading = SubShape(frames.shape(), 0, frames.rank() - 2);
  const Dim signals = ElementCount(leading);
  const Slide slide{.taps = frames.size(-1), .stride = stride, .windows = frames.size(-2)};
  const Dim length = slide.Reach();
  const Value joined =
      OverlapAdd(Reshape(frames, {signals, slide.windows, slide.taps, 1}), {slide}, {signals, length, 1});
  return Reshape(joined, Splice(frames.shape(), frames.rank() - 2, frames.rank(), {length}));
}

// In the middle of `fft_length` samples. None leaves all of those as they are.
Value FrameWindow(const Arg& window, Dim length, Dim fft_length) {
  Graph& graph = window.graph();
  if (fft_length < length) {
    throw InvalidArgument("fft_length is {}, but must be at least sequence_length, {}", fft_length, length);
  }
  if (window.is_none()) return Full(graph, {fft_length}, 1, DType::kFloat64);
  Value taper;
  if (window.argument().is<std::string>()) {
    const Value places = WindowPlaces(graph, length, /*periodic=*/true);
    taper = window.OneOf({"hann", "hamming"}) == "hann" ? HannTaper(places) : HammingTaper(places);
  } else {
    taper = window.AsTensorOf(DType::kFloat64);
    if (!MayEqual(taper.shape(), {length})) window.Refuse("a name, None, or a vector of sequence_length");
  }
  return FitLastAxis(taper, fft_length, (fft_length - length) / 2);
}

Value MirrorEnds(Value x, Dim margin) {
  const Dim size = x.size(-1);
  if (size == 0) throw InvalidArgument("the signal is empty, so center has nothing to mirror; set it to False");
  return ExtendAxis(x, x.rank() - 1, margin, margin,
                    [&](Value index) { return MirroredIndex(index, size, /*repeats_edge=*/false); });
}

std::vector<Value> Stft(Value x, Dim length, int64_t stride, Dim fft_length, const Arg& window, bool center) {
  CheckIsSignal(x);
  CheckFraming(length, stride);
  if (!IsFloat(x.dtype())) throw InvalidArgument("x is {}, but must be a float; cast it", x.dtype());
  const Value taper = FrameWindow(window, length, fft_length);
  const Value frames = ExtractSequences(center ? MirrorEnds(x, fft_length / 2) : x, fft_length, stride);
  return PairResult(RealFourier(Widen(frames) * Cast(taper, ComputeType(x.dtype())), fft_length), x.dtype());
}

// The least-squares inverse. Without a window, Keras scales it to the plain sum of the frames.
Value Istft(const Arg& x, Dim length, int64_t stride, Dim fft_length, std::optional<Dim> wanted, const Arg& window,
            bool center) {
  constexpr double kLeastWeight = 1e-10;
  const PairArgument pair(x, 2);
  CheckFraming(length, stride);
  if (wanted && *wanted < 0) throw InvalidArgument("length must be 0 or more, but is {}", *wanted);
  const Value taper = Cast(FrameWindow(window, length, fft_length), pair.parts.real.dtype());
  const Value frames = InverseRealFourier(pair.parts, fft_length) * taper;
  const Value weights = JoinSequences(BroadcastTo(taper * taper, {frames.size(-2), fft_length}), stride);
  Value signal = JoinSequences(frames, stride) / Where(weights > kLeastWeight, weights, 1);
  if (window.is_none()) signal = signal * fft_length.value_or(1) / stride;

  const Dim margin = center ? fft_length / 2 : 0;
  const Dim rest = signal.size(-1) - margin;
  return Cast(SliceAxis(signal, signal.rank() - 1, {margin, wanted ? Min(*wanted, rest) : rest - margin}), pair.dtype);
}

}  // namespace

void DefineShortTimeOps(OpTable& table) {
  table.Family("Signals");
  table.Define("extract_sequences(x, sequence_length, sequence_stride)",
               "The last axis as (sequences, sequence_length): windows that fit wholly, and may overlap.",
               ExtractSequences);
  table.Define("stft(x, sequence_length, sequence_stride, fft_length, window='hann', center=True)",
               "The rfft of windowed frames, as a pair. The window is 'hann', 'hamming', a vector or None.", Stft);
  table.Define("istft(x, sequence_length, sequence_stride, fft_length, length=None, window='hann', center=True)",
               "The inverse of stft, cut to at most `length` samples.", Istft);
  table.Define("bartlett(x)", "A triangular window of x samples.", SymmetricWindow<BartlettTaper>);
  table.Define("blackman(x)", "A Blackman window of x samples.", SymmetricWindow<BlackmanTaper>);
  table.Define("hamming(x)", "A Hamming window of x samples.", SymmetricWindow<HammingTaper>);
  table.Define("hanning(x)", "A Hann window of x samples.", SymmetricWindow<HannTaper>);
  table.Define("kaiser(x, beta)", "A Kaiser window of x samples, which a larger beta makes narrower.", KaiserWindow);
}

}  // namespace tensord::core
