#include "core/graph/custom_gradient.h"

#include <span>
#include <utility>

#include "core/graph/gradients.h"
#include "core/graph/primitive.h"
#include "core/graph/surrogate.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

std::vector<Value> CustomGradients(const Node& node, std::span<const Value> dys, FunctionRef<bool(Value)> wanted) {
  const std::vector<Value> results = ValuesWithIds(node.graph, node.attributes);
  const std::span outputs = std::span(results).first(dys.size());
  const size_t arguments = results.size() - outputs.size();
  const std::vector<Value> operands = MapValues(node.inputs, &Identity);
  // What this computes again, a plan merges with the outputs' own steps.
  const std::vector<Value> inlined = Inline(results, Joined(ZerosIfEmpty(dys, outputs), operands));
  std::vector<Value> gradients = BackpropagateTo(SeedsOf(std::span(inlined).first(dys.size()), dys), operands,
                                                 [&](size_t i) { return i >= arguments && wanted(node.inputs[i]); });
  for (size_t i = 0; i < arguments; ++i) gradients[i] = inlined[outputs.size() + i];
  return gradients;
}

// It is only ever a surrogate, so nothing reads its results. Its attributes are the ids of a body's results: the
// outputs and then the gradients. That body's operands are the upstreams and then the node's inputs, the arguments
// first.
constexpr Primitive kCustomGradient{
    .name = "custom_gradient", .gradients = CustomGradients, .kernel = [](const KernelCall&) {}};

}  // namespace

std::vector<Value> WithCustomGradient(const CustomGradient& custom) {
  std::vector<Body::Binding> bindings;
  for (const Value upstream : custom.upstreams) bindings.push_back({upstream, upstream});
  std::vector<Value> arguments;
  for (const Body::Binding& argument : custom.arguments) arguments.push_back(bindings.emplace_back(argument).inner);
  const std::vector<Value> results = Joined(custom.outputs, ZerosIfEmpty(custom.gradients, arguments));
  Body body(bindings, results, {.first_id = custom.first_id});
  for (const Body::Binding& binding : bindings) body.Bind(binding, false);
  Ints attributes;
  AppendIds(body.CopiesOf(results), attributes);

  std::vector<ResultType> types;
  for (const Value output : custom.outputs) types.push_back({output.dtype(), output.shape()});
  std::vector<Value> inputs(body.operands().begin() + std::ssize(custom.upstreams), body.operands().end());
  const Node& node =
      results.front().graph().Add(kCustomGradient, std::move(inputs), std::move(types), std::move(attributes));
  std::vector<Value> outputs = ResultsOf(node);
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = WithGradientOf(outputs[i], custom.outputs[i]);
  return outputs;
}

bool MayHaveCustomGradient(const Node& node) {
  if (node.primitive.kind != Primitive::Kind::kBranch && node.primitive.kind != Primitive::Kind::kLoop) {
    return &node.primitive == &kCustomGradient;
  }
  // Its bodies are older than it is.
  for (int64_t id = 0; id < node.id; ++id) {
    if (&node.graph.node(id).primitive == &kCustomGradient) return true;
  }
  return false;
}

}  // namespace tensord::core
