#include "core/graph/gradients.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "core/graph/ancestors.h"
#include "core/graph/arithmetic.h"
#include "core/graph/primitive.h"
#include "core/graph/scan.h"
#include "core/graph/scan_gradients.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

// The gradients of the nodes between some ys and some xs, as they are added up.
class Backpropagation {
 public:
  // `path` is in the graph's order.
  Backpropagation(std::span<const Node* const> path, std::span<const Value> xs) : states_(path) {
    for (const Value x : xs) {
      if (states_.Covers(x.node())) states_[x.node()].depends_on_xs = true;
    }
    for (const Node* node : path) {
      if (std::ranges::any_of(node->inputs, [&](Value input) { return Wants(input); })) {
        states_[*node].depends_on_xs = true;
      }
    }
  }

  bool Wants(Value x) { return IsFloat(x.dtype()) && states_.Covers(x.node()) && states_[x.node()].depends_on_xs; }

  // Empty while it is zero.
  Value Total(Value x) { return Wants(x) ? states_[x.node()].total : Value(); }

  void Add(Value x, Value part) {
    assert(part.dtype() == x.dtype() && part.shape() == x.shape());
    Value& total = states_[x.node()].total;
    total = total ? total + part : part;
  }

  void PassToInputs(Value y) {
    if (&y.node().primitive == &kScan) return PassThroughScan(y);
    const Value dy = Total(y);
    if (!dy) return;
    if (IsScanResult(y.node())) return scan_results_[&y.input(0).node()].push_back({y, dy});
    for (size_t i = 0; i < y.node().inputs.size(); ++i) {
      if (!Wants(y.input(i))) continue;
      if (const Value part = y.node().primitive.gradient(y, dy, i)) Add(y.input(i), part);
    }
  }

 private:
  struct State {
    bool depends_on_xs = false;
    Value total;
  };

  // A scan comes before all of its results, so by now it has the gradients of them all.
  void PassThroughScan(Value scan) {
    const auto results = scan_results_.find(&scan.node());
    if (results == scan_results_.end() || !Wants(scan)) return;
    const std::vector<Value> parts = ScanGradients(scan, results->second, [&](Value input) { return Wants(input); });
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i] && Wants(scan.input(i))) Add(scan.input(i), parts[i]);
    }
  }

  NodeTable<State> states_;
  std::unordered_map<const Node*, std::vector<Seed>> scan_results_;
};

}  // namespace

std::vector<Value> Backpropagate(std::span<const Seed> seeds, std::span<const Value> xs) {
  if (xs.empty()) return {};
  std::vector<Value> ys;
  for (const Seed& seed : seeds) ys.push_back(seed.y);
  const int64_t first_id = std::ranges::min(xs, {}, [](Value x) { return x.node().id; }).node().id;
  const std::vector<const Node*> path =
      Ancestors(ys, xs.front().graph().resources().cancellation,
                [&](const Node&, const Node& input) { return input.id >= first_id && IsFloat(input.dtype); });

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
  std::vector<Value> gradients = Backpropagate(seeds, xs);
  for (size_t i = 0; i < xs.size(); ++i) {
    if (!gradients[i]) gradients[i] = FullLike(xs[i], 0);
  }
  return gradients;
}

}  // namespace tensord::core
