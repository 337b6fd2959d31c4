#include "core/session/models/states.h"

#include <algorithm>
#include <optional>
#include <unordered_set>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/network/history.h"
#include "core/models/traced.h"
#include "core/models/weights.h"
#include "core/ops/subgraph.h"
#include "core/ops/walk.h"
#include "core/session/models/calling.h"
#include "core/session/run_computation.h"

namespace tensord::core {
namespace {

// A layer that has been released has no state that anyone could see or reset.
bool IsOfStatefulLayer(const ObjectGraph& objects, const LayerCall& call) {
  const Object* layer = objects.by_id().Find(call.layer());
  return layer != nullptr && (layer->definition || layer->function) && layer->own_name == call.layer_name() &&
         !StatesWithin(objects, call.layer()).empty();
}

// A subgraph has no way to hand out a state.
void CheckNoStatefulCall(const ObjectGraph& objects, const Source& source) {
  if (source.op == nullptr || source.op->trace == nullptr) return;
  for (const Argument& argument : source.arguments) {
    argument.ForEachSubgraph([&](const Subgraph& subgraph) {
      for (const Source* inner : subgraph.calls) {
        if (const std::optional<LayerCall> call = LayerCall::Of(*inner); call && IsOfStatefulLayer(objects, *call)) {
          throw InvalidArgument("the stateful {} cannot be called within {}; carry its state with initial_state",
                                Quoted(call->layer_name()), source.op->name);
        }
        CheckNoStatefulCall(objects, *inner);
      }
    });
  }
}

std::vector<LayerCall> StatefulCalls(const Scope& scope, std::vector<Symbol> pending,
                                     std::span<const NamedTensor> inputs) {
  const ObjectGraph& objects = scope.state().objects;
  if (objects.by_id().size() == 0) return {};
  std::unordered_set<SymbolKey> given;
  for (const NamedTensor& input : inputs) given.insert(input.symbol);
  std::unordered_set<const Source*> seen;
  std::vector<LayerCall> calls;
  while (!pending.empty()) {
    const Symbol tensor = std::move(pending.back());
    pending.pop_back();
    const Source& source = *tensor.source;
    if (scope.IsFed(tensor) || given.contains(tensor) || !seen.insert(&source).second) continue;
    scope.resources().cancellation.CheckAtTimes(seen.size());
    if (const std::optional<LayerCall> call = LayerCall::Of(source)) {
      if (IsOfStatefulLayer(objects, *call)) calls.push_back(*call);
      for (Symbol& input : call->inputs()) pending.push_back(std::move(input));
    } else {
      CheckNoStatefulCall(objects, source);
      for (const Symbol* input : source.inputs) pending.push_back(*input);
    }
  }
  return calls;
}

bool DrawsRandomNumbers(const Symbol& result, const LayerCall& call) {
  std::unordered_set<const Source*> seen;
  for (const Symbol& input : call.inputs()) seen.insert(input.source.get());
  bool draws = false;
  const auto settled = [&](const Symbol& symbol) {
    return symbol.source->kind != Source::Kind::kCall || seen.contains(symbol.source.get());
  };
  WalkCalls(result, settled, [&](const Source& inner) {
    seen.insert(&inner);
    draws = draws || inner.draws;
  });
  return draws;
}

// The graph keeps only a call's outputs, so the layer is called again. A plan merges what the two have in common.
std::vector<Computation::Update> UpdatesOfCall(const Scope& scope, const LayerCall& call) {
  Tracing tracing = ReadOnlyTracing(scope);
  CallWithHistory(tracing, call.layer(), call.arguments());
  std::vector<Computation::Update> updates = StateUpdates(tracing, call.layer());
  for (const auto& [state, value] : updates) {
    if (IsSeed(state) || !DrawsRandomNumbers(value, call)) continue;  // Any next seed is as good as another.
    throw InvalidArgument(
        "the state of {} depends on random numbers, so an expression cannot update it; run the model with Call, or "
        "train it",
        Quoted(call.layer_name()));
  }
  return updates;
}

}  // namespace

void AddStateUpdates(const Scope& scope, Computation& computation, std::span<const NamedTensor> inputs) {
  const std::vector<LayerCall> calls = StatefulCalls(scope, computation.Results(), inputs);
  if (calls.empty()) return;
  std::unordered_set<SymbolKey> assigned;
  for (const Computation::Update& update : computation.updates) assigned.insert(update.variable);
  std::unordered_set<SymbolKey> moved;
  for (const LayerCall& call : calls) {
    for (Computation::Update& update : UpdatesOfCall(scope, call)) {
      if (!moved.insert(update.variable).second) {
        throw InvalidArgument(
            "the stateful {} is called twice, and both calls would start from the same state; make one call in each "
            "request, or a model of both",
            Quoted(call.layer_name()));
      }
      if (!assigned.contains(update.variable)) computation.updates.push_back(std::move(update));
    }
  }
}

void CheckStateless(const Scope& scope, std::span<const Symbol> tensors, std::string_view what) {
  const std::vector<LayerCall> calls = StatefulCalls(scope, {tensors.begin(), tensors.end()}, {});
  if (calls.empty()) return;
  throw FailedPrecondition("{} calls the stateful {}, whose state it cannot update; run that with Eval or Call", what,
                           Quoted(calls.front().layer_name()));
}

void ResetStates(const Scope& scope, Editor& editor, ObjectId layer) {
  const OpContext context{scope.state().settings, scope.resources()};
  Computation reset;
  for (const Symbol& state : StatesWithin(scope.state().objects, layer)) {
    if (IsSeed(state)) continue;
    reset.updates.push_back({state, Op("zeros_like", {{context, state}}).symbol()});
  }
  if (!reset.updates.empty()) RunComputation(reset, scope, &editor);
}

}  // namespace tensord::core
