#include "core/ops/unnarrowed.h"

#include <unordered_map>
#include <utility>
#include <vector>

#include "core/ops/subgraph.h"

namespace tensord::core {
namespace {

using SymbolReplacer = FunctionRef<Symbol(const Symbol&)>;

Argument MapUnnarrowed(const Argument& argument, SymbolReplacer replace);

// As CallAgain.
Argument CallUnnarrowed(const Source& call, SymbolReplacer replace, const Resources& resources) {
  std::vector<Argument> arguments;
  arguments.reserve(call.arguments.size());
  for (const Argument& argument : call.arguments) arguments.push_back(MapUnnarrowed(argument, replace));
  Settings settings = call.settings;
  settings.precision = Precision::kFloat32;
  return CallBound(*call.op, std::move(arguments), settings, resources);
}

class UnnarrowedSubgraph final : public Callable {
 public:
  UnnarrowedSubgraph(std::shared_ptr<const Subgraph> subgraph, std::vector<Argument> captures)
      : subgraph_(std::move(subgraph)), captures_(std::move(captures)) {}

  Argument Call(CallArguments arguments, const Resources& resources) const override {
    std::vector<Symbol> tensors = SubgraphInputs(arguments, subgraph_->parameters.size(), captures_);
    const auto replaced = [&](const Symbol& tensor) { return tensors[subgraph_->NumberOf(tensor)]; };
    const auto keep = [&](const Symbol& result) { tensors.push_back(result); };
    for (const Source* call : subgraph_->calls) CallUnnarrowed(*call, replaced, resources).ForEachSymbol(keep);
    return MapUnnarrowed(subgraph_->result, replaced);
  }

 private:
  std::shared_ptr<const Subgraph> subgraph_;
  std::vector<Argument> captures_;
};

// As Argument::MapSymbols.
Argument MapUnnarrowed(const Argument& argument, SymbolReplacer replace) {
  const auto* list = argument.get<Argument::List>();
  const auto* closure = argument.get<Argument::Closure>();
  if (list == nullptr && closure == nullptr) return argument.MapSymbols(replace);
  std::vector<Argument> children;
  for (const Argument& child : argument.children()) children.push_back(MapUnnarrowed(child, replace));
  if (list != nullptr) return Argument::List{std::move(children), list->is_tuple};
  return Argument::Lambda{std::make_shared<const UnnarrowedSubgraph>(closure->subgraph, std::move(children))};
}

}  // namespace

std::shared_ptr<const Function> Unnarrowed(const Function& function, const Resources& resources) {
  std::unordered_map<SymbolKey, Symbol> replacements;
  // One result of several may be an input, and then stays as it is.
  for (const NamedTensor& input : function.inputs()) replacements.emplace(input.symbol, input.symbol);
  const auto replaced = [&](const Symbol& tensor) {
    const auto found = replacements.find(tensor);
    return found != replacements.end() ? found->second : tensor;
  };
  const auto repeat = [&](const Source& call) {
    int64_t index = 0;
    CallUnnarrowed(call, replaced, resources).ForEachSymbol([&](const Symbol& result) {
      replacements.try_emplace({&call, index++}, result);
    });
  };
  function.Walk([](const Symbol&) {}, repeat, resources.cancellation);

  Computation computation = function.computation();
  for (Symbol& output : computation.outputs) output = replaced(output);
  for (Computation::Update& update : computation.updates) update.value = replaced(update.value);
  return std::make_shared<const Function>(function.name(), function.inputs(), std::move(computation), resources,
                                          function.output_names());
}

}  // namespace tensord::core
