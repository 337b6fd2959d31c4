#include "core/graph/scan_gradients.h"

#include <utility>

#include "core/graph/ancestors.h"
#include "core/graph/arithmetic.h"
#include "core/graph/gradients.h"
#include "core/graph/matmul.h"
#include "core/graph/primitive.h"
#include "core/graph/scan.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

// (steps, rows, columns) as one tall matrix.
Value Tall(Value matrices) { return Reshape(matrices, {matrices.size(0) * matrices.size(1), matrices.size(2)}); }

// Its states are the gradients for the forward states, and its body is the gradient of the forward body.
class BackwardScan {
 public:
  BackwardScan(const Node& scan, std::span<const Value> dys)
      : scan_(scan),
        forward_(LoopOf(scan)),
        backward_{.steps = forward_.steps,
                  .reversed = !forward_.reversed,
                  .sequences = forward_.sequences,
                  .invariants = forward_.invariants} {
    AddSeeds(dys);
    RecallForwardValues();
  }

  std::vector<Value> Gradients(FunctionRef<bool(Value)> wanted) && {
    std::vector<Value> leaves;
    for (const Loop::Binding& state : forward_.states) leaves.push_back(state.inner);
    for (const auto* bindings : {&forward_.sequences, &forward_.invariants}) {
      for (const auto& [outer, inner] : *bindings) {
        if (wanted(outer)) leaves.push_back(inner);
      }
    }
    const std::vector<Value> parts = Backpropagate(seeds_, leaves);

    std::vector<Route> routes;
    for (size_t i = 0; i < leaves.size(); ++i) routes.push_back(RouteOut(leaves[i], parts[i]));
    const LoopResults results = Scan(backward_);
    std::vector<Value> gradients(scan_.inputs.size());
    for (size_t i = 0; i < leaves.size(); ++i) gradients[PositionOf(leaves[i])] = Total(routes[i], results);
    return gradients;
  }

 private:
  // Where among the backward results an input's gradient is.
  struct Route {
    enum class Kind : uint8_t { kZero, kState, kCollected, kFactors };
    Kind kind;
    size_t index = 0;
  };

  static size_t PositionOf(Value leaf) { return leaf.attributes()[0]; }

  void AddSeeds(std::span<const Value> dys) {
    const std::span last = dys.first(forward_.states.size());
    for (size_t i = last.size(); i < dys.size(); ++i) {
      if (dys[i]) seeds_.push_back({forward_.collected[i - last.size()], backward_.AddSequence(dys[i])});
    }
    const std::vector<bool> matters = StatesThatMatter(forward_, dys);
    for (size_t i = 0; i < last.size(); ++i) {
      const Value next = forward_.next_states[i];
      const Value dy = backward_.AddState(last[i] ? last[i] : FullLike(next, 0));
      if (matters[i]) seeds_.push_back({next, dy});
    }
  }

  // The forward scan keeps its states and its products for us. The rest is cheap to compute again from those.
  void RecallForwardValues() {
    const auto recall = [&](Value inner) { backward_.sequences.push_back({History(scan_, inner), inner}); };
    for (const Loop::Binding& state : forward_.states) recall(state.inner);
    std::vector<Value> computed;
    for (const Seed& seed : seeds_) computed.push_back(seed.y);
    const auto always = [](const Node&, const Node&) { return true; };
    for (const Node* node : Ancestors(computed, scan_.graph.resources().cancellation, always)) {
      if (node->primitive.kind == Primitive::Kind::kProduct) recall(Value(*node));
    }
  }

  // Makes the backward loop hand out `part`, one step's gradient for `leaf`. The states come first, in order.
  Route RouteOut(Value leaf, Value part) {
    using enum Route::Kind;
    std::vector<Value>& next_states = backward_.next_states;
    std::vector<Value>& collected = backward_.collected;
    if (PositionOf(leaf) < forward_.states.size()) {
      next_states.push_back(part ? part : FullLike(leaf, 0));
      return {kState, next_states.size() - 1};
    }
    if (!part) return {kZero};
    if (PositionOf(leaf) < forward_.states.size() + forward_.sequences.size()) {
      collected.push_back(part);
      return {kCollected, collected.size() - 1};
    }
    // A sum of thin products, as for recurrent weights, is much faster as one deep product after the loop.
    if (part.node().primitive.kind == Primitive::Kind::kProduct && part.rank() == 2) {
      collected.insert(collected.end(), {MatrixTranspose(part.input(0)), part.input(1)});
      return {kFactors, collected.size() - 2};
    }
    next_states.push_back(backward_.AddState(FullLike(leaf, 0)) + part);
    return {kState, next_states.size() - 1};
  }

  static Value Total(const Route& route, const LoopResults& results) {
    switch (route.kind) {
      case Route::Kind::kState:
        return results.final_states[route.index];
      case Route::Kind::kCollected:
        return results.collected[route.index];
      case Route::Kind::kFactors:
        return MatMul(MatrixTranspose(Tall(results.collected[route.index])), Tall(results.collected[route.index + 1]));
      case Route::Kind::kZero:
        break;
    }
    return {};
  }

  const Node& scan_;
  Loop forward_;
  Loop backward_;
  std::vector<Seed> seeds_;
};

}  // namespace

std::vector<bool> StatesThatMatter(const Loop& loop, std::span<const Value> dys) {
  std::vector<bool> matters(loop.states.size());
  std::vector<Value> pending;
  for (size_t i = 0; i < dys.size(); ++i) {
    if (!dys[i]) continue;
    if (i < matters.size()) matters[i] = true;
    pending.push_back(i < matters.size() ? loop.next_states[i] : loop.collected[i - matters.size()]);
  }
  const Cancellation& cancellation = loop.next_states.front().graph().resources().cancellation;
  const auto carries = [](const Node&, const Node& input) { return CarriesGradients(input); };
  while (!pending.empty()) {
    for (const Node* node : Ancestors(std::exchange(pending, {}), cancellation, carries)) {
      if (node->primitive.kind != Primitive::Kind::kInput) continue;
      const auto state = static_cast<size_t>(node->attributes[0]);
      if (state >= matters.size() || matters[state]) continue;
      matters[state] = true;
      pending.push_back(loop.next_states[state]);
    }
  }
  return matters;
}

std::vector<Value> ScanGradients(const Node& scan, std::span<const Value> dys, FunctionRef<bool(Value input)> wanted) {
  return BackwardScan(scan, dys).Gradients(wanted);
}

}  // namespace tensord::core
