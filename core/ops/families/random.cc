#include "core/graph/random.h"

#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/graph/cumulative.h"
#include "core/graph/indexing.h"
#include "core/graph/reduce.h"
#include "core/graph/sorting.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

constexpr int64_t kLongestSeed = 8;

// A seed is an integer or a short vector of them, such as the seed and counter of Keras's SeedGenerator. Its elements
// are read when the plan runs, so one plan serves every seed.
RandomSource SourceFor(const Arg& seed) {
  if (seed.is_none()) return RandomSource(seed.graph().scope().entropy);
  const auto given = seed.As<Value>();
  if (!IsInteger(given.dtype()) || given.rank() > 1 || given.count() == 0 || given.count() > kLongestSeed) {
    seed.Refuse(fmt::format("None, an integer or a vector of 1 to {} integers", kLongestSeed));
  }
  const Value words = Flatten(Cast(given, DType::kUInt64));
  const auto word = [&](int64_t index) { return Reshape(SliceAxis(words, 0, {index, 1}), {}); };
  Value key = words.count() > 1 ? word(0) + Apply(kLeftShift, {word(1), 32}) : word(0);
  // A pair fills the key, so that is scrambled before each further word joins it.
  for (int64_t index = 2; index < words.count(); ++index) key = RandomSource(key).Bits({}) + word(index);
  return RandomSource(key);
}

DType FloatType(const Graph& graph, std::optional<DType> dtype) {
  if (dtype && !IsFloat(*dtype)) throw InvalidArgument("dtype must be a float, but is {}", *dtype);
  return OrFloatx(graph, dtype);
}

// A parameter of a distribution, for each element of `sample` and in its dtype.
Value Spread(const Arg& parameter, Value sample) {
  return BroadcastTo(parameter.AsTensorOf(sample.dtype()), sample.shape());
}

Value StandardNormal(RandomSource source, const Shape& shape, DType dtype) { return source.Normal(shape, dtype); }

// By inverting the distribution function between the bounds, which needs no second try.
Value TruncatedNormal(RandomSource source, const Shape& shape, DType dtype) {
  constexpr double kBound = 2;
  const Value mass = (2 * source.Uniform(shape, dtype) - 1) * std::erf(kBound / std::numbers::sqrt2);
  return Minimum(Maximum(Apply(kErfInv, {mass}) * std::numbers::sqrt2, -kBound), kBound);
}

template <auto kDraw>
Value Scaled(const Shape& shape, const Arg& mean, const Arg& stddev, std::optional<DType> dtype, const Arg& seed) {
  const DType result = FloatType(seed.graph(), dtype);
  const Value sample = kDraw(SourceFor(seed), shape, ComputeType(result));
  return Cast(sample * Spread(stddev, sample) + Spread(mean, sample), result);
}

Value Uniform(const Shape& shape, const Arg& minval, const Arg& maxval, std::optional<DType> dtype, const Arg& seed) {
  const DType result = FloatType(seed.graph(), dtype);
  const Value fraction = Widen(SourceFor(seed).Uniform(shape, result));
  const Value low = Spread(minval, fraction);
  const Value high = Spread(maxval, fraction);
  const Value sample = Cast(low + fraction * (high - low), result);
  // Rounding can reach the upper bound, which is excluded.
  return Where(Equal(sample, Cast(high, result)), Cast(low, result), sample);
}

void CheckIntegerRange(Dim minval, Dim maxval, DType dtype) {
  if (minval >= maxval) throw InvalidArgument("minval must be below maxval, but they are {} and {}", minval, maxval);
  if (!Scalar(minval.value_or(0)).FitsIn(dtype) || !Scalar((maxval - 1).value_or(0)).FitsIn(dtype)) {
    throw InvalidArgument("{} does not hold every integer from {} to {}; use a wider dtype", dtype, minval, maxval - 1);
  }
}

Value IntegerBound(const Arg& bound) {
  if (bound.argument().is<Scalar>()) return bound.graph().Constant(bound.As<int64_t>(), DType::kInt64);
  const auto tensor = bound.As<Value>();
  if (!IsInteger(tensor.dtype())) bound.Refuse("an integer, or a tensor of them");
  return AsIndices(tensor.count() == 1 ? Reshape(tensor, {}) : tensor);
}

// Bounds that differ by element, or by the step of a loop, are not checked. An empty range of those gives minval.
Value Randint(const Shape& shape, const Arg& minval, const Arg& maxval, DType dtype, const Arg& seed) {
  if (!IsInteger(dtype)) throw InvalidArgument("dtype must be an integer, but is {}", dtype);
  const Value low = IntegerBound(minval);
  const Value high = IntegerBound(maxval);
  const auto is_fixed = [](Value bound) { return bound.rank() == 0 && bound.node().origin != Origin::kBody; };
  if (is_fixed(low) && is_fixed(high)) CheckIntegerRange(minval.As<Dim>(), maxval.As<Dim>(), dtype);
  // Unsigned arithmetic wraps, so even the widest range is exact.
  const Value start = Cast(low, DType::kUInt64);
  const Value count = BroadcastTo(Where(high > low, Cast(high, DType::kUInt64) - start, 1), shape);
  return Cast(SourceFor(seed).Bits(shape) % count + start, dtype);
}

Value Categorical(Value logits, Dim num_samples, DType dtype, const Arg& seed) {
  if (logits.rank() != 2 || logits.size(1) == 0) {
    throw InvalidArgument("logits must have shape (batch, classes) with at least one class, but has {}",
                          logits.shape());
  }
  const int64_t last = logits.size(1).value_or(1) - 1;
  if (!Scalar(last).FitsIn(dtype)) throw InvalidArgument("{} does not hold class {}; use a wider dtype", dtype, last);
  const Value wide = Cast(logits, DType::kFloat64);
  const Value ends = CumulativeSum(Exp(wide - Reduce(kMaximum, wide, {1})));
  const Value points =
      SourceFor(seed).Uniform({logits.size(0), num_samples}, DType::kFloat64) * SliceAxis(ends, 1, {last, 1});
  // Logits that are not finite can send the search past the end.
  return Cast(Minimum(SearchSorted(ends, points, Side::kRight), last), dtype);
}

Value ExactParameter(const Arg& parameter, const Shape& shape) {
  return BroadcastTo(parameter.AsTensorOf(DType::kFloat64), shape);
}

Value GammaDraws(const Shape& shape, const Arg& alpha, std::optional<DType> dtype, const Arg& seed) {
  return Cast(Exp(SourceFor(seed).LogGamma(ExactParameter(alpha, shape))), FloatType(seed.graph(), dtype));
}

// x / (x + y), for gamma draws x and y.
Value BetaDraws(const Shape& shape, const Arg& alpha, const Arg& beta, std::optional<DType> dtype, const Arg& seed) {
  RandomSource source = SourceFor(seed);
  const Value log_x = source.LogGamma(ExactParameter(alpha, shape));
  const Value log_y = source.LogGamma(ExactParameter(beta, shape));
  return Cast(Apply(kSigmoid, {log_x - log_y}), FloatType(seed.graph(), dtype));
}

Value BinomialDraws(const Shape& shape, const Arg& counts, const Arg& probabilities, std::optional<DType> dtype,
                    const Arg& seed) {
  const Value trials = ExactParameter(counts, shape);
  return Cast(SourceFor(seed).Binomial(trials, ExactParameter(probabilities, shape)), OrFloatx(seed.graph(), dtype));
}

// None in it stands for the size of that axis of `inputs`.
Shape NoiseShape(Value inputs, const Arg& noise_shape) {
  if (noise_shape.is_none()) return inputs.shape();
  if (!noise_shape.is_list()) return noise_shape.As<Shape>();
  Shape shape;
  for (const Arg& size : noise_shape.children()) {
    shape.push_back(size.is_none() ? inputs.size(std::ssize(shape)) : size.As<Dim>());
  }
  return shape;
}

Value Dropout(Value inputs, double rate, const Arg& noise_shape, const Arg& seed) {
  if (std::isnan(rate) || rate < 0 || rate > 1) throw InvalidArgument("rate must be from 0 to 1, but is {}", rate);
  const Value draws = SourceFor(seed).Uniform(NoiseShape(inputs, noise_shape), DType::kFloat32);
  const Value kept = BroadcastTo(draws >= rate, inputs.shape());
  if (rate == 0) return inputs;
  if (rate == 1) return FullLike(inputs, 0);
  const Value x = ToFloat(inputs);
  return Where(kept, Cast(Widen(x) / (1 - rate), x.dtype()), 0);
}

Value Shuffle(Value x, int64_t axis, const Arg& seed) {
  return Gather(x, ArgSort(SourceFor(seed).Bits({x.size(axis)})), NormalizeAxis(axis, x.rank()));
}

}  // namespace

void DefineRandomOps(OpTable& table) {
  table.Family("Random numbers");
  const auto define = [&](std::string_view signature, std::string_view summary, auto function) {
    table.Define(signature, summary, function).random = true;
  };
  define("random.normal(shape, mean=0.0, stddev=1.0, dtype=None, seed=None)",
         "Normal draws. As in all random ops, a seed repeats them and None gives new ones on each call.",
         Scaled<StandardNormal>);
  define("random.truncated_normal(shape, mean=0.0, stddev=1.0, dtype=None, seed=None)",
         "Normal draws that lie within two stddev of the mean.", Scaled<TruncatedNormal>);
  define("random.uniform(shape, minval=0.0, maxval=1.0, dtype=None, seed=None)",
         "Floats drawn evenly from minval up to, but not including, maxval.", Uniform);
  define("random.randint(shape, minval, maxval, dtype='int32', seed=None)",
         "Integers drawn evenly from minval up to, but not including, maxval. Both broadcast to the shape.", Randint);
  define("random.categorical(logits, num_samples, dtype='int32', seed=None)",
         "For each row of logits, classes drawn with the probabilities of its softmax.", Categorical);
  define("random.dropout(inputs, rate, noise_shape=None, seed=None)",
         "Zeroes each element with probability rate, and divides the others by 1 - rate.", Dropout);
  define("random.shuffle(x, axis=0, seed=None)", "The slices along an axis, in a random order.", Shuffle);
  define("random.gamma(shape, alpha, dtype=None, seed=None)", "Draws from the gamma distribution of scale 1.",
         GammaDraws);
  define("random.beta(shape, alpha, beta, dtype=None, seed=None)", "Draws from the beta distribution.", BetaDraws);
  define("random.binomial(shape, counts, probabilities, dtype=None, seed=None)",
         "How many of `counts` trials succeed, each with that probability.", BinomialDraws);
}

}  // namespace tensord::core
