#include "core/graph/scan.h"

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>

#include "core/graph/primitive.h"
#include "core/graph/scan_gradients.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

constexpr Primitive kScan{.name = "scan", .kind = Primitive::Kind::kLoop, .gradients = ScanGradients};

// A loop's first attributes. The ids of the body's leaves follow, and then one for each result: those of the next
// states and of what is collected.
enum ScanAttribute : uint8_t { kReversed, kConditional, kStateCount, kSequenceCount, kFirstId };

Shape HistoryShape(Dim steps, Value inner) { return Splice(inner.shape(), 0, 0, {steps}); }

// Leaves in `collected` the body's copies of what the loop collects.
const Node& CloseLoop(const Primitive& primitive, const Loop& loop, std::vector<Value>& collected) {
  assert(!loop.states.empty() && loop.states.size() == loop.next_states.size());
  std::vector<Loop::Binding> bindings;
  for (const auto* part : {&loop.states, &loop.sequences, &loop.invariants}) {
    bindings.insert(bindings.end(), part->begin(), part->end());
  }
  Body body(bindings, Joined(loop.next_states, loop.collected),
            {.first_id = loop.first_id, .only_broadcasts = !loop.is_conditional, .is_repeated = true});
  for (const Loop::Binding& state : loop.states) body.Bind(state, false);
  const std::vector<Value> states = body.leaves();
  for (const Loop::Binding& sequence : loop.sequences) {
    if (body.Reads(sequence)) body.Bind(sequence, false);
  }
  Ints attributes{loop.reversed ? 1 : 0, loop.is_conditional ? 1 : 0, std::ssize(states),
                  std::ssize(body.leaves()) - std::ssize(states)};
  for (const Loop::Binding& invariant : loop.invariants) {
    if (body.Reads(invariant)) body.Bind(invariant, true);
  }
  collected = body.CopiesOf(loop.collected);
  const std::vector<Value> next_states = body.CopiesOf(loop.next_states);
  AppendIds(body.leaves(), attributes);
  AppendIds(next_states, attributes);

  std::vector<ResultType> results;
  for (size_t i = 0; i < states.size(); ++i) {
    assert(next_states[i].dtype() == states[i].dtype() && MayEqual(next_states[i].shape(), states[i].shape()));
    results.push_back({states[i].dtype(), states[i].shape()});
  }
  std::unordered_set<int64_t> has_history;
  for (const Value inner : Joined(Joined(collected, states), body.products())) {
    if (loop.is_conditional || !has_history.insert(inner.node().id).second) continue;
    attributes.push_back(inner.node().id);
    results.push_back({inner.dtype(), HistoryShape(loop.steps, inner)});
  }
  return states.front().graph().Add(primitive, body.operands(), std::move(results), std::move(attributes));
}

}  // namespace

Value Loop::AddState(Value initial) {
  states.push_back({initial, initial.graph().BodyInput(initial.dtype(), initial.shape())});
  return states.back().inner;
}

std::vector<Value> Loop::AddStates(std::span<const Value> initial) {
  return MapValues(initial, [&](Value value) { return AddState(value); });
}

Value Loop::AddSequence(Value sequence) {
  assert(!Differ(sequence.size(0), steps));
  sequences.push_back({sequence, sequence.graph().BodyInput(sequence.dtype(), Splice(sequence.shape(), 0, 1, {}))});
  return sequences.back().inner;
}

LoopResults Scan(const Loop& loop) {
  LoopResults results;
  if (loop.steps == 0) {
    for (const Loop::Binding& state : loop.states) results.final_states.push_back(state.outer);
    for (const Value x : loop.collected) results.collected.push_back(Full(x.graph(), HistoryShape(0, x), 0, x.dtype()));
    return results;
  }

  const Node& scan = CloseLoop(kScan, loop, results.collected);
  for (size_t i = 0; i < loop.states.size(); ++i) results.final_states.push_back(ResultOf(scan, i));
  for (Value& collected : results.collected) collected = History(scan, collected);
  return results;
}

const Node& AddLoop(const Primitive& primitive, const Loop& loop) {
  std::vector<Value> collected;
  return CloseLoop(primitive, loop, collected);
}

Loop LoopOf(const Node& scan) {
  const Ints& attributes = scan.attributes;
  auto id = attributes.begin() + kFirstId;
  const auto next_value = [&] { return Value(scan.graph.node(*id++)); };

  const bool is_conditional = attributes[kConditional] != 0;
  Loop loop{.steps = is_conditional ? Dim(INT64_MAX) : scan.results.back().shape.front(),
            .reversed = attributes[kReversed] != 0,
            .is_conditional = is_conditional};
  for (const Value outer : scan.inputs) {
    const bool is_state = std::ssize(loop.states) < attributes[kStateCount];
    const bool is_sequence = std::ssize(loop.sequences) < attributes[kSequenceCount];
    (is_state ? loop.states : is_sequence ? loop.sequences : loop.invariants).push_back({outer, next_value()});
  }
  while (loop.next_states.size() < loop.states.size()) loop.next_states.push_back(next_value());
  while (id != attributes.end()) loop.collected.push_back(next_value());
  return loop;
}

Value History(const Node& scan, Value inner) {
  const std::span ids = std::span(scan.attributes).last(scan.results.size());
  const auto found = std::find(ids.begin() + scan.attributes[kStateCount], ids.end(), inner.node().id);
  assert(found != ids.end());
  return ResultOf(scan, found - ids.begin());
}

}  // namespace tensord::core
