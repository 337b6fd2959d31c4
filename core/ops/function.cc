#include "core/ops/function.h"

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/outline.h"
#include "core/ops/subgraph.h"
#include "core/ops/walk.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerFunction = 512;
constexpr int64_t kBytesPerInput = 768;

// Numbers take on the input's dtype; a tensor has to have it already.
Symbol AsInput(const NamedTensor& input, const Argument& given, const Resources& resources) {
  const TensorType& type = input.symbol.type();
  const Argument tensor =
      given.is<Symbol>() ? given : CallOp(FindOp("array"), {{given, ToString(type.dtype)}}, Settings(), resources);
  const Symbol& symbol = *tensor.get<Symbol>();
  if (!MayEqual(symbol.type(), type)) {
    throw InvalidArgument("the input {} is {}, but got {}; convert the argument to fit", Quoted(input.name), type,
                          symbol.type());
  }
  return symbol;
}

}  // namespace

Function::Function(std::string name, std::vector<NamedTensor> inputs, Computation computation,
                   const Resources& resources, std::vector<std::string> output_names)
    : name_(std::move(name)),
      inputs_(std::move(inputs)),
      computation_(std::move(computation)),
      output_names_(std::move(output_names)),
      signature_(name_ + '('),
      charge_(resources.memory, kBytesPerFunction + std::ssize(inputs_) * kBytesPerInput) {
  for (const NamedTensor& input : inputs_) {
    signature_ += (parameters_.empty() ? "" : ", ") + input.name;
    parameters_.push_back({.name = input.name});
  }
  signature_ += ')';
  computation_.outlines = std::make_shared<OutlineCache>(resources.memory);
  while (output_names_.size() < computation_.outputs.size()) {
    output_names_.push_back(fmt::format("output_{}", output_names_.size()));
  }
  FindBody(resources.cancellation);
  // Whatever lies between a gradient and its targets has to be repeated as well.
  if (!differentiated_.empty()) FindBody(resources.cancellation);
}

void Function::FindBody(const Cancellation& cancellation) {
  body_.clear();
  std::unordered_set<SymbolKey> given;
  for (const auto& [name, symbol] : inputs_) {
    if (!given.insert(symbol).second) throw InvalidArgument("the input {} is listed twice; list it once", Quoted(name));
  }
  std::unordered_map<const Source*, bool> varies;  // For each call visited.
  const auto settled = [&](const Symbol& symbol) {
    if (given.contains(symbol)) return true;
    if (symbol.source->kind == Source::Kind::kPlaceholder) {
      throw InvalidArgument("the function needs the placeholder {}; add it to the inputs", Quoted(symbol.source->name));
    }
    return symbol.source->kind != Source::Kind::kCall || varies.contains(symbol.source.get());
  };
  const auto reached = [&](const Symbol* input) {
    const auto call = varies.find(input->source.get());
    return given.contains(*input) || differentiated_.contains(*input) || (call != varies.end() && call->second);
  };
  const auto visit = [&](const Source& call) {
    cancellation.CheckAtTimes(varies.size());
    ForEachDifferentiated(call, [&](const Symbol& x) {
      if (differentiated_.try_emplace(x, x).second) charge_.Grow(kBytesPerInput);
    });
    const bool in_body = call.draws || std::ranges::any_of(call.inputs, reached);
    varies[&call] = in_body;
    if (!in_body) return;
    charge_.Grow(2 * sizeof(const Source*));
    body_.push_back(&call);
  };

  for (const Symbol& output : computation_.outputs) WalkCalls(output, settled, visit);
  for (const auto& [variable, value] : computation_.updates) {
    if (given.contains(variable)) {
      throw InvalidArgument("the variable {} is both an input and updated; drop one of the two",
                            Quoted(variable.source->name));
    }
    WalkCalls(value, settled, visit);
  }
}

Argument Function::Tensors() const {
  Argument::List tensors{{computation_.outputs.begin(), computation_.outputs.end()}};
  for (const NamedTensor& input : inputs_) tensors.items.emplace_back(input.symbol);
  for (const auto& [variable, value] : computation_.updates) {
    tensors.items.insert(tensors.items.end(), {variable, value});
  }
  return tensors;
}

void Function::Walk(FunctionRef<void(const Symbol&)> visit_leaf, FunctionRef<void(const Source&)> visit_call,
                    const Cancellation& cancellation) const {
  std::unordered_set<SymbolKey> given;
  for (const NamedTensor& input : inputs_) given.insert(input.symbol);
  std::unordered_set<const Source*> visited;
  const auto settled = [&](const Symbol& symbol) {
    if (given.contains(symbol)) return true;
    if (symbol.source->kind == Source::Kind::kCall) return visited.contains(symbol.source.get());
    visit_leaf(symbol);
    return true;
  };
  const auto visit = [&](const Source& call) {
    cancellation.CheckAtTimes(visited.size());
    visit_call(**visited.insert(&call).first);
  };
  Tensors().ForEachSymbol([&](const Symbol& tensor) { WalkCalls(tensor, settled, visit); });
}

// A gradient in the body must not reach its target by way of the arguments, which may be computed from that target or
// from each other: in a call on values it cannot. So the body gets copies of both, which nothing outside it reads.
void Function::Isolate(std::unordered_map<SymbolKey, Symbol>& replacements, const Resources& resources) const {
  const std::unordered_set<const Source*> repeated(body_.begin(), body_.end());
  for (const auto& [key, target] : differentiated_) {
    if (!repeated.contains(key.source)) replacements.try_emplace(key, target);
  }
  for (auto& [key, tensor] : replacements) {
    tensor = *CallOp(FindOp("copy"), {{tensor}}, Settings(), resources).get<Symbol>();
  }
}

Argument Function::Call(CallArguments arguments, const Resources& resources) const {
  if (!computation_.updates.empty()) {
    throw InvalidArgument("{} updates variables, which an expression cannot do; run it with Call", signature_);
  }
  const std::vector<Symbol> outputs = Apply(Bind(std::move(arguments)), resources).outputs;
  if (outputs.size() == 1) return outputs.front();
  return Argument::List{{outputs.begin(), outputs.end()}};
}

std::vector<Argument> Function::Bind(CallArguments arguments) const {
  return BindArguments(parameters_, signature_, std::move(arguments));
}

Computation Function::Apply(std::span<const Argument> given, const Resources& resources) const {
  std::unordered_map<SymbolKey, Symbol> replacements;
  const auto replaced = [&](const Symbol& symbol) {
    const auto found = replacements.find(symbol);
    return found != replacements.end() ? found->second : symbol;
  };
  try {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      replacements[inputs_[i].symbol] = AsInput(inputs_[i], given[i], resources);
    }
    if (!differentiated_.empty()) Isolate(replacements, resources);
    for (const Source* call : body_) {
      int64_t index = 0;
      CallAgain(*call, replaced, resources).ForEachSymbol([&](const Symbol& result) {
        replacements.try_emplace({call, index++}, result);  // One result of several may itself be an input.
      });
    }
  } catch (const Error& error) {
    throw error.At(name_);
  }

  Computation applied = computation_;
  for (Symbol& output : applied.outputs) output = replaced(output);
  for (Computation::Update& update : applied.updates) update.value = replaced(update.value);
  return applied;
}

}  // namespace tensord::core
