#include "core/graph/custom_gradient.h"

#include <utility>

#include "core/base/error.h"
#include "core/graph/views.h"
#include "core/ops/families/tracer.h"
#include "core/ops/op_table.h"
#include "core/ops/structure.h"

namespace tensord::core {
namespace {

// Lists whatever stands at the places of leaves, None included.
void ListGradients(const Argument& gradients, std::vector<Argument>& listed) {
  if (!gradients.is<Argument::List>()) return listed.push_back(gradients);
  for (const Argument& item : gradients.children()) ListGradients(item, listed);
}

// The closure gives the output, and a second closure. That one gives a gradient or None for each tensor of `args`.
Argument TraceCustomGradient(std::vector<Argument>& arguments, const OpContext& context) {
  arguments[1] = WithTensors(arguments[1], "args", context);
  const std::vector<Argument> inputs = LeavesOf(arguments[1]);
  const auto finish_backward = [&](Argument result) {
    std::vector<Argument> gradients;
    ListGradients(AsStructure(std::move(result)), gradients);
    if (gradients.size() != inputs.size()) {
      throw InvalidArgument("it gives {} gradients for {} tensors; give one for each, or None", gradients.size(),
                            inputs.size());
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!IsFloat(inputs[i].get<Symbol>()->type().dtype)) gradients[i] = {};
      if (!gradients[i].is<Argument::None>()) CheckAlike(gradients[i], "the result", inputs[i], "args");
    }
    return TupleOf(std::move(gradients));
  };
  const auto finish_forward = [&](const Argument& result) {
    CheckPair(result, "(output, grad_fn)");
    const Argument output = WithTensors(result.children()[0], "the output", context);
    return TupleOf(
        {output, TraceSubgraph(result.children()[1], "grad_fn", {output}, context.resources, finish_backward)});
  };
  arguments[0] = TraceSubgraph(arguments[0], "f", arguments[1].children(), context.resources, finish_forward);
  return TracedResult(arguments[0]).children()[0];
}

Results CustomGradientOp(Graph& graph, const Arg& f, const Arg& args) {
  const std::vector<Value> given = LeafValues(args);
  CustomGradient custom{.first_id = graph.size()};
  const std::vector<Value> inputs = MapValues(given, &Identity);
  for (size_t i = 0; i < inputs.size(); ++i) custom.arguments.push_back({given[i], inputs[i]});
  Invoke(f, inputs, {}, [&](const Arg& result) {
    custom.outputs = LeafValues(result.children()[0]);
    custom.upstreams = MapValues(custom.outputs, [&](Value y) { return graph.BodyInput(y.dtype(), y.shape()); });
    Invoke(result.children()[1], custom.upstreams, {}, [&](const Arg& gradients) {
      for (const Arg& gradient : gradients.children()) {
        const std::vector<Value> values = LeafValuesLike(gradient, {&inputs[custom.gradients.size()], 1});
        custom.gradients.push_back(values.empty() ? Value() : values.front());
      }
    });
  });
  return custom.outputs.empty() ? custom.outputs : WithCustomGradient(custom);
}

}  // namespace

void DefineCustomGradientOps(OpTable& table) {
  table.Family("Gradients");
  table
      .Define("custom_gradient(f, *args)",
              "The output of `output, grad_fn = f(*args)`, whose gradients for args are grad_fn(upstream).",
              CustomGradientOp)
      .trace = TraceCustomGradient;
}

}  // namespace tensord::core
