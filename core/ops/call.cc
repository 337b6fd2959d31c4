#include "core/ops/call.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>

#include "core/base/allowance.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/views.h"
#include "core/ops/op_context.h"
#include "core/ops/structure.h"
#include "core/ops/subgraph.h"

namespace tensord::core {
namespace {

// Gives the structure of the results, if the op has a say in it.
std::optional<Argument> TraceFunctions(const OpDef& op, std::vector<Argument>& arguments, const OpContext& context) {
  try {
    std::optional<Argument> structure;
    if (op.trace != nullptr) structure = op.trace(arguments, context);
    if (const auto left = std::ranges::find_if(arguments, &Argument::HasLambda); left != arguments.end()) {
      throw InvalidArgument("{} cannot be a function; give a value", op.parameters[left - arguments.begin()].name);
    }
    return structure;
  } catch (const Error& error) {
    throw error.At(op.name);
  }
}

std::shared_ptr<Source> MakeCall(const OpDef& op, std::vector<Argument> arguments, const Settings& settings,
                                 MemoryBudget& memory) {
  int64_t bytes = kBytesPerSource;
  for (const Argument& argument : arguments) bytes += argument.Footprint();
  auto call = std::make_shared<Source>(Source::Kind::kCall, Charge(memory, bytes));
  call->op = &op;
  call->draws = op.random;
  call->settings = settings;
  call->arguments = std::move(arguments);
  call->spelling.append(op.name).push_back('(');
  for (const Argument& argument : call->arguments) {
    if (&argument != call->arguments.data()) call->spelling += ", ";
    argument.Spell(call->spelling);
    argument.ForEachSymbol([&](const Symbol& symbol) { call->inputs.push_back(&symbol); });
    if (op.trace == nullptr) continue;
    argument.ForEachSubgraph([&](const Subgraph& subgraph) {
      call->draws = call->draws || subgraph.draws;
      call->subgraph_bytes += subgraph.graph_bytes;
    });
  }
  call->spelling += ')';
  return call;
}

// Whether it is a short `array` of integers, which ops may read sizes from as they would from the list itself.
bool IsListOfSizes(const Symbol& symbol) {
  constexpr int64_t kLongest = 256;
  const Source& source = *symbol.source;
  return source.op != nullptr && source.op->meaning == Meaning::kLiteral && source.inputs.empty() &&
         IsInteger(symbol.type().dtype) && symbol.type().shape.size() <= 1 &&
         ElementCount(symbol.type().shape) <= kLongest;
}

AnyValue StandInFor(Graph& graph, const Symbol& symbol) {
  if (!IsListOfSizes(symbol)) return StandIn(graph, symbol.type());
  return Expand(*symbol.source, {graph, [](const Symbol&) { return AnyValue(); }}).values.front();
}

// Fills in the call's types, and says whether its results are a list.
bool Infer(Source& call, const Resources& resources) {
  Graph graph(resources);
  graph.Enter({call.op->name, call.settings, call.draws ? graph.Input(DType::kUInt64, {}) : Value()});
  const Results results = Expand(call, {graph, [&](const Symbol& symbol) { return StandInFor(graph, symbol); }});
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
  const std::optional<Argument> structure = TraceFunctions(op, arguments, {settings, resources});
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
  if (auto next = results.begin(); structure) return MapLeaves(*structure, [&](const Argument&) { return *next++; });
  return is_list ? Argument::List{std::move(results)} : std::move(results.front());
}

Argument CallAgain(const Source& call, FunctionRef<Symbol(const Symbol&)> replace, const Resources& resources) {
  std::vector<Argument> arguments;
  arguments.reserve(call.arguments.size());
  for (const Argument& argument : call.arguments) arguments.push_back(argument.MapSymbols(replace));
  return CallBound(*call.op, std::move(arguments), call.settings, resources);
}

AnyValue StandIn(Graph& graph, const TensorType& type) {
  if (!type.sparse) return graph.Input(type.dtype, type.shape);
  const Dim stored = Dim::Unknown();
  return SparseValue{type.shape, graph.Input(DType::kInt64, {stored}), graph.Input(type.dtype, {stored})};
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

Results ExpandAsInferred(const Source& call, const Expansion& expansion) {
  Results results = Expand(call, expansion);
  const auto fits = [](const AnyValue& value, const TensorType& type) { return MayEqual(TypeOf(value), type); };
  if (!std::ranges::equal(results.values, call.types, fits)) {
    throw InvalidArgument("{}: with these inputs the result is not of the type that was inferred, {}", call.op->name,
                          call.types.front());
  }
  return results;
}

}  // namespace tensord::core
