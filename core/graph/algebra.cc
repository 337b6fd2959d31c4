#include "core/graph/algebra.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "core/graph/ancestors.h"
#include "core/graph/arithmetic.h"
#include "core/graph/assumption.h"
#include "core/graph/indexing.h"
#include "core/graph/primitive.h"
#include "core/graph/scalar_functions.h"
#include "core/graph/sorting.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

// Each concatenation of a series then has only its own readers, and can fuse with them.
Value JoinAllAtOnce(Value y) {
  constexpr size_t kMostParts = 64;
  const std::optional<int64_t> axis = AxisOfConcatenation(y);
  const auto is_nested = [&](Value part) { return AxisOfConcatenation(part) == axis; };
  if (!axis || std::ranges::none_of(y.node().inputs, is_nested)) return {};
  std::vector<Value> parts;
  for (const Value part : y.node().inputs) {
    const std::span inner = is_nested(part) ? std::span(part.node().inputs) : std::span(&part, 1);
    parts.insert(parts.end(), inner.begin(), inner.end());
    if (parts.size() > kMostParts) return {};
  }
  return Concatenate(parts, *axis);
}

bool IsPlainView(Value x) {
  if (KindOf(x.node()) != Primitive::Kind::kView || !(x.count() == x.input(0).count())) return false;
  return x.node().primitive.view(x.node(), Layout::RowMajor(ToInts(x.input(0).shape())))->IsWhole(x.count().value());
}

// The one number that `x` repeats, if it does.
Value RepeatedNumber(Value x) {
  while (x.count() > 1 && KindOf(x.node()) == Primitive::Kind::kView) x = x.input(0);
  return x.count() == 1 ? x : Value();
}

// Whether it follows from a few other numbers, so that finding it out before each run costs next to nothing.
bool IsCheapToFindOut(Value number) {
  constexpr size_t kLongestFormula = 256;
  std::vector formula{number};
  for (size_t i = 0; i < formula.size(); ++i) {
    const Node& node = formula[i].node();
    if (i == kLongestFormula || !(formula[i].count() == 1) || !node.results.empty()) return false;
    formula.insert(formula.end(), node.inputs.begin(), node.inputs.end());
  }
  return number.node().origin != Origin::kBody;
}

// A sum of some rows in a table of zeros, as the gradient of an embedding is, that has then been scaled.
class ScaledRows {
 public:
  static std::optional<ScaledRows> Of(Value x) {
    constexpr size_t kMostSteps = 16;
    ScaledRows rows;
    const Shape& shape = x.shape();
    for (size_t step = 0; step < kMostSteps && !x.node().value; ++step) {
      if (IsSumOfRows(x)) {
        const Value base = RepeatedNumber(x.input(0));
        const bool is_zero = base && base.node().value && base.node().value.at(0).ToDouble() == 0;
        rows.sum_ = x;
        return is_zero && x.shape() == shape ? std::optional(rows) : std::nullopt;
      }
      x = IsPlainView(x) ? x.input(0) : rows.Unscale(x);
      if (!x) break;
    }
    return std::nullopt;
  }

  Value indices() const { return sum_.input(1); }

  // What the rows hold that have no index.
  Value Elsewhere() const { return Scale(sum_.graph().Constant(0, sum_.dtype())); }

  // The row at each index. Those of equal indices are added up at the first of their places in sorted order.
  Value AtIndices() const {
    const Value rows = Flatten(Positions(std::array{indices()}, {sum_.size(0)}));
    const Value places = Reshape(SearchSorted(Sort(rows), rows, Side::kLeft), indices().shape());
    const Value zeros = Full(sum_.graph(), Splice(sum_.shape(), 0, 1, rows.shape()), 0, sum_.dtype());
    return Scale(Gather(Scatter(zeros, places, sum_.input(2), 0, kAdd), places, 0));
  }

 private:
  struct Scaling {
    ScalarOp op;
    Value number;
  };

  // Notes how `x` scales another tensor, and gives that.
  Value Unscale(Value x) {
    const std::optional<ScalarOp> op = ScalarOpOf(x.node());
    if (op == kNegate) {
      scalings_.push_back({kMultiply, x.graph().Constant(-1, x.dtype())});
      return x.input(0);
    }
    if (op != kMultiply && op != kDivide) return {};
    const size_t scaled = op == kMultiply && RepeatedNumber(x.input(0)) ? 1 : 0;
    const Value number = RepeatedNumber(x.input(1 - scaled));
    if (!number || !IsCheapToFindOut(number)) return {};
    scalings_.push_back({*op, number});
    return x.input(scaled);
  }

  Value Scale(Value x) const {
    for (const auto& [op, number] : std::views::reverse(scalings_)) x = Apply(op, {x, Reshape(number, {})});
    return x;
  }

  Value sum_;
  std::vector<Scaling> scalings_;  // The last comes first.
};

// A step of gradient descent on a large table then costs the rows that were looked up.
Value UpdateOnlySomeRows(Value y) {
  constexpr int64_t kFewestElements = int64_t{1} << 18;
  constexpr int64_t kRowsPerIndex = 16;
  const std::optional<ScalarOp> op = ScalarOpOf(y.node());
  if ((op != kAdd && op != kSubtract) || !IsFloat(y.dtype()) || y.count() < kFewestElements) return {};
  const std::optional<ScaledRows> rows = ScaledRows::Of(y.input(1));
  if (!rows || rows->indices().count() > y.size(0) / kRowsPerIndex || !Assume(Equal(rows->Elsewhere(), 0))) return {};
  const Value table = y.input(0);
  return Scatter(table, rows->indices(), Apply(*op, {Gather(table, rows->indices(), 0), rows->AtIndices()}), 0,
                 std::nullopt);
}

Value CheaperForm(Value y) {
  for (const auto rule : {JoinAllAtOnce, UpdateOnlySomeRows}) {
    if (const Value cheaper = rule(y)) return cheaper;
  }
  return {};
}

}  // namespace

std::vector<Value> InCheaperForms(std::span<const Value> outputs, const Cancellation& cancellation) {
  const std::vector<const Node*> nodes = NeededFor(outputs, cancellation);
  NodeTable<Value> current(nodes);
  bool has_changed = false;
  for (size_t done = 0; const Node* node : nodes) {
    cancellation.CheckAtTimes(done++);
    Value& value = current[*node] = Value(*node);
    if (node->value || node->inputs.empty()) continue;
    // All the nodes after a change are made again, which keeps their order.
    if (has_changed) {
      std::vector<Value> inputs;
      for (const Value input : node->inputs) inputs.push_back(current[input.node()]);
      value = node->graph.Repeat(*node, std::move(inputs));
    }
    if (const Value cheaper = CheaperForm(value)) {
      value = cheaper;
      has_changed = true;
    }
  }
  std::vector<Value> results;
  for (const Value output : outputs) results.push_back(current[output.node()]);
  return results;
}

}  // namespace tensord::core
