#include "tests/bench/load/long_work.h"

#include <atomic>
#include <cstdint>

namespace tensord::bench {
namespace {

constexpr std::int64_t kLongWorkSide = 6144;

Tensor Noise(const Session& session, const Shape& shape) { return session.CreateVariable(random::Uniform(shape)); }

// Weights are computed, here and below, since the packed form of a variable would outlast the call.
Tensor Product(const Session& session) {
  const Tensor a = Noise(session, {kLongWorkSide, kLongWorkSide});
  return Matmul(Matmul(a, a + 1), a - 1);
}

Tensor Convolution(const Session& session) {
  return Conv(Noise(session, {8, 128, 128, 128}), Noise(session, {15, 15, 128, 128}) + 1);
}

Tensor Chain(const Session& session) {
  Tensor y = Noise(session, {kLongWorkSide * kLongWorkSide});
  for (int i = 0; i < 500; ++i) y = Tanh(y) + 1;
  return y;
}

Tensor DeepGraph(const Session& session) {
  const Tensor x = session.CreatePlaceholder({kUnknownSize}, {.name = "x"});
  Tensor y = x;
  for (int i = 0; i < 50'000; ++i) y = Tanh(y) * x;
  return Gradients(Sum(y), {x})[0];
}

}  // namespace

void LongWork::Define(const Session& session) const { session.Define(Sum(build(session)), "result"); }

void LongWork::Evaluate(const Session& session) const {
  if (compiles_anew) {
    static std::atomic<int> last_size = 1;  // No plan is cached for a new size.
    const int size = ++last_size;
    session.Eval("result", {{"x", Array({size}, std::vector<float>(size))}});
  } else {
    session.Eval("result");
  }
}

LongWork ElementwiseChain() { return {"element-wise", Chain}; }

std::vector<LongWork> KindsOfLongWork() {
  return {
      {"matmul", Product},
      {"convolution", Convolution},
      ElementwiseChain(),
      {"sort", [](const Session& session) { return Sort(Noise(session, {kLongWorkSide * kLongWorkSide / 3})); }},
      {"inverse",
       [](const Session& session) { return Inv(Noise(session, {kLongWorkSide * 2 / 3, kLongWorkSide * 2 / 3})); }},
      {"compilation", DeepGraph, /*compiles_anew=*/true},
  };
}

}  // namespace tensord::bench
