#include "core/graph/distance.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/graph/primitive.h"
#include "core/graph/scalar_functions.h"

namespace tensord::core {
namespace {

// A number plus multiples of some values. It computes modulo 2^64, and gives up on what takes too long to follow.
class LinearSum {
 public:
  void Add(Value x, uint64_t factor) {
    if (IsFixed(x)) {
      number_ += factor * NumberIn(x);
    } else if (!HasStepsLeft() || !AddOperands(x.node(), factor)) {
      const auto same = std::ranges::find_if(terms_, [&](const auto& term) { return AreSame(term.first, x); });
      (same != terms_.end() ? *same : terms_.emplace_back(x, 0)).second += factor;
    }
  }

  // The number, if there were values and they have all cancelled.
  std::optional<int64_t> Remainder() const {
    const bool cancelled = std::ranges::all_of(terms_, [](const auto& term) { return term.second == 0; });
    return cancelled && !terms_.empty() ? std::optional(static_cast<int64_t>(number_)) : std::nullopt;
  }

 private:
  bool HasStepsLeft() { return --steps_left_ > 0; }

  static bool IsFixed(Value x) { return x.node().origin == Origin::kConstants && x.graph().Resolve(x) != nullptr; }
  static uint64_t NumberIn(Value fixed) { return fixed.node().value.at(0).ToInt64(); }

  bool AddOperands(const Node& node, uint64_t factor) {
    const std::vector<Value>& operands = node.inputs;
    const auto is_single_integer = [](Value x) { return IsInteger(x.dtype()) && x.count() == 1; };
    if (!std::ranges::all_of(operands, is_single_integer)) return false;
    const std::optional<ScalarOp> op = ScalarOpOf(node);
    const bool is_cast = KindOf(node) == Primitive::Kind::kElementwise && !op;
    if (is_cast || KindOf(node) == Primitive::Kind::kView) {
      Add(operands[0], factor);
    } else if (op == ScalarOp::kNegate) {
      Add(operands[0], -factor);
    } else if (op == ScalarOp::kAdd || op == ScalarOp::kSubtract) {
      Add(operands[0], factor);
      Add(operands[1], op == ScalarOp::kAdd ? factor : -factor);
    } else if (op == ScalarOp::kMultiply && IsFixed(operands[0])) {
      Add(operands[1], factor * NumberIn(operands[0]));
    } else if (op == ScalarOp::kMultiply && IsFixed(operands[1])) {
      Add(operands[0], factor * NumberIn(operands[1]));
    } else {
      return false;
    }
    return true;
  }

  bool AreSame(Value x, Value y) {
    const Node& a = x.node();
    const Node& b = y.node();
    if (&a == &b) return true;
    if (a.dtype != b.dtype || !(a.shape == b.shape) || !HasStepsLeft()) return false;
    if (a.value && b.value && a.value.count() == 1) return std::ranges::equal(a.value.span(), b.value.span());
    return &a.primitive == &b.primitive && !a.inputs.empty() && a.attributes == b.attributes &&
           std::ranges::equal(a.inputs, b.inputs, [&](Value p, Value q) { return AreSame(p, q); });
  }

  uint64_t number_ = 0;
  std::vector<std::pair<Value, uint64_t>> terms_;
  int steps_left_ = 2048;
};

}  // namespace

std::optional<int64_t> FixedDistance(Value from, Value to) {
  LinearSum difference;
  difference.Add(to, 1);
  difference.Add(from, -uint64_t{1});
  return difference.Remainder();
}

}  // namespace tensord::core
