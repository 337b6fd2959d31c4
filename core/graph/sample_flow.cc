#include "core/graph/sample_flow.h"

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/graph/primitive.h"
#include "core/graph/scan.h"

namespace tensord::core {
namespace {

// How a value depends on the samples.
struct Flow {
  enum class Kind : uint8_t {
    kMixed,   // Nothing is proved.
    kShared,  // It is the same in both graphs.
    kApart,   // What is at index i of `axis` depends on sample `i / run % samples` alone.
  };

  bool operator==(const Flow&) const = default;

  Kind kind = Kind::kMixed;
  int64_t axis = 0;
  int64_t run = 1;
};

constexpr Flow kSharedFlow{.kind = Flow::Kind::kShared};

Flow Apart(int64_t axis, int64_t run) { return {Flow::Kind::kApart, axis, run}; }

// For a value that has gained or lost leading axes.
Flow Shifted(Flow flow, int64_t axes) {
  if (flow.kind != Flow::Kind::kApart) return flow;
  return flow.axis + axes >= 0 ? Apart(flow.axis + axes, flow.run) : Flow();
}

int64_t StrideOfAxis(const Shape& shape, int64_t axis) {
  return ElementCount(SubShape(shape, axis + 1, std::ssize(shape))).value();
}

bool IsPrimitive(const Node& node, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, node.primitive.name) != names.end();
}

// Whether two nodes differ in nothing but their sizes.
bool AreTwins(const Node& a, const Node& b) {
  if (&a.primitive != &b.primitive || KindOf(a) != KindOf(b) || a.dtype != b.dtype) return false;
  if (KindOf(a) == Primitive::Kind::kInput) return a.attributes.front() == b.attributes.front();
  const auto id = [](Value value) { return value.node().id; };
  return a.attributes == b.attributes && std::ranges::equal(a.inputs, b.inputs, {}, id, id);
}

// Follows the samples through two graphs, node by node. A primitive that it does not know mixes them.
class FlowProof {
 public:
  FlowProof(const SampledGraph& whole, const SampledGraph& batch)
      : samples_(whole.samples), batch_samples_(batch.samples), flows_(whole.outputs.front().graph().size()) {
    const Graph& graph = whole.outputs.front().graph();
    const Graph& twins = batch.outputs.front().graph();
    if (graph.size() != twins.size()) return;
    for (int64_t id = 0; id < graph.size(); ++id) {
      if (KindOf(graph.node(id)) == Primitive::Kind::kLoop) NoteLeaves(LoopOf(graph.node(id)));
    }
    for (int64_t id = 0; id < graph.size(); ++id) {
      graph.resources().cancellation.CheckAtTimes(id);
      if (AreTwins(graph.node(id), twins.node(id))) flows_[id] = Follow(graph.node(id), twins.node(id));
    }
  }

  Flow Of(Value value) const { return flows_[value.node().id]; }

 private:
  struct Leaf {
    Value outer;  // Empty if several loops share the leaf.
    int64_t added_axes = 0;
  };

  void NoteLeaves(const Loop& loop) {
    for (const auto* bindings : {&loop.states, &loop.sequences, &loop.invariants}) {
      for (const auto& [outer, inner] : *bindings) {
        const auto [leaf, is_new] = leaves_.emplace(inner.node().id, Leaf{outer, bindings == &loop.sequences ? -1 : 0});
        if (!is_new) leaf->second = {};
      }
    }
  }

  Flow Follow(const Node& node, const Node& twin) const {
    if (KindOf(node) == Primitive::Kind::kConstant) {
      return node.shape == twin.shape && std::ranges::equal(node.value.span(), twin.value.span()) ? kSharedFlow
                                                                                                  : Flow();
    }
    if (const auto leaf = leaves_.find(node.id); leaf != leaves_.end()) {
      return leaf->second.outer ? Shifted(Of(leaf->second.outer), leaf->second.added_axes) : Flow();
    }
    // The leaves of its alternatives are not followed, and one sample may pick for all.
    if (KindOf(node) == Primitive::Kind::kBranch) return {};
    if (KindOf(node) == Primitive::Kind::kLoop) {
      return KeepsItsStates(LoopOf(node), LoopOf(twin)) ? kSharedFlow : Flow();
    }
    if (KindOf(node) == Primitive::Kind::kProjection && KindOf(node.inputs[0].node()) == Primitive::Kind::kLoop) {
      return Of(node.inputs[0]) == kSharedFlow ? OfResult(LoopOf(node.inputs[0].node()), node.attributes[0]) : Flow();
    }
    if (node.shape == twin.shape) {
      return std::ranges::all_of(node.inputs, [&](Value x) { return Of(x) == kSharedFlow; }) ? kSharedFlow : Flow();
    }
    const std::optional<int64_t> axis = AxisThatScales(node.shape, twin.shape);
    const int64_t run = axis ? RunAlong(node, *axis) : 0;
    return run > 0 ? Apart(*axis, run) : Flow();
  }

  // The body was followed from the initial states, which speaks for every step if the next states are like them.
  bool KeepsItsStates(const Loop& loop, const Loop& twin) const {
    const auto is_kept = [&](const Loop::Binding& state, Value next) { return Of(state.inner) == Of(next); };
    return !loop.is_conditional && loop.steps == twin.steps &&
           std::ranges::equal(loop.states, loop.next_states, is_kept);
  }

  Flow OfResult(const Loop& loop, int64_t result) const {
    const int64_t states = std::ssize(loop.states);
    return result < states ? Of(loop.next_states[result]) : Shifted(Of(loop.collected[result - states]), 1);
  }

  // The one axis in which the shapes differ, if it is a multiple of the samples in both.
  std::optional<int64_t> AxisThatScales(const Shape& shape, const Shape& twin) const {
    if (shape.size() != twin.size()) return std::nullopt;
    const int64_t axis = std::ranges::mismatch(shape, twin, std::equal_to<>()).in1 - shape.begin();
    const int64_t size = shape[axis].value();
    const bool scales =
        size % samples_ == 0 && Splice(shape, axis, axis + 1, {size / samples_ * batch_samples_}) == twin;
    return scales ? std::optional(axis) : std::nullopt;
  }

  // The run of `x` if its samples are apart along `axis`, and otherwise 0, as in the functions below.
  int64_t RunOf(Value x, int64_t axis) const {
    const Flow flow = Of(x);
    return flow.kind == Flow::Kind::kApart && flow.axis == axis ? flow.run : 0;
  }

  // For a node that takes each index of `axis` from that index of its inputs.
  int64_t CommonRun(const Node& node, int64_t axis) const {
    const int64_t run = RunOf(node.inputs[0], axis);
    const auto agrees = [&](Value x) { return RunOf(x, axis) == run && x.size(axis) == node.shape[axis]; };
    return run > 0 && std::ranges::all_of(node.inputs, agrees) ? run : 0;
  }

  int64_t RunThroughReshape(const Node& node, int64_t axis) const {
    const Value x = node.inputs[0];
    if (Of(x).kind != Flow::Kind::kApart) return 0;
    const int64_t stride = Of(x).run * StrideOfAxis(x.shape(), Of(x).axis);
    const int64_t axis_stride = StrideOfAxis(node.shape, axis);
    if (stride == 0 || axis_stride == 0 || stride % axis_stride != 0) return 0;
    const int64_t run = stride / axis_stride;
    return node.shape[axis].value() / samples_ % run == 0 ? run : 0;
  }

  int64_t RunThroughProduct(const Node& node, int64_t axis) const {
    const int64_t factor = axis - (std::ssize(node.shape) - 2);  // The first has the rows, and the second the columns.
    if (factor < 0) return CommonRun(node, axis);
    return Of(node.inputs[1 - factor]) == kSharedFlow ? RunOf(node.inputs[factor], axis) : 0;
  }

  int64_t RunThroughGather(const Node& node, int64_t axis) const {
    const Value table = node.inputs[0];
    const Value indices = node.inputs[1];
    const int64_t first = node.attributes[0];
    if (Of(table) == kSharedFlow) return RunOf(indices, axis - first);
    if (Of(indices) != kSharedFlow || Of(table).axis == first) return 0;
    return RunOf(table, axis < first ? axis : axis + 1 - indices.rank());
  }

  int64_t RunAlong(const Node& node, int64_t axis) const {
    const int64_t rank = std::ssize(node.shape);
    const Primitive::Kind kind = KindOf(node);
    if (kind == Primitive::Kind::kInput) return axis == 0 && node.shape[0] == samples_ ? 1 : 0;
    if (kind == Primitive::Kind::kProduct) return RunThroughProduct(node, axis);
    // Each of these changes the size of an axis that it works along, or has attributes that follow from that size.
    if (kind == Primitive::Kind::kElementwise || kind == Primitive::Kind::kReduction ||
        IsPrimitive(node, {"slice", "embed", "concatenate"})) {
      return CommonRun(node, axis);
    }
    if (kind == Primitive::Kind::kRowwise || IsPrimitive(node, {"accumulate", "sort", "argsort", "search_sorted"})) {
      return axis < rank - 1 ? CommonRun(node, axis) : 0;
    }
    if (IsPrimitive(node, {"windows", "overlap_add", "pool"})) return axis == 0 ? CommonRun(node, 0) : 0;
    if (IsPrimitive(node, {"standardize_text", "hash_bucket", "hash_crossing"})) return CommonRun(node, axis);
    if (IsPrimitive(node, {"tokenize"})) return axis < rank - 1 ? CommonRun(node, axis) : 0;
    if (IsPrimitive(node, {"convolution", "spread", "index_in", "count_tokens"})) {
      return axis == 0 && Of(node.inputs[1]) == kSharedFlow ? RunOf(node.inputs[0], 0) : 0;
    }
    if (IsPrimitive(node, {"reshape", "stop_gradient", "surrogate", "variance"})) return RunThroughReshape(node, axis);
    if (IsPrimitive(node, {"transpose"})) return RunOf(node.inputs[0], node.attributes[axis]);
    if (IsPrimitive(node, {"gather"})) return RunThroughGather(node, axis);
    if (!IsPrimitive(node, {"broadcast"})) return 0;
    // A shared value is alike all along the axis, so any run would be true of it.
    const Value x = node.inputs[0];
    return Of(x) == kSharedFlow ? node.shape[axis].value() / samples_ : RunOf(x, axis - rank + x.rank());
  }

  int64_t samples_;
  int64_t batch_samples_;
  std::vector<Flow> flows_;                   // By node. That of a loop is shared if its results can be followed.
  std::unordered_map<int64_t, Leaf> leaves_;  // Of the loops' bodies.
};

}  // namespace

std::optional<Ints> SampleStrides(const SampledGraph& whole, const SampledGraph& batch) {
  const FlowProof proof(whole, batch);
  Ints strides;
  for (size_t i = 0; i < whole.outputs.size(); ++i) {
    const Value output = whole.outputs[i];
    const Flow flow = proof.Of(output);
    if (flow.kind == Flow::Kind::kMixed || output.node().id != batch.outputs[i].node().id || output.count() == 0) {
      return std::nullopt;
    }
    strides.push_back(flow == kSharedFlow ? 0 : flow.run * StrideOfAxis(output.shape(), flow.axis));
  }
  return strides;
}

}  // namespace tensord::core
