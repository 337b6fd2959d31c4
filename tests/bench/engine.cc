#include <string>

#include "tests/bench/comparison.h"
#include "tests/bench/references.h"
#include "tests/core/workbench.h"

namespace tensord::bench {
namespace {

using core::DType;
using core::Tensor;

Tensor RandomVariable(core::Workbench& bench, const std::string& name, const core::Ints& sizes) {
  static std::mt19937 random(1);
  Tensor value = bench.Random(random, DType::kFloat32, sizes);
  bench.Set(name, value);
  return value;
}

Figures Chain() {
  constexpr int64_t kCount = 1 << 22;
  core::Workbench bench;
  const Tensor a = RandomVariable(bench, "a", {kCount});
  const Tensor b = RandomVariable(bench, "b", {kCount});
  const Tensor c = RandomVariable(bench, "c", {kCount});
  double ours = 0;
  double theirs = 0;
  const Figures times = Interleave(
      201, [&] { ours = bench.Doubles("sum(tanh(a*b+c)*sigmoid(a)+b*0.5)")[0]; },
      [&] { theirs = HandFusedChain(a.elements<float>(), b.elements<float>(), c.elements<float>()); });
  ExpectAgreement(ours, theirs);
  return times;
}

Figures MatMul() {
  constexpr int64_t kSize = 1024;
  core::Workbench bench;
  const Tensor a = RandomVariable(bench, "a", {kSize, kSize});
  const Tensor b = RandomVariable(bench, "b", {kSize, kSize});
  Tensor ours;
  Tensor theirs(bench.memory(), DType::kFloat32, {kSize, kSize});
  const Figures times = Interleave(
      61, [&] { ours = bench.Eval("a @ b"); },
      PrepareOneDnnMatMul(kSize, a.elements<float>().data(), b.elements<float>().data(),
                          theirs.mutable_elements<float>().data()));
  ExpectAgreement(ours.elements<float>().back(), theirs.elements<float>().back());
  return times;
}

}  // namespace

std::vector<Comparison> EngineComparisons() {
  return {
      {"chain", "ms", "one hand-fused Eigen loop", 1.5, Chain},
      {"matmul", "ms", "oneDNN called directly", 1 / 0.9, MatMul},
  };
}

}  // namespace tensord::bench
