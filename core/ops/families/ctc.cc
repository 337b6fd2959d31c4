#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/graph/beam_search.h"
#include "core/graph/indexing.h"
#include "core/graph/reduce.h"
#include "core/graph/scan.h"
#include "core/graph/sorting.h"
#include "core/ops/families/activations.h"
#include "core/ops/families/gathering.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

// Connectionist temporal classification.
namespace tensord::core {
namespace {

// The logarithm of a probability of 0. It is finite, so that no difference of two is NaN.
constexpr double kLogNever = -1e30;
// As in Keras, a path may break the rules at this cost, so that a target too long for its output has a finite loss.
constexpr double kLogPenalty = -1e5;

Value ReadFrames(Value logits) {
  if (logits.rank() != 3 || logits.size(2) == 0) {
    throw InvalidArgument("the logits must be (batch, frames, classes) with at least one class, but have shape {}",
                          logits.shape());
  }
  return Cast(logits, logits.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32);
}

// As an int64 column, from 0 to the size of the second axis of `sequences`.
Value ReadSequenceLengths(std::string_view name, Value lengths, Value sequences) {
  if (Differ(lengths.count(), sequences.size(0))) {
    throw InvalidArgument("{} has shape {}, but needs a length for each of {} sequences", name, lengths.shape(),
                          sequences.size(0));
  }
  const Value column = Reshape(Cast(lengths, DType::kInt64), {sequences.size(0), 1});
  return Minimum(Maximum(column, 0), sequences.size(1).value_or(0));
}

// None is the last class.
int64_t ReadBlank(std::optional<int64_t> mask_index, Value frames) {
  const int64_t given = mask_index.value_or(-1);
  const Dim blank = given < 0 ? frames.size(2) + given : given;
  if (blank < 0 || blank >= frames.size(2)) {
    throw InvalidArgument("mask_index is {}, which is out of range for {} classes", given, frames.size(2));
  }
  return blank.value_or(0);
}

// Each row of a matrix moved `places` on, behind `fill`.
Value ShiftedRows(Value x, int64_t places, Scalar fill) {
  const Dim kept = Max(x.size(1) - places, 0);
  const Value margin = Full(x.graph(), {x.size(0), x.size(1) - kept}, fill, x.dtype());
  return Reshape(Concatenate(std::array{margin, SliceAxis(x, 1, {0, kept})}, 1), x.shape());
}

Value LogOfSum(Value a, Value b, const Operand& c) {
  const Value peak = StopGradient(Maximum(Maximum(a, b), c));
  return peak + Log(Exp(a - peak) + Exp(b - peak) + Exp(c - peak));
}

// The forward algorithm. Its states are the labels, with a blank before, between and after them.
Value CtcLoss(Value target, Value output, Value target_length, Value output_length, std::optional<int64_t> mask_index) {
  Graph& graph = output.graph();
  const Value frames = ReadFrames(output);
  if (target.rank() != 2 || Differ(target.size(0), frames.size(0))) {
    throw InvalidArgument("target has shape {}, but must be (batch, labels) for output of shape {}", target.shape(),
                          frames.shape());
  }
  const int64_t blank = ReadBlank(mask_index, frames);
  const Value labels = ReadSequenceLengths("target_length", target_length, target);
  const Value steps = ReadSequenceLengths("output_length", output_length, frames);

  const Shape shape{Merge(frames.size(0), target.size(0)), target.size(1) * 2 + 1};
  const Value state = IotaAlong(graph, shape, 1);
  const Value is_label = Equal(state % 2, 1) & (state < 2 * labels);
  const Value spaced = Embed(Cast(target, DType::kInt64), shape, {{0, shape[0]}, {1, target.size(1), 2}});
  const Value classes = Where(is_label, spaced, blank);
  const Value skip_penalty = Cast(Equal(classes, ShiftedRows(classes, 2, -1)), frames.dtype()) * kLogPenalty;
  const Value skip_cost = Where(is_label, skip_penalty, kLogNever);
  const Value emissions = Maximum(TakeAlongAxis(LogSoftmax(frames, {2}), InsertAxis(classes, 1), 2), kLogNever);

  Loop loop{.steps = frames.size(1)};
  const Value reached = loop.AddState(BroadcastTo(Cast(state > 0, frames.dtype()) * kLogPenalty, shape));
  const Value emitted = loop.AddSequence(MoveAxis(emissions, 1, 0));
  const Value is_live = loop.AddSequence(Reshape(Iota(graph, loop.steps), {loop.steps, 1, 1}) < steps);
  const Value arrived =
      LogOfSum(reached, ShiftedRows(reached, 1, kLogNever), ShiftedRows(reached, 2, kLogNever) + skip_cost);
  loop.next_states = {Reshape(Where(is_live, arrived + emitted, reached), shape)};
  const Value ends = Scan(loop).final_states.front();

  const auto at_last_blank = [&](Value x) { return TakeAlongAxis(x, 2 * labels, 1); };
  return -RemoveAxes(LogOfSum(at_last_blank(ends), at_last_blank(ShiftedRows(ends, 1, kLogNever)), kLogNever), {1});
}

std::vector<Value> DecodeGreedily(Value frames, Value steps, bool merge_repeated, int64_t blank) {
  const Value is_live = Iota(frames.graph(), frames.size(1)) < steps;
  const Value best = ArgMax(frames, 2, false);
  Value is_dropped = ~is_live | Equal(best, blank);
  if (merge_repeated) is_dropped = is_dropped | Equal(best, ShiftedRows(best, 1, -1));
  const Value path = TakeAlongAxis(Where(is_dropped, -1, best), ArgSort(is_dropped), 1);
  const Value peaks = RemoveAxes(Reduce(ScalarOp::kMaximum, frames, {2}), {2});
  return {InsertAxis(path, 0), -Sum(Where(is_live, peaks, 0), Ints{1}, true)};
}

std::vector<Value> CtcDecode(Value inputs, Value sequence_lengths, const Arg& strategy, int64_t beam_width,
                             int64_t top_paths, bool merge_repeated, std::optional<int64_t> mask_index) {
  const bool is_greedy = strategy.OneOf({"greedy", "beam_search"}) == "greedy";
  const Value frames = ReadFrames(inputs);
  const Value steps = ReadSequenceLengths("sequence_lengths", sequence_lengths, frames);
  const int64_t blank = ReadBlank(mask_index, frames);
  if (is_greedy) return DecodeGreedily(frames, steps, merge_repeated, blank);
  const auto [paths, scores] = BeamSearch(LogSoftmax(frames, {2}), Flatten(steps), beam_width, top_paths, blank);
  return {paths, scores};
}

}  // namespace

void DefineCtcOps(OpTable& table) {
  table.Family("Connectionist temporal classification");
  table.Define("ctc_loss(target, output, target_length, output_length, mask_index=0)",
               "Minus the log probability of each target, given logits of (batch, frames, classes).", CtcLoss);
  table.Define(
      "ctc_decode(inputs, sequence_lengths, strategy='greedy', beam_width=100, top_paths=1, "
      "merge_repeated=True, mask_index=0)",
      "The likeliest labels by 'greedy' or 'beam_search', as (paths, batch, frames) padded with -1, and scores.",
      CtcDecode);
}

}  // namespace tensord::core
