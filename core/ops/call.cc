#include "core/ops/call.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>

#include "core/base/allowance.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

std::shared_ptr<Source> MakeCall(const OpDef& op, std::vector<Argument> arguments, const Settings& settings,
                                 MemoryBudget& memory) {
  int64_t bytes = kBytesPerSource;
  for (const Argument& argument : arguments) bytes += argument.Footprint();
  auto call = std::make_shared<Source>(Source::Kind::kCall, Charge(memory, bytes));
  call->op = &op;
  call->settings = settings;
  call->arguments = std::move(arguments);
  call->spelling.append(op.name).push_back('(');
  for (const Argument& argument : call->arguments) {
    if (&argument != call->arguments.data()) call->spelling += ", ";
    argument.Spell(call->spelling);
    argument.ForEachSymbol([&](const Symbol& symbol) { call->inputs.push_back(&symbol); });
  }
  call->spelling += ')';
  return call;
}

// A value of which only the type is known.
AnyValue StandIn(Graph& graph, const TensorType& type) {
  if (!type.sparse) return graph.Input(type.dtype, type.shape);
  const Dim stored = Dim::Unknown();
  return SparseValue{type.shape, graph.Input(DType::kInt64, {stored}), graph.Input(type.dtype, {stored})};
}

// Whether it is a short `array` of integers, which ops may read sizes from as they would from the list itself.
bool IsListOfSizes(const Symbol& symbol) {
  constexpr int64_t kLongest = 256;
  const Source& source = *symbol.source;
  return source.op != nullptr && source.op->meaning == Meaning::kLiteral && source.inputs.empty() &&
         IsInteger(symbol.type().dtype) && symbol.type().shape.size() <= 1 &&
         ElementCount(symbol.type().shape) <= kLongest;
}

AnyValue StandIn(Graph& graph, const Symbol& symbol) {
  if (!IsListOfSizes(symbol)) return StandIn(graph, symbol.type());
  return Expand(*symbol.source, {graph, [](const Symbol&) { return AnyValue(); }}).values.front();
}

// Fills in the call's types, and says whether its results are a list.
bool Infer(Source& call, const Resources& resources) {
  Graph graph(resources);
  graph.Enter({call.op->name, call.settings, call.op->random ? graph.Input(DType::kUInt64, {}) : Value()});
  const Results results = Expand(call, {graph, [&](const Symbol& symbol) { return StandIn(graph, symbol); }});
  for (const AnyValue& result : results.values) {
    TensorType type = TypeOf(result);
    call.charge.Grow(static_cast<int64_t>(sizeof(TensorType) + sizeof(Argument) + type.shape.size() * sizeof(Dim)));
    call.types.push_back(std::move(type));
  }
  return results.is_list;
}

Results RunOpCode(const Source& call, const Expansion& expansion) {
  const OpDef& op = *call.op;
  std::vector<Arg> args;
  args.reserve(op.parameters.size());
  for (size_t i = 0; i < op.parameters.size(); ++i) {
    args.emplace_back(expansion, call.arguments[i], op.parameters[i].name);
  }
  if (op.expand_sparse && std::ranges::any_of(call.inputs, [](const Symbol* input) { return input->type().sparse; })) {
    if (std::optional<Results> results = op.expand_sparse(expansion.graph, args)) return *std::move(results);
  }
  return op.expand(expansion.graph, args);
}

}  // namespace

std::vector<Argument> BindArguments(std::span<const Parameter> parameters, std::string_view signature,
                                    CallArguments arguments) {
  std::vector<std::optional<Argument>> bound(parameters.size());
  auto next = arguments.positional.begin();
  const auto end = arguments.positional.end();
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].variadic) {
      bound[i] = Argument::List{{std::make_move_iterator(std::exchange(next, end)), std::make_move_iterator(end)}};
    } else if (next != end) {
      bound[i] = std::move(*next++);
    }
  }
  if (next != end) throw InvalidArgument("{} arguments are too many for {}", arguments.positional.size(), signature);

  for (auto& [name, value] : arguments.keywords) {
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end() || parameter->variadic) {
      throw InvalidArgument("{} is not a parameter of {}", Quoted(name), signature);
    }
    std::optional<Argument>& slot = bound[parameter - parameters.begin()];
    if (slot) throw InvalidArgument("{} is given twice to {}", Quoted(name), signature);
    slot = std::move(value);
  }

  std::vector<Argument> result;
  result.reserve(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!bound[i]) bound[i] = parameters[i].default_value;
    if (!bound[i]) throw InvalidArgument("{} is missing from the call of {}", Quoted(parameters[i].name), signature);
    result.push_back(*std::move(bound[i]));
  }
  return result;
}

Argument CallOp(const OpDef& op, CallArguments arguments, const Settings& settings, const Resources& resources) {
  return CallBound(op, BindArguments(op.parameters, op.signature, std::move(arguments)), settings, resources);
}

Argument CallBound(const OpDef& op, std::vector<Argument> arguments, const Settings& settings,
                   const Resources& resources) {
  resources.cancellation.Check();
  if (resources.allowance != nullptr) resources.allowance->CountNewNode();
  if (op.pin != nullptr) op.pin(arguments);
  const std::shared_ptr<Source> call = MakeCall(op, std::move(arguments), settings, resources.memory);
  const bool is_list = Infer(*call, resources);

  const auto unrecorded =
      std::ranges::find_if(call->inputs, [](const Symbol* input) { return !input->source->record_history; });
  std::vector<Argument> results;
  for (int64_t i = 0; i < std::ssize(call->types); ++i) {
    results.emplace_back(unrecorded == call->inputs.end()
                             ? Symbol{call, i}
                             : MakeDetached(resources.memory, (*unrecorded)->source->name, call->types[i]));
  }
  return is_list ? Argument::List{std::move(results)} : std::move(results.front());
}

Results Expand(const Source& call, const Expansion& expansion) {
  const int64_t first_own_node = expansion.graph.size();
  try {
    Results results = RunOpCode(call, expansion);
    for (AnyValue& result : results.values) {
      CheckShape(TypeOf(result).shape);
      Value& elements = StoredElements(result);
      if (results.is_list || elements.node().id < first_own_node) elements = Identity(elements);
    }
    return results;
  } catch (const Error& error) {
    throw error.At(call.op->name);
  }
}

}  // namespace tensord::core
