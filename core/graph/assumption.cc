#include "core/graph/assumption.h"

#include <optional>

#include "core/graph/primitive.h"

namespace tensord::core {
namespace {

constexpr Primitive kAssumption{
    .name = "assumption",
    .kind = Primitive::Kind::kView,
    .view = [](const Node&, const Layout& condition) { return std::optional(condition); },
};

}  // namespace

bool Assume(Value condition) {
  Graph& graph = condition.graph();
  const Tensor* truth = graph.Resolve(graph.Add(kAssumption, {condition}, DType::kBool, condition.shape()));
  return truth != nullptr && truth->elements<bool>().front();
}

bool IsAssumption(Value value) { return &value.node().primitive == &kAssumption; }

}  // namespace tensord::core
