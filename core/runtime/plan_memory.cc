#include "core/runtime/plan_memory.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "core/runtime/step_order.h"
#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

// How many of its first inputs a step's body may overwrite.
size_t LendableInputs(const Step& step) {
  if (std::holds_alternative<Step::Branch>(step.work)) return step.inputs.size();
  const auto* scan = std::get_if<Step::Scan>(&step.work);
  return scan != nullptr && scan->lanes == 1 ? scan->states : 0;
}

// In doubles, which are exact for whatever a machine can hold and do not overflow for the rest.
double FootprintOf(const Step::Result& result) {
  return static_cast<double>(ElementCount(result.sizes)) * static_cast<double>(SizeOf(result.dtype)) +
         static_cast<double>(Buffer::Footprint(0));
}

// The most that a run's own tensors take at once, given those of its first inputs that take `given` bytes.
double PeakBytes(const Plan& plan, std::span<const double> given) {
  std::vector<double> bytes_in(plan.slot_count);
  double live = 0;
  for (const auto& [slot, position] : plan.inputs) {
    if (position < std::ssize(given)) live += bytes_in[slot] = given[position];
  }
  double peak = live;
  for (const Step& step : plan.steps) {
    if (step.donor) live -= std::exchange(bytes_in[*step.donor], 0);
    std::vector<double> handed(LendableInputs(step));
    for (size_t i = 0; i < handed.size(); ++i) {
      if (HandsOver(step, i)) live -= handed[i] = std::exchange(bytes_in[step.inputs[i]], 0);
    }
    if (const auto* scan = std::get_if<Step::Scan>(&step.work);
        scan != nullptr && scan->steps > 0 && !scan->is_conditional) {
      double in_loop = PeakBytes(*scan->body, handed);
      for (size_t i = 0; i < step.results.size(); ++i) {
        if (IsWrittenInParts(*scan, i)) in_loop += FootprintOf(step.results[i]);
      }
      peak = std::max(peak, live + in_loop);
    } else if (const auto* branch = std::get_if<Step::Branch>(&step.work)) {
      double least = std::numeric_limits<double>::infinity();
      for (const auto& alternative : branch->alternatives) least = std::min(least, PeakBytes(*alternative, handed));
      peak = std::max(peak, live + least);
    }
    for (const Step::Result& result : step.results) live += bytes_in[result.slot] = FootprintOf(result);
    peak = std::max(peak, live);
    for (const int slot : step.last_reads) live -= std::exchange(bytes_in[slot], 0);
  }
  return peak;
}

}  // namespace

bool HandsOver(const Step& step, size_t input) {
  const int slot = step.inputs[input];
  return input < LendableInputs(step) && std::ranges::count(step.inputs, slot) == 1 &&
         std::ranges::count(step.last_reads, slot) == 1;
}

void PlanMemory(Plan& plan) {
  PutUpdatesLast(plan);

  // Going backwards, the first step to read a slot is its last reader. Constants and outputs have none.
  std::vector<bool> awaits_last_reader(plan.slot_count, true);
  for (const auto& [slot, constant] : plan.constants) awaits_last_reader[slot] = false;
  for (const Plan::Output& output : plan.outputs) awaits_last_reader[output.slot] = false;
  // The best donor is a result, which is always own. Of a body's inputs, the first are the likeliest to be.
  std::vector<int64_t> donor_rank(plan.slot_count, -1);
  for (const auto& [slot, position] : plan.inputs) donor_rank[slot] = position;

  for (Step& step : std::views::reverse(plan.steps)) {
    for (const Step::Result& result : step.results) {
      if (awaits_last_reader[result.slot]) step.last_reads.push_back(result.slot);
    }
    for (const int slot : step.overwritable) {
      if (awaits_last_reader[slot] && (!step.donor || donor_rank[slot] < donor_rank[*step.donor])) step.donor = slot;
    }
    for (const int slot : step.inputs) {
      if (awaits_last_reader[slot]) step.last_reads.push_back(slot);
      awaits_last_reader[slot] = false;
    }
  }
  const double peak = PeakBytes(plan, {});
  plan.peak_bytes = peak < static_cast<double>(INT64_MAX) ? static_cast<int64_t>(peak) : INT64_MAX;
}

}  // namespace tensord::core
