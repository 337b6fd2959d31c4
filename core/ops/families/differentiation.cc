#include <algorithm>

#include "core/base/error.h"
#include "core/graph/gradients.h"
#include "core/graph/views.h"
#include "core/ops/op_table.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

// A tensor or a list of them. Numbers would be new constants, on which nothing can depend.
std::vector<AnyValue> TensorsOf(const Arg& arg) {
  std::vector<AnyValue> tensors;
  for (const Arg& item : arg.is_list() ? arg.children() : std::vector{arg}) {
    if (!item.argument().is<Symbol>()) item.Refuse("a tensor or a list of tensors");
    tensors.push_back(item.As<AnyValue>());
  }
  return tensors;
}

std::vector<Value> ElementsOfAll(std::vector<AnyValue>& tensors) {
  std::vector<Value> elements;
  elements.reserve(tensors.size());
  for (AnyValue& tensor : tensors) elements.push_back(StoredElements(tensor));
  return elements;
}

// A `y` that is no float has no gradient. The op to blame is the one that left the floats, if there is one.
void CheckDifferentiable(const Symbol& y) {
  const auto is_float = [](const Symbol* tensor) { return IsFloat(tensor->type().dtype); };
  if (is_float(&y)) return;
  const Source* source = y.source.get();
  while (!source->inputs.empty() && std::ranges::none_of(source->inputs, is_float)) {
    source = source->inputs.front()->source.get();
  }
  if (source->inputs.empty()) throw InvalidArgument("y is {}; only floats have gradients", y.type().dtype);
  throw InvalidArgument("{} has no gradient, and makes y {}; differentiate a float instead", source->op->name,
                        y.type().dtype);
}

// The gradient for a sparse tensor is that for its stored values.
std::vector<AnyValue> GradientsOf(const Arg& y, const Arg& xs) {
  std::vector<AnyValue> outputs = TensorsOf(y);
  y.argument().ForEachSymbol([](const Symbol& output) { CheckDifferentiable(output); });
  std::vector<AnyValue> results = TensorsOf(xs);
  const std::vector<Value> inputs = ElementsOfAll(results);
  if (inputs.empty()) xs.Refuse("at least one tensor");
  for (const Value x : inputs) {
    if (!IsFloat(x.dtype())) throw InvalidArgument("xs has a tensor of {}; only floats have gradients", x.dtype());
  }
  const std::vector<Value> gradients = Gradients(ElementsOfAll(outputs), inputs);
  for (size_t i = 0; i < results.size(); ++i) StoredElements(results[i]) = gradients[i];
  return results;
}

AnyValue Stopped(AnyValue x) {
  StoredElements(x) = StopGradient(StoredElements(x));
  return x;
}

}  // namespace

void DefineDifferentiationOps(OpTable& table) {
  table.Family("Gradients");
  table
      .Define("gradients(y, xs)", "For each of xs, the gradient of the sum of y, or zeros if y does not depend on it.",
              GradientsOf)
      .meaning = Meaning::kGradients;
  table.Define("stop_gradient(variable)", "The same value, which gradients treat as a constant.", Stopped);
}

}  // namespace tensord::core
