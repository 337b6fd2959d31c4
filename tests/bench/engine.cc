#include <string>

#include "tests/bench/comparison.h"
#include "tests/bench/references.h"
#include "tests/core/workbench.h"

namespace tensord::bench {
namespace {

using core::DType;
using core::Tensor;

Tensor RandomVariable(core::Workbench& bench, const std::string& name, const core::Ints& sizes,
                      DType dtype = DType::kFloat32) {
  static std::mt19937 random(1);
  Tensor value = bench.Random(random, dtype, sizes);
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

// The numbers are small, since without VNNI oneDNN gets the sums of larger int8s wrong.
template <DType kDType>
Figures MatMul() {
  constexpr int64_t kSize = 1024;
  core::Workbench bench;
  const Tensor a = RandomVariable(bench, "a", {kSize, kSize}, kDType);
  const Tensor b = RandomVariable(bench, "b", {kSize, kSize}, kDType);
  Tensor ours;
  Tensor theirs(bench.memory(), ComputeType(kDType), {kSize, kSize});
  const Figures times = Interleave(
      61, [&] { ours = bench.Eval("a @ b"); },
      PrepareOneDnnMatMul(kSize, kDType == DType::kInt8, a.data(), b.data(), theirs.mutable_data()));
  ExpectAgreement(ours.at(ours.count() - 1).ToDouble(), theirs.at(theirs.count() - 1).ToDouble());
  return times;
}

}  // namespace

std::vector<Comparison> EngineComparisons() {
  return {
      {"chain", "ms", "one hand-fused Eigen loop", 1.5, Chain},
      {"matmul", "ms", "oneDNN called directly", 1 / 0.9, MatMul<DType::kFloat32>},
      {"matmul_int8", "ms", "oneDNN called directly", 1 / 0.9, MatMul<DType::kInt8>},
  };
}

}  // namespace tensord::bench
