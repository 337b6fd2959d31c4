#include "core/models/network/run.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/layer.h"
#include "core/models/network/op_nodes.h"
#include "core/models/python_values.h"

namespace tensord::core {
namespace {

Expr ResultAt(const Network& network, const NodeResults& results, Network::Port port) {
  if (port.output >= 0 && port.output < std::ssize(results[port.node])) return results[port.node][port.output];
  throw InvalidArgument("{} has no output {}", Quoted(network.EntryOf(port.node).name), port.output);
}

Expr OneOrList(const std::vector<Expr>& items) { return items.size() == 1 ? items.front() : items; }

CallArguments ArgumentsOf(const Tracing& tracing, const Network& network, const NodeResults& results,
                          const Network::Node& node) {
  if (node.call == nullptr) return {{OneOrList(results[node.inputs.front().node]).value()}};
  const auto tensor = [&](const Json& value) {
    if (IsKerasTensor(value)) return ResultAt(network, results, network.Find(value)).value();
    return Op(tracing.context, "array", {FromJson(value), TextOf(MemberOf(value, "config"), "dtype")}).value();
  };
  CallArguments arguments{FromJson(MemberOf(*node.call, "args"), tensor).children()};
  for (const auto& [keyword, value] : MemberOf(*node.call, "kwargs").items()) {
    // Keras records the defaults of a call's masks, also where the layer has no use for them.
    if (!value.is_null() || keyword == "training") arguments.keywords.emplace_back(keyword, FromJson(value, tensor));
  }
  return arguments;
}

// Keras's cast to the dtype that a tensor has gives back that very tensor, and so keeps its mask.
Expr SourceOfIdleCast(const Json& entry, const Expr& result) {
  const std::string_view class_name = TextOf(entry, "class_name");
  if ((class_name != "Cast" && class_name != "ConvertToTensor") || !result.is_tensor()) return {};
  const Source& call = *result.symbol().source;
  if (call.inputs.size() != 1 || call.inputs.front()->type().dtype != result.dtype()) return {};
  return call.arguments.front().is<Symbol>() ? Expr(*result.context(), call.arguments.front()) : Expr();
}

Expr CallInMode(Tracing& tracing, Dialect::NodeMode rule, ObjectId layer, CallArguments arguments) {
  using enum Dialect::NodeMode;
  const std::optional<Argument> mode =
      rule != kIgnored ? ModeIn(arguments, Layer(tracing, layer).kind()) : std::nullopt;
  const bool before = tracing.training;
  if (mode && (rule == kLasting || !mode->is<Argument::None>())) tracing.training = IsTraining(*mode);
  Expr outputs = CallLayer(tracing, layer, std::move(arguments));
  // In Keras 3.16 a mode that is set inside a nested model also outlasts a caller that has none.
  if ((tracing.as_if ? tracing.as_if->node_mode : rule) != kLasting) tracing.training = before;
  return outputs;
}

// The first call of a Sequential model says what its input is.
void RecordInput(Layer& model, const Expr& x) {
  const ObjectGraph& objects = model.tracing().objects;
  const Layer first(model.tracing(), objects.FindChild(model.id(), "0"));
  TensorType type = x.symbol().type();
  // A call on whole numbers does not mean that later ones will be.
  const bool takes_integers = !first.kind().casts_inputs && !IsFloat(type.dtype);
  if (!takes_integers) type.dtype = DTypePolicy::Parse(first.config().Text("dtype")).variable;
  if (!type.shape.empty()) type.shape.front() = Dim::Unknown();

  Json definition = objects[model.id()].definition->json();
  Json& entries = definition["config"]["layers"];
  entries.insert(entries.begin(), DescribeInputLayer("input_layer", type));
  model.tracing().builder().Redefine(model.id(), std::move(definition));
}

Expr RunModel(Layer& model, const Expr& given) {
  const std::shared_ptr<const Definition> definition = model.tracing().objects[model.id()].definition;
  const Network network(definition->json());
  std::vector<Expr> inputs = given.Leaves();
  if (!network.has_input_types()) {
    if (inputs.size() == 1) RecordInput(model, inputs.front());
  } else {
    CheckInputCount(network.inputs().size(), inputs.size());
    std::vector<Expr> masks = model["mask"].Items();
    masks.resize(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      // A Sequential model's layers say which sizes fit them.
      const Expr fitted = FitInput(network.EntryOf(network.inputs()[i].node).name, network.TypeOfInput(i), inputs[i],
                                   !network.is_sequential());
      inputs[i] = model.WithMask(fitted, masks[i]);
    }
  }

  return OneOrList(OutputsAmong(RunNetwork(model.tracing(), model.id(), network, inputs), network));
}

}  // namespace

void CheckInputCount(size_t wanted, size_t given) {
  if (given == wanted) return;
  throw InvalidArgument("it has {} inputs, but got {}; give them in one list, as in model([a, b])", wanted, given);
}

Expr FitInput(std::string_view name, const TensorType& wanted, const Expr& given, bool checks_sizes) {
  const int64_t rank = std::ssize(wanted.shape);
  Expr x = Cast(given, wanted.dtype);
  if (x.rank() == rank + 1 && x.dim(-1) == 1) x = Op("squeeze", {x, -1});
  if (x.rank() == rank - 1 && wanted.shape.back() == 1) x = ExpandDims(x, -1);
  const auto sample = [&](const Shape& shape) { return SubShape(shape, std::min<int64_t>(rank, 1), rank); };
  if (x.rank() != rank || (checks_sizes && !MayEqual(sample(x.shape()), sample(wanted.shape)))) {
    throw InvalidArgument("the input {} has shape {}, but got {}; reshape the argument to fit", Quoted(name),
                          wanted.shape, given.shape());
  }
  return x;
}

NodeResults RunNetwork(Tracing& tracing, ObjectId model, const Network& network, const std::vector<Expr>& inputs) {
  const Dialect::NodeMode rule = Layer(tracing, model).dialect().node_mode;
  return RunNetwork(tracing, model, network, inputs, [&](ObjectId layer, CallArguments arguments) {
    return CallInMode(tracing, rule, layer, std::move(arguments));
  });
}

NodeResults RunNetwork(Tracing& tracing, ObjectId model, const Network& network, const std::vector<Expr>& inputs,
                       FunctionRef<Expr(ObjectId layer, CallArguments arguments)> call) {
  NodeResults results(network.nodes().size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    results[network.inputs()[network.is_sequential() ? 0 : i].node].push_back(inputs[i]);
  }
  const Dialect dialect = Layer(tracing, model).dialect();
  for (const size_t node : dialect.runs_nodes_by_depth ? network.OrderByDepth() : network.order()) {
    const Network::Entry& entry = network.EntryOf(node);
    CallArguments arguments = ArgumentsOf(tracing, network, results, network.nodes()[node]);
    if (entry.kind == EntryKind::kOp) {
      std::erase_if(arguments.keywords, [](const auto& keyword) { return keyword.first == "training"; });
      const Expr result = CallOpNode(tracing.context, *entry.json, std::move(arguments));
      const Expr same = dialect.version ? SourceOfIdleCast(*entry.json, result) : Expr();
      results[node] = (same ? same : result).Leaves();
    } else {
      const ObjectId layer = tracing.objects.FindChild(model, std::to_string(entry.place));
      results[node] = call(layer, std::move(arguments)).Leaves();
    }
  }
  return results;
}

std::vector<Expr> OutputsAmong(const NodeResults& results, const Network& network) {
  if (network.is_sequential()) return results.back();
  std::vector<Expr> outputs;
  for (const Network::Port port : network.outputs()) outputs.push_back(ResultAt(network, results, port));
  return outputs;
}

std::vector<Expr> InputPlaceholders(const Tracing& tracing, const Network& network) {
  if (!network.has_input_types()) {
    throw FailedPrecondition("the model is not built, so its input is unknown; call it once, or give it an input");
  }
  std::vector<Expr> inputs;
  for (const Network::Port port : network.inputs()) {
    inputs.push_back(
        tracing.Tensor(MakePlaceholder(tracing.context.resources.memory, std::string(network.EntryOf(port.node).name),
                                       network.TypeOfInput(inputs.size()))));
  }
  return inputs;
}

std::vector<std::string> OutputNames(const Network& network, size_t count) {
  std::vector<std::string> names = network.output_names();
  names.resize(count, names.back());
  std::set<std::string> taken;
  for (size_t i = 0; i < count; ++i) {
    while (!taken.insert(names[i]).second) names[i] += fmt::format("_{}", i);
  }
  return names;
}

void DefineModels(LayerTable& table) {
  const auto define = [&](const char* name, const char* options, std::string_view module) {
    table.Define(name, options, RunModel)
        .CalledWith({"inputs", "training", "mask"})
        .TakesList()
        .KeepsInputDType()
        .In(module);
  };
  define("Sequential", "layers build_input_shape=null", "keras");
  define("Functional", "layers input_layers output_layers", "keras.src.models.functional");
}

}  // namespace tensord::core
