#include "core/runtime/lanes.h"

#include <algorithm>

#include "core/graph/ancestors.h"
#include "core/graph/primitive.h"
#include "core/kernels/context.h"

namespace tensord::core {
namespace {

// Each lane reads all the weights, which fewer samples would wait for.
constexpr int64_t kFewestSamples = 4;
// As in Context::ParallelFor: about a millisecond.
constexpr double kCostAtOnce = 32.0 * Context::kTaskCost;

bool KeepsSamplesApart(const Node& view) {
  const Value input = view.inputs[0];
  if (input.rank() == 0 || !(input.count() > 0)) return false;
  const Layout whole = Layout::RowMajor(ToInts(input.shape()));
  const std::optional<Layout> viewed = view.primitive.view(view, whole);
  return viewed && viewed->strides.front() == whole.strides.front();
}

// The inputs that have to be divided if `node` is. Nothing if one of its samples may depend on another.
std::optional<std::span<const Value>> DividedInputs(const Node& node, int64_t batch) {
  using enum Primitive::Kind;
  if (node.shape.empty() || !(node.shape.front() == batch)) return std::nullopt;
  const std::span<const Value> inputs(node.inputs);
  const Primitive::Kind kind = KindOf(node);
  if (kind == kInput || kind == kElementwise) return inputs;
  if (kind == kProduct && node.shape.size() == 2 && IsLongLivedInput(inputs[1].node())) return inputs.first(1);
  if (kind == kView && KeepsSamplesApart(node)) return inputs.first(1);
  return std::nullopt;
}

double CostOf(const Node& node) {
  const auto elements = static_cast<double>(ElementCount(node.shape).value());
  if (KindOf(node) != Primitive::Kind::kProduct) return KindOf(node) == Primitive::Kind::kElementwise ? elements : 0;
  return elements * static_cast<double>(DivideRoundingUp(node.inputs[1].size(0).value(), kMultiplicationsPerElement));
}

}  // namespace

std::optional<Lanes> DivideIntoLanes(const Loop& loop, std::span<const Value> outputs, int threads,
                                     const Cancellation& cancellation) {
  if (outputs.front().rank() == 0) return std::nullopt;
  const int64_t batch = outputs.front().size(0).value();
  Lanes lanes{.count = std::min<int64_t>(threads, batch / kFewestSamples)};
  while (lanes.count > 1 && batch % lanes.count != 0) --lanes.count;
  if (lanes.count < 2) return std::nullopt;

  const std::vector<const Node*> nodes = Ancestors(outputs, cancellation, [&](const Node& reader, const Node& input) {
    return std::ranges::any_of(DividedInputs(reader, batch).value_or(std::span<const Value>()),
                               [&](Value divided) { return &divided.node() == &input; });
  });
  lanes.divided.resize(loop.states.size() + loop.sequences.size() + loop.invariants.size());
  std::fill_n(lanes.divided.begin(), loop.states.size(), true);
  NodeTable<Value> copies(nodes);
  Ints undivided;
  double step_cost = 1;
  for (const Node* node : nodes) {
    const std::optional<std::span<const Value>> divided = DividedInputs(*node, batch);
    if (!divided) return std::nullopt;
    std::vector<Value> inputs;
    for (const Value input : *divided) inputs.push_back(copies[input.node()]);
    if (KindOf(*node) == Primitive::Kind::kProduct) {
      undivided.push_back(inputs.emplace_back(node->inputs[1]).attributes()[0]);
    }
    if (KindOf(*node) == Primitive::Kind::kInput) lanes.divided[node->attributes[0]] = true;
    copies[*node] = node->graph.Repeat(*node, std::move(inputs), Splice(node->shape, 0, 1, {batch / lanes.count}));
    step_cost += CostOf(*node);
  }

  const bool is_worthwhile =
      step_cost <= kCostAtOnce && step_cost * static_cast<double>(loop.steps.value()) > Context::kTaskCost;
  if (!is_worthwhile ||
      std::ranges::any_of(undivided, [&](int64_t operand) -> bool { return lanes.divided[operand]; })) {
    return std::nullopt;
  }
  constexpr int64_t kMostStepsAtOnce = 256;
  lanes.steps_at_once = std::min(static_cast<int64_t>(kCostAtOnce / step_cost) * lanes.count, kMostStepsAtOnce);
  for (const Value output : outputs) lanes.outputs.push_back(copies[output.node()]);
  return lanes;
}

}  // namespace tensord::core
