#include "core/runtime/plan_memory.h"

#include <algorithm>
#include <ranges>

namespace tensord::core {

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
}

}  // namespace tensord::core
