#include "core/session/scope.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/objects/subscript.h"
#include "core/ops/function.h"
#include "core/runtime/explanation.h"
#include "core/session/batching.h"
#include "core/session/index_blame.h"

namespace tensord::core {
namespace {

bool AllNumbersFit(const Argument& literal, DType dtype) {
  if (const auto* number = literal.get<Scalar>()) return number->FitsIn(dtype);
  return std::ranges::all_of(literal.children(), [&](const Argument& item) { return AllNumbersFit(item, dtype); });
}

}  // namespace

Scope::Scope(const State& state, Engine& engine, const Resources& resources)
    : state_(state),
      engine_(engine),
      allowance_(engine.limits()),
      pacer_(engine.pool(), {resources.memory, resources.cancellation, resources.share, &allowance_}),
      resources_{resources.memory, pacer_.cancellation(), resources.share, &allowance_},
      interpreter_(*this, state.settings, resources_),
      bindings_{.variable = [&state](const Source& variable) -> const AnyTensor& { return state.ValueOf(variable); }},
      copies_(resources.memory) {}

const Symbol* Scope::FindTensor(std::string_view name) const {
  if (const auto local = locals_.find(name); local != locals_.end()) return local->second.value.get<Symbol>();
  const Binding* binding = state_.names.Find(name);
  return binding != nullptr ? binding->value.get<Symbol>() : nullptr;
}

Symbol Scope::FindVariable(std::string_view expression) const {
  const bool has_subscript = expression.find('[') != std::string_view::npos;
  const Argument value = has_subscript ? interpreter_.Evaluate(expression) : state_.Find(expression).value;
  const auto* symbol = value.get<Symbol>();
  if (symbol == nullptr || symbol->source->kind != Source::Kind::kVariable) {
    throw InvalidArgument("{} is not a variable, so it cannot be assigned; {}", Quoted(expression),
                          value.is<ObjectRef>() ? "subscript it to reach one" : "create a variable from it");
  }
  return *symbol;
}

const AnyTensor& Scope::ValueOfHandle(std::string_view handle) const {
  Handles::Owner owner = handles_ != nullptr ? handles_->Find(handle) : nullptr;
  if (!owner) {
    throw NotFound(
        "this server holds no value under the handle {} in this session; send the value again, keep its Hold stream "
        "open, and route both calls to one replica by their metadata tensord-session",
        Quoted(handle));
  }
  return used_handles_.emplace_back(std::move(owner))->value;
}

void Scope::Feed(std::string_view name, AnyTensor value) {
  if (const Symbol* tensor = FindTensor(name)) return Feed(*tensor, name, std::move(value));
  if (name.ends_with(']')) return Feed(FindVariable(name), name, std::move(value));
  CheckName(name);
  if (locals_.contains(name) || state_.names.Find(name) != nullptr) {
    throw InvalidArgument("{} is not a single tensor, so it cannot be fed", Quoted(name));
  }
  const Symbol placeholder = MakePlaceholder(resources_.memory, std::string(name), TypeOf(value));
  bindings_.feeds.emplace(placeholder, std::move(value));
  locals_.emplace(name, Local{placeholder, true});
}

void Scope::Feed(const Symbol& tensor, std::string_view name, AnyTensor value) {
  if (const TensorType type = TypeOf(value); !MayEqual(type, tensor.type())) {
    throw InvalidArgument("the feed {} is {}, but the tensor of that name is {}; convert the value to fit",
                          Quoted(name), type, tensor.type());
  }
  if (!bindings_.feeds.emplace(tensor, std::move(value)).second) {
    throw InvalidArgument("the tensor {} is fed twice; keep one of the feeds", Quoted(name));
  }
}

void Scope::MoveFeed(std::string_view name, const Symbol& placeholder) {
  const auto local = locals_.find(name);
  if (local == locals_.end()) return;  // It is the session's own tensor.
  auto feed = bindings_.feeds.extract(*local->second.value.get<Symbol>());
  feed.key() = placeholder;
  bindings_.feeds.insert(std::move(feed));
  local->second = {placeholder};
}

void Scope::CheckFeedsUsed() const {
  for (const auto& [name, local] : locals_) {
    if (!local.must_be_used) continue;
    NearestName nearest(name);
    ConsiderNames(state_, nearest);
    throw InvalidArgument("the feed {} names no tensor of the session and no expression uses it{}", Quoted(name),
                          nearest.Suggestion().empty() ? "; remove it" : nearest.Suggestion());
  }
}

void Scope::Let(std::string_view name, Argument value) {
  CheckName(name);
  if (!locals_.emplace(name, Local{std::move(value)}).second) {
    throw InvalidArgument("the request gives the name {} twice; rename one", Quoted(name));
  }
}

Argument Scope::ValueOf(std::string_view name) {
  const Argument* value = nullptr;
  if (const auto local = locals_.find(name); local != locals_.end()) {
    local->second.must_be_used = false;
    value = &local->second.value;
  } else if (const Binding* binding = state_.names.Find(name)) {
    value = &binding->Tensors(name);
  } else if (AllOps().contains(name)) {
    throw NotFound("there is no tensor named {}; to use the op, call it: {}", Quoted(name), FindOp(name).signature);
  } else {
    NearestName nearest(name);
    for (const auto& [known, unused] : locals_) nearest.Consider(known);
    ConsiderNames(state_, nearest);
    throw NotFound("there is no tensor named {}{}", Quoted(name),
                   nearest.Suggestion().empty() ? "; create it or feed it" : nearest.Suggestion());
  }
  copies_.Grow(value->Footprint());
  return *value;
}

const Callable* Scope::FindCallable(std::string_view name) {
  const Binding* binding = state_.names.Find(name);
  return binding != nullptr ? binding->function.get() : nullptr;
}

Argument Scope::ChildOf(ObjectRef object, const Argument& key) { return Subscript(state_.objects, object.id, key); }

std::optional<ObjectRef> Scope::FindCallableObject(std::string_view name) {
  const auto local = locals_.find(name);
  const Binding* binding = state_.names.Find(name);
  const ObjectRef* object = local != locals_.end() ? local->second.value.get<ObjectRef>() : nullptr;
  if (object == nullptr && binding != nullptr) object = binding->value.get<ObjectRef>();
  if (object == nullptr) return std::nullopt;
  const Object& found = state_.objects[object->id];
  return found.is_layer() || found.function ? std::optional(*object) : std::nullopt;
}

void Scope::RefuseToBuild() const {
  refused_to_build_ = true;
  throw FailedPrecondition("it is not built yet, and this call cannot write; call it once in Eval or Define first");
}

std::vector<Symbol> Scope::Tensors(const Argument& value) {
  if (const auto* symbol = value.get<Symbol>()) return {*symbol};
  if (!value.is<Argument::List>() && !value.is<Scalar>()) {
    throw InvalidArgument("expected a tensor, but got {}", value.Describe());
  }
  if (!value.IsListWithTensors()) return {*Call("ops.array", {{value}}).get<Symbol>()};
  std::vector<Symbol> tensors;
  for (const Argument& item : value.children()) std::ranges::move(Tensors(item), std::back_inserter(tensors));
  return tensors;
}

Symbol Scope::OneTensor(const Argument& value) {
  if (value.IsListWithTensors()) {
    throw InvalidArgument("expected one tensor, but got {}; pick one with [0]", value.Describe());
  }
  return Tensors(value).front();
}

Symbol Scope::Unnamed(const Symbol& tensor) {
  const bool is_new_result =
      state_.sources.Find(tensor.source.get()) == nullptr && tensor.source->kind != Source::Kind::kConstant;
  return is_new_result ? tensor : *Call("ops.copy", {{tensor}}).get<Symbol>();
}

Symbol Scope::Cast(const Argument& value, DType dtype) {
  return *Call("ops.cast", {{value.HasSymbol() ? OneTensor(value) : value, ToString(dtype)}}).get<Symbol>();
}

Symbol Scope::ForVariable(const Argument& value, const Source& variable) {
  const DType dtype = variable.types[0].dtype;
  Symbol tensor = OneTensor(value);
  const DType given = tensor.type().dtype;
  const bool holds = value.HasSymbol() ? IsFloat(dtype) || Promote(given, dtype, DType::kFloat64) == dtype
                                       : AllNumbersFit(value, dtype);
  if (given != dtype && holds) tensor = Cast(value, dtype);
  CheckAssignable(tensor.type(), variable);
  return tensor;
}

std::vector<AnyTensor> Scope::Evaluate(std::span<const Symbol> outputs, OutlineCache* outlines) const {
  return pacer_.Suspend([&](const Resources& own) {
    const auto evaluate = [&](std::span<const Symbol> tensors, const Bindings& bindings) {
      try {
        return engine_.Evaluate(tensors, bindings, own, state_.generation, outlines);
      } catch (const IndexError& failure) {
        throw BlameIndex(failure, tensors, bindings, state_.objects, [&](std::span<const Symbol> suspects) {
          engine_.Evaluate(suspects, bindings, own, state_.generation);
        });
      }
    };
    return EvaluateInBatches(outputs, bindings_, engine_, own, evaluate);
  });
}

AnyTensor Scope::Evaluate(const Symbol& output) const {
  if (output.source->kind == Source::Kind::kConstant && !IsFed(output)) return *output.source->value;
  return std::move(Evaluate({&output, 1}).front());
}

Explanation Scope::Explain(std::span<const Symbol> outputs) const {
  return pacer_.Suspend([&](const Resources& own) { return engine_.Explain(outputs, bindings_, own); });
}

void CheckAssignable(const TensorType& type, const Source& variable) {
  if (!MayEqual(type, variable.types[0])) {
    throw InvalidArgument("the variable {} is {}, but its new value is {}; cast or reshape the value to fit",
                          Quoted(variable.name), variable.types[0], type);
  }
}

}  // namespace tensord::core
