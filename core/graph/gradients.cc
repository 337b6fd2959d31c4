#include "core/graph/gradients.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <unordered_map>

#include "core/graph/ancestors.h"
#include "core/graph/arithmetic.h"
#include "core/graph/attention_formula.h"
#include "core/graph/fused_attention.h"
#include "core/graph/primitive.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

void AddPart(Value& total, Value part) { total = total ? total + part : part; }

// The gradients of the nodes between some ys and some xs, as they are added up.
class Backpropagation {
 public:
  // `path` is in the graph's order.
  Backpropagation(std::span<const Node* const> path, std::span<const Value> xs) : states_(path) {
    for (const Value x : xs) {
      if (states_.Covers(x.node())) states_[x.node()] = {.is_x = true, .depends_on_xs = true};
    }
    for (size_t done = 0; const Node* node : path) {
      node->graph.resources().cancellation.CheckAtTimes(done++);
      if (!StopsGradients(*node) && std::ranges::any_of(node->inputs, [&](Value input) { return Wants(input); })) {
        states_[*node].depends_on_xs = true;
      }
    }
  }

  bool Wants(Value x) {
    return CarriesGradients(x.node()) && states_.Covers(x.node()) && states_[x.node()].depends_on_xs;
  }

  // Empty while it is zero.
  Value Total(Value x) { return Wants(x) ? states_[x.node()].total : Value(); }

  void Add(Value x, Value part) {
    assert(part.dtype() == x.dtype() && part.shape() == x.shape());
    AddPart(states_[x.node()].total, part);
  }

  void PassToInputs(Value y) {
    if (!y.node().results.empty()) return PassAllResultsToInputs(y.node());
    const Value dy = Total(y);
    if (!dy) return;
    if (y.node().primitive.kind == Primitive::Kind::kProjection) {
      return AddToResult(y.input(0).node(), y.attributes()[0], dy);
    }
    if (PassThroughAttention(y, dy)) return;
    for (size_t i = 0; i < y.node().inputs.size(); ++i) {
      if (!Wants(y.input(i))) continue;
      if (const Value part = y.node().primitive.gradient(y, dy, i)) Add(y.input(i), part);
    }
  }

 private:
  struct State {
    bool is_x = false;
    bool depends_on_xs = false;
    Value total;
  };

  // Goes straight to the queries, keys and values, if nothing on the way needs a gradient of its own.
  bool PassThroughAttention(Value y, Value dy) {
    // With so few, storing the shares takes little memory and saves computing them again.
    constexpr int64_t kFewKeys = 128;
    if (y.graph().is_inferring()) return false;
    const auto is_x = [&](const Node* node) { return states_.Covers(*node) && states_[*node].is_x; };
    const auto steers = [](Value x) { return ViewChain(x).MaySteerGradients(); };
    const std::optional<AttentionFormula> formula = AttentionFormula::EndingIn(y);
    if (!formula || formula->shares.size(-1) <= kFewKeys || std::ranges::any_of(formula->interior, is_x) ||
        std::ranges::any_of(formula->parameters,
                            [&](Value parameter) { return Wants(parameter) || steers(parameter); })) {
      return false;
    }
    const std::optional<FusedAttention> fused = FusedAttention::Of(*formula);
    if (!fused || std::ranges::any_of(fused->bypassed, is_x) || fused->merges_steered_copies) return false;
    const std::vector<Value> parts = BackpropagateTo(std::array{Seed{fused->result, dy}}, fused->stand_ins,
                                                     [&](size_t i) { return Wants(fused->operands[i]); });
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i]) Add(fused->operands[i], parts[i]);
    }
    return true;
  }

  void AddToResult(const Node& node, int64_t result, Value part) {
    AddPart(totals_by_result_.try_emplace(&node, node.results.size()).first->second[result], part);
  }

  // A node comes before all of its projections, so by now it has the gradients of them all.
  void PassAllResultsToInputs(const Node& node) {
    const auto totals = totals_by_result_.find(&node);
    if (totals == totals_by_result_.end() || !Wants(Value(node))) return;
    const std::vector<Value> parts =
        node.primitive.gradients(node, totals->second, [&](Value input) { return Wants(input); });
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i] && Wants(node.inputs[i])) Add(node.inputs[i], parts[i]);
    }
  }

  NodeTable<State> states_;
  std::unordered_map<const Node*, std::vector<Value>> totals_by_result_;
};

}  // namespace

bool CarriesGradients(const Node& node) {
  return IsFloat(node.dtype) || std::ranges::any_of(node.results, IsFloat, &ResultType::dtype);
}

std::vector<Value> Backpropagate(std::span<const Seed> seeds, std::span<const Value> xs) {
  if (xs.empty()) return {};
  std::vector<Value> ys;
  for (const Seed& seed : seeds) ys.push_back(seed.y);
  const int64_t first_id = std::ranges::min(xs, {}, [](Value x) { return x.node().id; }).node().id;
  const std::vector<const Node*> path =
      Ancestors(ys, xs.front().graph().resources().cancellation,
                [&](const Node&, const Node& input) { return input.id >= first_id && CarriesGradients(input); });

  Backpropagation backward(path, xs);
  for (const auto& [y, dy] : seeds) {
    if (backward.Wants(y)) backward.Add(y, dy);
  }
  for (const Node* node : std::views::reverse(path)) backward.PassToInputs(Value(*node));

  std::vector<Value> gradients;
  gradients.reserve(xs.size());
  for (const Value x : xs) gradients.push_back(backward.Total(x));
  return gradients;
}

std::vector<Value> Gradients(std::span<const Value> ys, std::span<const Value> xs) {
  std::vector<Seed> seeds;
  for (const Value y : ys) seeds.push_back({y, FullLike(y, 1)});
  return ZerosIfEmpty(Backpropagate(seeds, xs), xs);
}

std::vector<Value> BackpropagateTo(std::span<const Seed> seeds, std::span<const Value> xs,
                                   FunctionRef<bool(size_t position)> wanted) {
  std::vector<Value> chosen;
  for (size_t i = 0; i < xs.size(); ++i) {
    if (wanted(i)) chosen.push_back(xs[i]);
  }
  const std::vector<Value> parts = Backpropagate(seeds, chosen);
  std::vector<Value> gradients(xs.size());
  for (size_t i = 0, next = 0; i < xs.size(); ++i) {
    if (wanted(i)) gradients[i] = parts[next++];
  }
  return gradients;
}

std::vector<Seed> SeedsOf(std::span<const Value> ys, std::span<const Value> dys) {
  std::vector<Seed> seeds;
  for (size_t i = 0; i < ys.size(); ++i) {
    if (dys[i]) seeds.push_back({ys[i], dys[i]});
  }
  return seeds;
}

std::vector<Value> ZerosIfEmpty(std::span<const Value> gradients, std::span<const Value> xs) {
  std::vector<Value> filled;
  for (size_t i = 0; i < xs.size(); ++i) filled.push_back(gradients[i] ? gradients[i] : FullLike(xs[i], 0));
  return filled;
}

}  // namespace tensord::core
