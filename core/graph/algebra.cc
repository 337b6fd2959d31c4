#include "core/graph/algebra.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <vector>

#include "core/graph/ancestors.h"
#include "core/graph/arithmetic.h"
#include "core/graph/assumption.h"
#include "core/graph/attention_formula.h"
#include "core/graph/body.h"
#include "core/graph/fused_attention.h"
#include "core/graph/indexing.h"
#include "core/graph/narrow_products.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/scalar_functions.h"
#include "core/graph/sorting.h"
#include "core/graph/view_chain.h"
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
      const ViewChain views(x);
      x = !views.views().empty() && views.IsPlain() ? views.base() : rows.Unscale(x);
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

// Between two ops on bfloat16 a value then stays in a register, and a product can be finished by what follows it.
Value RoundInPlace(Value y) {
  if (!IsCast(y) || y.dtype() != DType::kFloat32 || y.input(0).dtype() != DType::kBFloat16) return {};
  const ViewChain views(y.input(0));
  const Value narrow = views.base();
  if (!IsCast(narrow) || narrow.input(0).dtype() != DType::kFloat32) return {};
  return views.Apply(Apply(kRoundToBFloat16, {narrow.input(0)}));
}

// Takes the nodes in order, each with its inputs already changed, and makes anew those that follow a change.
class Rewriting {
 public:
  Rewriting(std::span<const Value> outputs, const Cancellation& cancellation)
      : outputs_(outputs), cancellation_(cancellation), nodes_(NeededFor(outputs, cancellation)), states_(nodes_) {}

  bool Has(bool (*test)(const Node&)) const {
    return std::ranges::any_of(nodes_, [&](const Node* node) { return test(*node); });
  }

  // `rule` gives an empty Value to leave one as it is.
  std::vector<Value> Apply(FunctionRef<Value(Value)> rule) {
    for (const Value output : outputs_) ++states_[output.node()].readers;
    for (const Node* node : nodes_) {
      if (node->value) continue;
      for (const Value input : node->inputs) ++states_[input.node()].readers;
    }
    const auto current = [&](Value x) { return states_[x.node()].current; };
    bool has_changed = false;
    for (size_t done = 0; const Node* node : nodes_) {
      cancellation_.CheckAtTimes(done++);
      Value& value = states_[*node].current = Value(*node);
      if (node->value || node->inputs.empty()) continue;
      // All the nodes after a change are made again, which keeps their order.
      if (has_changed) value = node->graph.Repeat(*node, MapValues(node->inputs, current));
      if (const Value cheaper = rule(value)) {
        value = cheaper;
        has_changed = true;
      }
      if (states_[*node].readers > 1 && IsSoftmax(value)) shared_softmaxes_.insert(&value.node());
    }
    return MapValues(outputs_, current);
  }

  // For one that the rule has met.
  bool HasSeveralReaders(Value softmax) const { return shared_softmaxes_.contains(&softmax.node()); }

 private:
  struct State {
    Value current;
    int readers = 0;
  };

  std::span<const Value> outputs_;
  const Cancellation& cancellation_;
  std::vector<const Node*> nodes_;
  NodeTable<State> states_;
  std::unordered_set<const Node*> shared_softmaxes_;
};

// Unless the shares have to be stored anyway.
Value AttendInTiles(Value y, const Rewriting& rewriting) {
  const std::optional<AttentionFormula> formula = AttentionFormula::EndingIn(y);
  if (!formula || rewriting.HasSeveralReaders(formula->shares)) return {};
  const std::optional<FusedAttention> fused = FusedAttention::Of(*formula);
  return fused ? fused->result : Value();
}

}  // namespace

std::vector<Value> InCheaperForms(std::span<const Value> outputs, const KernelSet& kernels,
                                  const Cancellation& cancellation) {
  Rewriting rewriting(outputs, cancellation);
  std::vector<Value> results = rewriting.Apply([&](Value y) {
    for (const auto rule : {JoinAllAtOnce, UpdateOnlySomeRows}) {
      if (const Value cheaper = rule(y)) return cheaper;
    }
    return AttendInTiles(y, rewriting);
  });
  // Each of these hides what the pass before it looks for.
  if (!rewriting.Has(MayBeNarrowed)) return results;
  results = Rewriting(results, cancellation).Apply([&](Value y) { return OnNarrowNumbers(y, kernels); });
  return Rewriting(results, cancellation).Apply([](Value y) { return RoundInPlace(y); });
}

}  // namespace tensord::core
