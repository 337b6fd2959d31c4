#include "core/runtime/steady_steps.h"

#include <algorithm>
#include <ranges>

#include "core/ops/source.h"
#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

// For each slot, whether it depends on an input that is not long-lived.
std::vector<bool> VaryingSlots(const Plan& plan) {
  std::vector<bool> varies(plan.slot_count);
  for (const auto& [slot, position] : plan.inputs) varies[slot] = true;
  for (const int slot : plan.long_lived_slots) varies[slot] = false;
  for (const Step& step : plan.steps) {
    const bool any = std::ranges::any_of(step.inputs, [&](int slot) -> bool { return varies[slot]; });
    for (const Step::Result& result : step.results) varies[result.slot] = any;
  }
  return varies;
}

Recipe RecipeOf(const SteadyPart& part) { return {Recipe::Kind::kSteadyResults, {static_cast<int64_t>(part.serial)}}; }

}  // namespace

void MarkSteadySteps(Plan& plan) {
  const std::vector<bool> varies = VaryingSlots(plan);
  std::vector<bool> must_be_new(plan.slot_count);
  std::vector<bool> read_by_varying(plan.slot_count);
  std::vector<bool> read_by_unvarying(plan.slot_count);
  for (const Plan::Output& output : plan.outputs) must_be_new[output.slot] = true;

  std::vector<bool> is_kept(plan.slot_count);
  double bytes = 0;
  for (Step& step : std::views::reverse(plan.steps)) {
    const bool step_varies = std::ranges::any_of(step.inputs, [&](int slot) -> bool { return varies[slot]; });
    step.is_steady = !step_varies && std::ranges::none_of(step.results, [&](const Step::Result& result) -> bool {
      return must_be_new[result.slot];
    });
    for (const int slot : step.inputs) {
      (step_varies ? read_by_varying : read_by_unvarying)[slot] = true;
      if (!step_varies && !step.is_steady) must_be_new[slot] = true;
    }
    // Keeping what is updated in place would only trade making it for copying it.
    if (step_varies && std::holds_alternative<Step::Kernel>(step.work) && step.donor) must_be_new[*step.donor] = true;
    for (const auto& [slot, dtype, sizes] : std::views::reverse(step.results)) {
      if (!step.is_steady || !read_by_varying[slot]) continue;
      is_kept[slot] = true;
      plan.steady.slots.push_back(slot);
      bytes += static_cast<double>(ElementCount(sizes)) * static_cast<double>(SizeOf(dtype));
    }
  }
  if (plan.steady.slots.empty()) return;

  std::ranges::reverse(plan.steady.slots);
  plan.steady.serial = NextSerial();
  plan.steady.bytes = static_cast<int64_t>(std::min(bytes, 0x1p62));
  for (const auto& [slot, position] : plan.inputs) {
    if (read_by_unvarying[slot]) plan.steady.inputs.push_back(position);
  }
  for (Step& step : plan.steps) {
    auto* product = std::get_if<Step::Product>(&step.work);
    if (product != nullptr && is_kept[step.inputs[product->b_input]]) product->b_long_lived = true;
    // A revision keeps its original alive, and so must not hang on it.
    auto* kernel = std::get_if<Step::Kernel>(&step.work);
    if (kernel != nullptr && step.is_steady) kernel->changes = nullptr;
  }
}

SteadyResults::SteadyResults(const MemoryBudget& memory, const SteadyPart& part, std::span<const Tensor> inputs)
    : part_(part), inputs_(inputs) {
  if (part.inputs.empty()) return;
  serials_.reserve(part.inputs.size());
  for (const int64_t position : part.inputs) serials_.push_back(inputs[position].buffer().serial());

  const Buffer& anchor = inputs[part.inputs.front()].buffer();
  std::shared_ptr<const Memo> memo = anchor.FindDerived<Memo>(RecipeOf(part)).value_or(nullptr);
  if (!memo || memo->serials != serials_) {
    Keep({});
  } else if (memo->results.empty()) {
    wanted_ = memory.CanSpare(part.bytes);
  } else {
    known_ = std::move(memo);
  }
}

void SteadyResults::Keep(std::vector<Tensor> results) const {
  inputs_[part_.inputs.front()].buffer().KeepDerived(RecipeOf(part_),
                                                     std::make_shared<const Memo>(Memo{serials_, std::move(results)}));
}

}  // namespace tensord::core
