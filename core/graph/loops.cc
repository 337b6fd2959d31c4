#include "core/graph/loops.h"

#include <cstdint>

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/body.h"
#include "core/graph/gradients.h"
#include "core/graph/indexing.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/scan.h"
#include "core/graph/scan_gradients.h"
#include "core/graph/split_states.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

// The states that come before the caller's. Only a counted loop has the last.
enum OwnState : uint8_t { kProceeds, kStep, kCount, kOwnStates };

// Enough checkpoints for a loop of 2^32 - 2 steps.
constexpr int64_t kCheckpoints = 32;
// Beyond this, those of a loop's states cost more than compiling for its count.
constexpr int64_t kLargestCheckpoint = int64_t{128} << 10;

Value StepNumber(Graph& graph, int64_t number) { return graph.Constant(Scalar(number), DType::kInt64); }

std::vector<Value> AllBut(size_t skipped, std::span<const Value> values) { return Joined({}, values.subspan(skipped)); }

Value OnesAmongBits(Value number) {
  const Value bits = Apply(ScalarOp::kRightShift, {number, Iota(number.graph(), kCheckpoints)}) % 2;
  return Reshape(Reduce(ScalarOp::kAdd, bits, {0}), {});
}

// A counted loop's body as a function, and the ways to differentiate the loop.
class CountedLoopGradient {
 public:
  CountedLoopGradient(const Node& node, std::span<const Value> dys)
      : graph_(node.graph),
        next_states_(AllBut(kOwnStates, LoopOf(node).next_states)),
        own_(std::span(node.inputs).first(kOwnStates)),
        operands_(std::span(node.inputs).subspan(kOwnStates)),
        dys_(dys.subspan(kOwnStates)),
        matters_(StatesThatMatter(LoopOf(node), dys)) {}

  // For the operands, which are the caller's states and then the invariants.
  std::vector<Value> Gradients(FunctionRef<bool(Value)> wanted) const {
    double bytes = 0;
    for (const Value state : next_states_) {
      bytes += static_cast<double>(state.count().value()) * static_cast<double>(SizeOf(state.dtype()));
    }
    if (count().node().value || (bytes > kLargestCheckpoint && count().node().origin != Origin::kBody)) {
      return ForThisCount(wanted);
    }
    return ForAnyCount(wanted);
  }

 private:
  Value count() const { return own_[kCount]; }
  size_t states() const { return next_states_.size(); }

  std::vector<Value> Advance(Value step, std::span<const Value> operands) const {
    std::vector<Value> leaves = Joined(own_, operands);
    leaves[kStep] = step;
    return Inline(next_states_, leaves);
  }

  // The same loop as a scan, which keeps the states of all its steps.
  std::vector<Value> ForThisCount(FunctionRef<bool(Value)> wanted) const {
    graph_.Resolve(count());
    const std::vector<Value> operands = MapValues(operands_, &Identity);
    const std::vector<Value> ys =
        CountedLoop(count(), std::span(operands).first(states()), [&](Value step, std::span<const Value> current) {
          return Advance(step, Joined(current, AllBut(states(), operands)));
        });
    return BackpropagateTo(SeedsOf(ys, dys_), operands, [&](size_t i) { return wanted(operands_[i]); });
  }

  // A loop the other way, whose states are the checkpoints and then the gradients that it adds up.
  std::vector<Value> ForAnyCount(FunctionRef<bool(Value)> wanted) const {
    const auto is_summed = [&](size_t i) { return i < states() ? matters_[kOwnStates + i] : wanted(operands_[i]); };
    std::vector<Value> initial = MapValues(operands_.first(states()), [](Value state) {
      return BroadcastTo(state, Splice(state.shape(), 0, 0, {kCheckpoints}));
    });
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (is_summed(i)) initial.push_back(i < states() && dys_[i] ? dys_[i] : FullLike(operands_[i], 0));
    }
    const auto sums_in = [&](std::span<const Value> all) {
      std::vector<Value> sums(operands_.size());
      for (size_t i = 0, next = states(); i < sums.size(); ++i) {
        if (is_summed(i)) sums[i] = all[next++];
      }
      return sums;
    };

    return sums_in(CountedLoop(count(), initial, [&](Value undone, std::span<const Value> current) {
      const Value step = count() - 1 - undone;
      // The checkpoints lead up to the step after this one, if there was one.
      const Value kept = Where(undone > 0, Apply(ScalarOp::kBitwiseAnd, {step, step + 1}), 0);
      std::vector<Value> next = Replay(kept, step, current.first(states()));
      const std::vector<Value> operands = MapValues(Recall(step, next), &Identity);
      const std::vector<Value> sums = sums_in(current);
      const std::vector<Value> parts = BackpropagateTo(SeedsOf(Advance(step, operands), sums), operands, is_summed);
      for (size_t i = 0; i < sums.size(); ++i) {
        if (!sums[i]) continue;
        const Value part = parts[i] ? parts[i] : FullLike(sums[i], 0);
        next.push_back(i < states() ? part : sums[i] + part);
      }
      return next;
    }));
  }

  // The states before a step are kept at the place that is the count of ones in its number. So the checkpoints hold
  // those for each number that results from clearing its lowest ones, and going back n steps replays n log2(n) / 2.
  std::vector<Value> Replay(Value from, Value to, std::span<const Value> checkpoints) const {
    return CountedLoop(to - from, checkpoints, [&](Value done, std::span<const Value> current) {
      const Value step = from + done;
      const Value place = OnesAmongBits(step + 1);
      std::vector<Value> next = Advance(step, Recall(step, current));
      for (size_t i = 0; i < next.size(); ++i) next[i] = Scatter(current[i], place, next[i], 0, std::nullopt);
      return next;
    });
  }

  // The operands of that step.
  std::vector<Value> Recall(Value step, std::span<const Value> checkpoints) const {
    const Value place = OnesAmongBits(step);
    return Joined(MapValues(checkpoints, [&](Value kept) { return Gather(kept, place, 0); }),
                  operands_.subspan(states()));
  }

  Graph& graph_;
  std::vector<Value> next_states_;
  std::span<const Value> own_;
  std::span<const Value> operands_;
  std::span<const Value> dys_;
  std::vector<bool> matters_;
};

constexpr Primitive kWhileLoop{
    .name = "while",
    .kind = Primitive::Kind::kLoop,
    .gradients = [](const Node&, std::span<const Value>, FunctionRef<bool(Value)>) -> std::vector<Value> {
      throw InvalidArgument("while_loop has no gradient; use fori_loop or scan, or wrap it in stop_gradient");
    },
};

constexpr Primitive kCountedLoop{
    .name = "repeat",
    .kind = Primitive::Kind::kLoop,
    .gradients =
        [](const Node& node, std::span<const Value> dys, FunctionRef<bool(Value)> wanted) {
          return Joined(std::vector<Value>(kOwnStates), CountedLoopGradient(node, dys).Gradients(wanted));
        },
};

}  // namespace

std::vector<Value> WhileLoop(std::span<const Value> initial,
                             FunctionRef<Value(Value step, std::span<const Value> states)> proceeds, LoopStep advance) {
  Graph& graph = initial.front().graph();
  const Value zero = StepNumber(graph, 0);
  const Value begins = proceeds(zero, initial);
  Loop loop{.steps = INT64_MAX, .first_id = graph.size(), .is_conditional = true};
  loop.AddState(begins);
  const Value step = loop.AddState(zero);
  const std::vector<Value> next = advance(step, loop.AddStates(initial));
  loop.next_states = Joined(std::vector{proceeds(step + 1, next), step + 1}, next);
  const SplitStates split(loop);
  return AllBut(kCount, split.Rejoin(ResultsOf(AddLoop(kWhileLoop, loop))));
}

std::vector<Value> CountedLoop(Value count, std::span<const Value> initial, LoopStep advance) {
  Graph& graph = count.graph();
  const bool is_fixed = count.node().value || count.node().origin == Origin::kConstants;
  const Dim steps = is_fixed ? graph.ResolveDim(count) : Dim::Unknown();
  if (steps == 0) return AllBut(0, initial);
  const Value zero = StepNumber(graph, 0);
  if (steps.known()) {
    Loop loop{.steps = steps, .first_id = graph.size()};
    const Value step = loop.AddState(zero);
    loop.next_states = Joined(std::vector{step + 1}, advance(step, loop.AddStates(initial)));
    const SplitStates split(loop);
    return AllBut(1, split.Rejoin(Scan(loop).final_states));
  }

  const Value begins = count > 0;
  Loop loop{.steps = INT64_MAX, .first_id = graph.size(), .is_conditional = true};
  const std::vector<Value> own = loop.AddStates(std::vector{begins, zero, count});
  const Value next_step = own[kStep] + 1;
  loop.next_states = Joined(std::vector{next_step < own[kCount], next_step, own[kCount]},
                            advance(own[kStep], loop.AddStates(initial)));
  const SplitStates split(loop);
  return AllBut(kOwnStates, split.Rejoin(ResultsOf(AddLoop(kCountedLoop, loop))));
}

}  // namespace tensord::core
