#include "core/graph/scan.h"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/graph/ancestors.h"
#include "core/graph/primitive.h"
#include "core/graph/scan_gradients.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

constexpr Primitive kScan{.name = "scan", .kind = Primitive::Kind::kLoop, .gradients = ScanGradients};

// A scan's first attributes. The ids of the body's leaves follow, and then one for each result: those of the next
// states and of what is collected.
enum ScanAttribute : uint8_t { kReversed, kStateCount, kSequenceCount, kFirstId };

Shape HistoryShape(Dim steps, Value inner) { return Splice(inner.shape(), 0, 0, {steps}); }

// An empty result does not read its scan, which so never steps through an empty batch.
Value ResultOf(const Node& scan, size_t result) {
  const auto& [dtype, shape] = scan.results[result];
  return ElementCount(shape) == 0 ? Full(scan.graph, shape, 0, dtype) : scan.graph.Project(scan, result);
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
      const Value copy = copies_[node] = graph_.Repeat(*node, CopiesOf(node->inputs));
      if (node->primitive.kind == Primitive::Kind::kProduct) products_.push_back(copy);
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

  // `collected` are copies.
  const Node& AddScan(std::span<const Value> collected) && {
    const std::vector<Value> next_states = CopiesOf(loop_.next_states);
    const auto states = std::span<const Value>(leaves_).first(loop_.states.size());
    Ints attributes{loop_.reversed ? 1 : 0, std::ssize(states), sequence_count_};
    for (const Value leaf : leaves_) attributes.push_back(leaf.node().id);
    for (const Value next : next_states) attributes.push_back(next.node().id);

    std::vector<ResultType> results;
    for (const Value state : states) results.push_back({state.dtype(), state.shape()});
    std::unordered_set<int64_t> has_history;
    for (const std::span<const Value> values : {collected, states, std::span<const Value>(products_)}) {
      for (const Value inner : values) {
        if (!has_history.insert(inner.node().id).second) continue;
        attributes.push_back(inner.node().id);
        results.push_back({inner.dtype(), HistoryShape(loop_.steps, inner)});
      }
    }
    return graph_.Add(kScan, std::move(operands_), std::move(results), std::move(attributes));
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
  std::vector<Value> products_;
  int64_t sequence_count_ = 0;
  std::unordered_map<const Node*, Value> copies_;
  std::unordered_map<const Node*, Value> captured_;
};

}  // namespace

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
    for (const Value x : loop.collected) results.collected.push_back(Full(x.graph(), HistoryShape(0, x), 0, x.dtype()));
    return results;
  }

  std::vector<Value> computed = loop.next_states;
  computed.insert(computed.end(), loop.collected.begin(), loop.collected.end());
  Body body(loop, computed);
  const std::vector<Value> collected = body.CopiesOf(loop.collected);
  const Node& scan = std::move(body).AddScan(collected);
  for (size_t i = 0; i < loop.states.size(); ++i) {
    assert(loop.next_states[i].dtype() == scan.results[i].dtype &&
           MayEqual(loop.next_states[i].shape(), scan.results[i].shape));
    results.final_states.push_back(ResultOf(scan, i));
  }
  for (const Value inner : collected) results.collected.push_back(History(scan, inner));
  return results;
}

Loop LoopOf(const Node& scan) {
  const Ints& attributes = scan.attributes;
  auto id = attributes.begin() + kFirstId;
  const auto next_value = [&] { return Value(scan.graph.node(*id++)); };

  Loop loop{.steps = scan.results.back().shape.front(), .reversed = attributes[kReversed] != 0};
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
