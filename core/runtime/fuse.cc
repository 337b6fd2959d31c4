#include "core/runtime/fuse.h"

#include <algorithm>

#include "core/graph/primitive.h"
#include "core/kernels/transposition.h"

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
    const bool joins = state.wanted_by < state.needed_by && CanJoin(operation, state.wanted_by);
    state.stored = state.stored || !joins;
    const int group = joins ? state.wanted_by : operation;
    operations_[group].members.push_back(operation);
    if (node(operation).primitive.takes_epilogue) operations_[group].head = operation;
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

Fusion::Placement Fusion::OwnBuffer(int operation) const {
  return {operation, Layout::RowMajor(placement(operation).layout.sizes), true};
}

Fusion::Placement Fusion::InputPlacement(int reader, size_t input) const {
  const int operation = dag_.operations[reader].inputs[input];
  const auto reads_in_place = node(reader).primitive.reads_in_place;
  const Placement& place = placement(operation);
  return place.whole || (reads_in_place != nullptr && reads_in_place(input, place.layout)) ? place
                                                                                           : OwnBuffer(operation);
}

Fusion::Placement Fusion::OperandPlacement(int operation) const {
  const Placement& place = placement(operation);
  return !place.whole && IsLargeTransposition(place.layout, node(operation).dtype) ? OwnBuffer(operation) : place;
}

bool Fusion::CanJoin(int operation, int group) const {
  const Node& candidate = node(operation);
  const Node& root = node(group);
  if (candidate.value || operations_[group].members.size() >= kLargestGroup) return false;
  if (operations_[operation].stored) return IsElementwise(candidate) && IsElementwise(root);
  if (candidate.primitive.takes_epilogue) {
    // It is written to the group's own buffer and finished there.
    return IsElementwise(root) && !operations_[group].head && SizeOf(root.dtype) == SizeOf(candidate.dtype);
  }
  if (IsView(candidate)) return !IsLargeTransposition(placement(operation).layout, candidate.dtype);
  return IsElementwise(candidate);
}

void Fusion::DemandInputs(int operation, int group) {
  const Node& reader = node(operation);
  if (ElementCount(reader.shape) == 0) return;
  if (IsView(reader)) return StoreFor(placement(operation).base, group);
  const std::vector<int>& inputs = dag_.operations[operation].inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (IsElementwise(reader) || KindOf(reader) == Primitive::Kind::kReduction) {
      ReadInGroup(inputs[i], group);
    } else {
      StoreFor(InputPlacement(operation, i).base, group);
    }
  }
}

void Fusion::ReadInGroup(int operation, int group) {
  const Placement place = OperandPlacement(operation);
  if (!place.whole) return StoreFor(place.base, group);
  int& wanted_by = operations_[place.base].wanted_by;
  if (wanted_by != kNoGroup && wanted_by != group) StoreFor(place.base, std::max(wanted_by, group));
  wanted_by = std::min(wanted_by, group);
}

void Fusion::StoreFor(int operation, int group) {
  operations_[operation].stored = true;
  operations_[operation].needed_by = std::min(operations_[operation].needed_by, group);
}

}  // namespace tensord::core
