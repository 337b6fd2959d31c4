#include "core/runtime/fuse.h"

#include "core/graph/primitive.h"
#include "core/kernels/matmul.h"

namespace tensord::core {
namespace {

// Keeps a group's registers within the L1 cache.
constexpr size_t kLargestGroup = 48;
static_assert(kLargestGroup <= kLongestChain);

bool IsView(const Node& node) { return KindOf(node) == Primitive::Kind::kView; }
bool IsElementwise(const Node& node) { return KindOf(node) == Primitive::Kind::kElementwise; }

}  // namespace

Fusion::Fusion(const Dag& dag, const Cancellation& cancellation) : dag_(dag) {
  const auto count = static_cast<int>(dag.operations.size());
  operations_.reserve(count);
  for (int operation = 0; operation < count; ++operation) {
    cancellation.CheckAtTimes(operation);
    operations_.push_back({.placement = Place(operation)});
  }

  // Backwards, so that all of an operation's readers have been placed before it is.
  for (const int output : dag.outputs) operations_[Holder(output)].stored = true;
  for (int operation = count - 1; operation >= 0; --operation) {
    cancellation.CheckAtTimes(operation);
    State& state = operations_[operation];
    if (!state.stored && state.wanted_by == kNoGroup) continue;
    state.stored = state.stored || !CanJoin(operation, state.wanted_by);
    const int group = state.stored ? operation : state.wanted_by;
    operations_[group].members.push_back(operation);
    if (node(operation).primitive.takes_epilogue) operations_[group].is_epilogue = true;
    DemandInputs(operation, group);
  }
}

Fusion::Placement Fusion::Place(int operation) const {
  const Node& view = node(operation);
  Layout row_major = Layout::RowMajor(ToInts(view.shape));
  if (!IsView(view) || ElementCount(row_major.sizes) == 0) return {operation, std::move(row_major), true};

  const int input = dag_.operations[operation].inputs[0];
  int base = placement(input).base;
  std::optional<Layout> layout = view.primitive.view(view, placement(input).layout);
  if (!layout) {
    base = input;
    layout = view.primitive.view(view, Layout::RowMajor(placement(input).layout.sizes));
  }
  const bool whole = layout->IsWhole(ElementCount(node(base).shape).value());
  return {base, whole ? std::move(row_major) : *std::move(layout), whole};
}

Fusion::Placement Fusion::FactorPlacement(int operation) const {
  const Placement& place = placement(operation);
  return IsMatrixLayout(place.layout) ? place : Placement{operation, Layout::RowMajor(place.layout.sizes), true};
}

bool Fusion::CanJoin(int operation, int group) const {
  const Node& candidate = node(operation);
  const Node& root = node(group);
  if (candidate.value || operations_[group].members.size() >= kLargestGroup) return false;
  if (candidate.primitive.takes_epilogue) {
    // It is written to the group's own buffer and finished there.
    return IsElementwise(root) && !operations_[group].is_epilogue && SizeOf(root.dtype) == SizeOf(candidate.dtype);
  }
  return IsElementwise(candidate) || IsView(candidate);
}

void Fusion::DemandInputs(int operation, int group) {
  const Node& reader = node(operation);
  if (ElementCount(reader.shape) == 0) return;
  if (IsView(reader)) {
    operations_[placement(operation).base].stored = true;
    return;
  }
  for (const int input : dag_.operations[operation].inputs) {
    if (IsElementwise(reader) || KindOf(reader) == Primitive::Kind::kReduction) {
      ReadInGroup(input, group);
    } else {
      operations_[KindOf(reader) == Primitive::Kind::kProduct ? FactorPlacement(input).base : Holder(input)].stored =
          true;
    }
  }
}

void Fusion::ReadInGroup(int operation, int group) {
  const Placement& place = placement(operation);
  State& base = operations_[place.base];
  if (!place.whole || (base.wanted_by != kNoGroup && base.wanted_by != group)) base.stored = true;
  base.wanted_by = group;
}

}  // namespace tensord::core
