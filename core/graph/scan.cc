#include "core/graph/scan.h"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/graph/ancestors.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

// A scan's first attributes. The ids of the body's leaves follow, and then those of the next states.
enum Attribute : uint8_t { kReversed, kStateCount, kSequenceCount, kFirstId };

Shape Stacked(Dim steps, Value inner) { return Splice(inner.shape(), 0, 0, {steps}); }

// An empty result does not read its scan, which so never steps through an empty batch.
Value AddResult(const Primitive& primitive, Value scan, DType dtype, Shape shape, int64_t attribute) {
  if (ElementCount(shape) == 0) return Full(scan.graph(), std::move(shape), 0, dtype);
  return scan.graph().Add(primitive, {scan}, dtype, std::move(shape), {attribute});
}

// The nodes behind a loop's results, up to its inner values. Those older than all of these cannot depend on them.
std::vector<const Node*> Reached(const Loop& loop, std::span<const Value> results) {
  std::unordered_set<const Node*> bound;
  int64_t first_id = INT64_MAX;
  for (const auto* bindings : {&loop.states, &loop.sequences, &loop.invariants}) {
    for (const auto& [outer, inner] : *bindings) {
      bound.insert(&inner.node());
      first_id = std::min(first_id, inner.node().id);
    }
  }
  return Ancestors(
      results, results.front().graph().resources().cancellation,
      [&](const Node& reader, const Node& input) { return input.id >= first_id && !bound.contains(&reader); });
}

// A copy of a loop's body on leaves of its own, so that it compiles and differentiates like a whole graph.
class Body {
 public:
  Body(const Loop& loop, std::span<const Value> results) : loop_(loop), graph_(results.front().graph()) {
    const std::vector<const Node*> reached = Reached(loop, results);
    const auto bind_if_read = [&](const Loop::Binding& binding, bool invariant) {
      if (std::ranges::binary_search(reached, binding.inner.node().id, {}, &Node::id)) Bind(binding, invariant);
    };
    for (const Loop::Binding& state : loop.states) Bind(state, false);
    for (const Loop::Binding& sequence : loop.sequences) bind_if_read(sequence, false);
    sequence_count_ = std::ssize(leaves_) - std::ssize(loop.states);
    for (const Loop::Binding& invariant : loop.invariants) bind_if_read(invariant, true);

    const auto is_inner = [&](Value value) { return copies_.contains(&value.node()); };
    for (const Node* node : reached) {
      if (is_inner(Value(*node)) || std::ranges::none_of(node->inputs, is_inner)) continue;
      copies_[node] = graph_.Add(node->primitive, CopiesOf(node->inputs), node->dtype, node->shape, node->attributes);
    }
  }

  // A value that depends on no inner one becomes an invariant.
  std::vector<Value> CopiesOf(std::span<const Value> values) {
    std::vector<Value> copies;
    for (const Value value : values) {
      const auto copy = copies_.find(&value.node());
      copies.push_back(copy != copies_.end() ? copy->second : Capture(value));
    }
    return copies;
  }

  Value AddScan() && {
    const std::vector<Value> next_states = CopiesOf(loop_.next_states);
    Ints attributes{loop_.reversed ? 1 : 0, std::ssize(loop_.states), sequence_count_};
    for (const Value leaf : leaves_) attributes.push_back(leaf.node().id);
    for (const Value next : next_states) attributes.push_back(next.node().id);
    // A float, so that gradients find their way through it.
    return graph_.Add(kScan, std::move(operands_), DType::kFloat32, {loop_.steps}, std::move(attributes));
  }

 private:
  // Every step reads the same buffer for an invariant, which makes it long-lived.
  Value AddLeaf(const Loop::Binding& binding, bool invariant) {
    operands_.push_back(binding.outer);
    return leaves_.emplace_back(
        graph_.Input(binding.inner.dtype(), binding.inner.shape(), std::ssize(leaves_), invariant));
  }

  void Bind(const Loop::Binding& binding, bool invariant) {
    copies_[&binding.inner.node()] = AddLeaf(binding, invariant);
  }

  Value Capture(Value outer) {
    Value& leaf = captured_[&outer.node()];
    if (!leaf) leaf = AddLeaf({outer, outer}, true);
    return leaf;
  }

  const Loop& loop_;
  Graph& graph_;
  std::vector<Value> operands_;
  std::vector<Value> leaves_;
  int64_t sequence_count_ = 0;
  std::unordered_map<const Node*, Value> copies_;
  std::unordered_map<const Node*, Value> captured_;
};

}  // namespace

// Backpropagation handles these three together, through ScanGradients.
const Primitive kScan{.name = "scan", .gradient = NoGradient};
const Primitive kFinalState{.name = "final_state", .gradient = NoGradient};
const Primitive kHistory{.name = "history", .gradient = NoGradient};

Value Loop::AddState(Value initial) {
  states.push_back({initial, initial.graph().Input(initial.dtype(), initial.shape())});
  return states.back().inner;
}

Value Loop::AddSequence(Value sequence) {
  assert(!Differ(sequence.size(0), steps));
  sequences.push_back({sequence, sequence.graph().Input(sequence.dtype(), Splice(sequence.shape(), 0, 1, {}))});
  return sequences.back().inner;
}

LoopResults Scan(const Loop& loop) {
  assert(!loop.states.empty() && loop.states.size() == loop.next_states.size());
  LoopResults results;
  if (loop.steps == 0) {
    for (const Loop::Binding& state : loop.states) results.final_states.push_back(state.outer);
    for (const Value x : loop.collected) results.collected.push_back(Full(x.graph(), Stacked(0, x), 0, x.dtype()));
    return results;
  }

  std::vector<Value> computed = loop.next_states;
  computed.insert(computed.end(), loop.collected.begin(), loop.collected.end());
  Body body(loop, computed);
  const std::vector<Value> collected = body.CopiesOf(loop.collected);
  const Value scan = std::move(body).AddScan();
  for (int64_t i = 0; const auto& [initial, inner] : loop.states) {
    assert(loop.next_states[i].dtype() == initial.dtype() && MayEqual(loop.next_states[i].shape(), initial.shape()));
    results.final_states.push_back(AddResult(kFinalState, scan, initial.dtype(), initial.shape(), i++));
  }
  for (const Value inner : collected) results.collected.push_back(History(scan, inner));
  return results;
}

Loop LoopOf(Value scan) {
  const Ints& attributes = scan.attributes();
  auto id = attributes.begin() + kFirstId;
  const auto next_value = [&] { return Value(scan.graph().node(*id++)); };

  Loop loop{.steps = scan.size(0), .reversed = attributes[kReversed] != 0};
  for (const Value outer : scan.node().inputs) {
    const bool is_state = std::ssize(loop.states) < attributes[kStateCount];
    const bool is_sequence = std::ssize(loop.sequences) < attributes[kSequenceCount];
    (is_state ? loop.states : is_sequence ? loop.sequences : loop.invariants).push_back({outer, next_value()});
  }
  while (id != attributes.end()) loop.next_states.push_back(next_value());
  return loop;
}

Value History(Value scan, Value inner) {
  return AddResult(kHistory, scan, inner.dtype(), Stacked(scan.size(0), inner), inner.node().id);
}

Value CollectedBy(Value history) { return Value(history.graph().node(history.attributes()[0])); }

}  // namespace tensord::core
