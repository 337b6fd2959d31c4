#include <gmock/gmock.h>

#include <cmath>
#include <span>
#include <vector>

#include "core/graph/arithmetic.h"
#include "core/graph/gradients.h"
#include "core/graph/primitive.h"
#include "core/runtime/executor.h"
#include "tests/core/workbench.h"

namespace tensord::core {
namespace {

using ::testing::ElementsAre;

// x as a fraction and a power of two, and then x squared.
constexpr Primitive kDissect{
    .name = "dissect",
    .gradients =
        [](const Node& node, std::span<const Value> dys, FunctionRef<bool(Value)>) {
          const Value x = node.inputs[0];
          const Value of_square = dys[2] ? 2 * x * dys[2] : 0 * x;
          return std::vector{dys[0] ? of_square + dys[0] * node.graph.Project(node, 0) / x : of_square};
        },
    .kernel =
        [](const KernelCall& call) {
          for (size_t i = 0; const float x : call.inputs[0].elements<float>()) {
            int& exponent = call.results[1].mutable_elements<int32_t>()[i];
            call.results[0].mutable_elements<float>()[i] = std::frexp(x, &exponent);
            call.results[2].mutable_elements<float>()[i++] = x * x;
          }
        },
};

class SeveralResults : public ::testing::Test {
 protected:
  Value Dissected(size_t result) {
    const Shape& shape = x_.shape();
    return graph_.Project(
        graph_.Add(kDissect, {x_}, {{DType::kFloat32, shape}, {DType::kInt32, shape}, {DType::kFloat32, shape}}),
        result);
  }

  Plan PlanFor(const std::vector<Value>& outputs) const { return Compile(outputs, kernels_, 1, never_); }

  std::vector<std::vector<double>> Evaluate(const std::vector<Value>& outputs, FunctionRef<void()> after_step = [] {}) {
    ThreadPool pool(1);
    ThreadPool::Turn turn(pool, never_);
    std::vector<std::vector<double>> values;
    for (const Tensor& result : Execute({bench_.memory(), never_, kernels_, turn}, PlanFor(outputs), {}, after_step)) {
      values.push_back(ToDoubles(result));
    }
    return values;
  }

  Workbench bench_;
  Cancellation never_;
  const KernelSet& kernels_ = PickKernels(EngineOptions().kernels);
  Graph graph_{{bench_.memory(), never_}};
  Value x_ = graph_.Constant(bench_.Make(DType::kFloat32, {2}, {3, 20}));
};

TEST_F(SeveralResults, ComeFromOneStep) {
  const std::vector outputs{Dissected(2), Dissected(1), Dissected(0)};
  EXPECT_EQ(PlanFor(outputs).steps.size(), 1);
  EXPECT_THAT(Evaluate(outputs), ElementsAre(ElementsAre(9, 400), ElementsAre(2, 5), ElementsAre(0.75, 0.625)));
}

TEST_F(SeveralResults, AreReadByLaterStepsLikeAnyValue) {
  EXPECT_THAT(Evaluate({Dissected(2) + Dissected(0), Dissected(0)}),
              ElementsAre(ElementsAre(9.75, 400.625), ElementsAre(0.75, 0.625)));
}

TEST_F(SeveralResults, AreFreedAtOnceIfNothingReadsThem) {
  const auto used_after_the_step = [&](const std::vector<Value>& outputs) {
    int64_t used = 0;
    const int64_t before = bench_.memory().used();
    Evaluate(outputs, [&] { used = bench_.memory().used() - before; });
    return used;
  };
  const int64_t for_one = used_after_the_step({Dissected(1)});
  EXPECT_EQ(used_after_the_step({Dissected(0), Dissected(1), Dissected(2)}), 3 * for_one);
}

TEST_F(SeveralResults, HaveOneGradientThatSeesThemAll) {
  const Value fraction = Dissected(0);
  const Node& dissection = fraction.input(0).node();
  const std::vector ys{fraction, graph_.Project(dissection, 2), graph_.Project(dissection, 2)};
  const Value first = Gradients(ys, {&x_, 1}).front();
  EXPECT_THAT(Evaluate({first}), ElementsAre(ElementsAre(12.25, 80.03125)));
  EXPECT_THAT(Evaluate(Gradients({&first, 1}, {&x_, 1})), ElementsAre(ElementsAre(4, 4)));
}

}  // namespace
}  // namespace tensord::core
