#include "core/graph/branch.h"

#include <utility>

#include "core/base/error.h"
#include "core/graph/body.h"
#include "core/graph/gradients.h"
#include "core/graph/primitive.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

// Another branch on the same index, in which each alternative is computed again and differentiated.
std::vector<Value> BranchGradients(const Node& branch, std::span<const Value> dys, FunctionRef<bool(Value)> wanted) {
  const int64_t first_id = branch.graph.size();
  const std::vector<Value> operands = MapValues(branch.inputs, &Identity);
  std::vector<Value> xs;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (wanted(branch.inputs[i])) xs.push_back(operands[i]);
  }
  if (xs.empty()) return {};

  std::vector<std::vector<Value>> alternatives = AlternativesOf(branch);
  for (std::vector<Value>& results : alternatives) {
    results = ZerosIfEmpty(Backpropagate(SeedsOf(Inline(results, operands), dys), xs), xs);
  }
  const std::vector<Value> parts = Branch(branch.inputs.back(), alternatives, first_id);
  auto next = parts.begin();
  return MapValues(branch.inputs, [&](Value input) { return wanted(input) ? *next++ : Value(); });
}

// Its attributes are the ids of the results of each alternative in turn.
constexpr Primitive kBranch{.name = "branch", .kind = Primitive::Kind::kBranch, .gradients = BranchGradients};

// Keeps what `shape` has in common with that of another alternative.
void KeepCommonSizes(Shape& shape, const Shape& other) {
  if (!MayEqual(shape, other)) {
    throw InvalidArgument("one branch gives shape {} and another {}; make them alike", shape, other);
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!(shape[axis] == other[axis])) shape[axis] = Dim::Unknown();
  }
}

}  // namespace

std::vector<Value> Branch(Value index, std::span<const std::vector<Value>> alternatives, int64_t first_id) {
  std::vector<ResultType> types;
  for (const Value result : alternatives.front()) types.push_back({result.dtype(), result.shape()});
  std::vector<Value> results;
  for (const std::vector<Value>& alternative : alternatives) {
    for (size_t i = 0; i < types.size(); ++i) KeepCommonSizes(types[i].shape, alternative[i].shape());
    results.insert(results.end(), alternative.begin(), alternative.end());
  }

  Body body({}, results, {.first_id = first_id});
  Ints attributes;
  AppendIds(body.CopiesOf(results), attributes);
  return ResultsOf(
      index.graph().Add(kBranch, Joined(body.operands(), {&index, 1}), std::move(types), std::move(attributes)));
}

std::vector<std::vector<Value>> AlternativesOf(const Node& branch) {
  std::vector<std::vector<Value>> alternatives;
  for (size_t first = 0; first < branch.attributes.size(); first += branch.results.size()) {
    alternatives.push_back(
        ValuesWithIds(branch.graph, std::span(branch.attributes).subspan(first, branch.results.size())));
  }
  return alternatives;
}

}  // namespace tensord::core
