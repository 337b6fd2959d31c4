#include "core/runtime/plan_memory.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

// In doubles, which are exact for whatever a machine can hold and do not overflow for the rest.
double FootprintOf(const Step::Result& result) {
  return static_cast<double>(ElementCount(result.sizes)) * static_cast<double>(SizeOf(result.dtype)) +
         static_cast<double>(Buffer::Footprint(0));
}

int64_t PeakBytes(const Plan& plan) {
  std::vector<double> bytes_in(plan.slot_count);
  double live = 0;
  double peak = 0;
  for (const Step& step : plan.steps) {
    if (step.donor) live -= std::exchange(bytes_in[*step.donor], 0);
    for (const Step::Result& result : step.results) live += bytes_in[result.slot] = FootprintOf(result);
    const auto* scan = std::get_if<Step::Scan>(&step.work);
    peak =
        std::max(peak, live + (scan != nullptr && scan->steps > 0 ? static_cast<double>(scan->body->peak_bytes) : 0));
    for (const int slot : step.last_reads) live -= std::exchange(bytes_in[slot], 0);
  }
  return peak < static_cast<double>(INT64_MAX) ? static_cast<int64_t>(peak) : INT64_MAX;
}

}  // namespace

void PlanMemory(Plan& plan) {
  // Going backwards, the first step to read a slot is its last reader. Inputs, constants and outputs have none.
  std::vector<bool> awaits_last_reader(plan.slot_count);
  for (const Step& step : plan.steps) {
    for (const Step::Result& result : step.results) awaits_last_reader[result.slot] = true;
  }
  for (const Plan::Output& output : plan.outputs) awaits_last_reader[output.slot] = false;

  for (Step& step : std::views::reverse(plan.steps)) {
    for (const Step::Result& result : step.results) {
      if (awaits_last_reader[result.slot]) step.last_reads.push_back(result.slot);
    }
    const auto donor =
        std::ranges::find_if(step.overwritable, [&](int slot) -> bool { return awaits_last_reader[slot]; });
    if (donor != step.overwritable.end()) step.donor = *donor;
    for (const int slot : step.inputs) {
      if (awaits_last_reader[slot]) step.last_reads.push_back(slot);
      awaits_last_reader[slot] = false;
    }
  }
  plan.peak_bytes = PeakBytes(plan);
}

}  // namespace tensord::core
