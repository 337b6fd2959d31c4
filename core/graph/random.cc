#include "core/graph/random.h"

#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "core/graph/arithmetic.h"
#include "core/graph/primitive.h"
#include "core/kernels/context.h"

namespace tensord::core {
namespace {

// Output number `index` of the SplitMix64 generator that starts at `state`.
constexpr uint64_t SplitMix(uint64_t state, uint64_t index) {
  uint64_t bits = state + (index + 1) * 0x9e37'79b9'7f4a'7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58'476d'1ce4'e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d0'49bb'1331'11ebU;
  return bits ^ (bits >> 31U);
}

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

}  // namespace tensord::core
