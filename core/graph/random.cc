#include "core/graph/random.h"

#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "core/graph/arithmetic.h"
#include "core/graph/gamma_functions.h"
#include "core/graph/primitive.h"
#include "core/kernels/context.h"
#include "core/kernels/sampling.h"

namespace tensord::core {
namespace {

// Its input is the key, and its attribute the number of the draw.
constexpr Primitive kRandomBits{
    .name = "random_bits",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const uint64_t state = SplitMix(call.inputs[0].elements<uint64_t>().front(), call.attributes[0]);
          const std::span bits = call.result().mutable_elements<uint64_t>();
          call.context.ParallelFor(call.result().count(), 1, [&](int64_t begin, int64_t end) {
            for (int64_t i = begin; i < end; ++i) bits[i] = SplitMix(state, i);
          });
        },
};

// As in Keras, a draw moves with its shape so as to stay at the same quantile. For a tiny one, that quantile is
// x ** shape / gamma(shape + 1).
Value LogGammaGradient(Value y, Value dy, size_t /*input*/) {
  const Value shape = y.input(1);
  const Value is_tiny = y < -40;
  const Value x = Exp(Where(is_tiny, 0, y));
  return dy * Where(is_tiny, (Digamma(shape + 1) - y) / shape, -GammaIncSlope(shape, x) / (GammaDensity(shape, x) * x));
}

// The inputs of these are a seed for each element, and then the distribution's parameters.
constexpr Primitive kLogGamma{
    .name = "random_log_gamma",
    .gradient = LogGammaGradient,
    .kernel =
        [](const KernelCall& call) { DrawLogGammas(call.context, call.inputs[0], call.inputs[1], call.result()); },
};

constexpr Primitive kBinomial{
    .name = "random_binomial",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          DrawBinomials(call.context, call.inputs[0], call.inputs[1], call.inputs[2], call.result());
        },
};

}  // namespace

Value RandomSource::Bits(Shape shape) {
  return key_.graph().Add(kRandomBits, {key_}, DType::kUInt64, std::move(shape), {draws_++});
}

Value RandomSource::Uniform(Shape shape, DType dtype) {
  const int bits = TraitsOf(dtype).significant_bits;
  const Value steps = Apply(ScalarOp::kRightShift, {Bits(std::move(shape)), 64 - bits});
  return Cast(steps, dtype) * std::ldexp(1.0, -bits);
}

// The Box-Muller transform.
Value RandomSource::Normal(const Shape& shape, DType dtype) {
  const Value radius = Sqrt(-2 * Log(1 - Uniform(shape, dtype)));
  return radius * Apply(ScalarOp::kCos, {2 * std::numbers::pi * Uniform(shape, dtype)});
}

Value RandomSource::LogGamma(Value alpha) {
  return key_.graph().Add(kLogGamma, {Bits(alpha.shape()), alpha}, DType::kFloat64, alpha.shape());
}

Value RandomSource::Binomial(Value counts, Value probabilities) {
  return key_.graph().Add(kBinomial, {Bits(counts.shape()), counts, probabilities}, DType::kFloat64, counts.shape());
}

}  // namespace tensord::core
