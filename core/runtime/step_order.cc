#include "core/runtime/step_order.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>
#include <variant>
#include <vector>

namespace tensord::core {
namespace {

bool UpdatesInPlace(const Step& step) {
  return std::holds_alternative<Step::Kernel>(step.work) && !step.overwritable.empty();
}

// Takes the earliest step whose inputs are there, but holds an update back while there is another to take.
class StepOrder {
 public:
  explicit StepOrder(Plan& plan) : steps_(plan.steps), readers_(plan.slot_count), missing_(steps_.size()) {
    std::vector<bool> is_result(plan.slot_count);
    for (size_t i = 0; i < steps_.size(); ++i) {
      for (const int slot : steps_[i].inputs) {
        if (readers_[slot].insert(i).second && is_result[slot]) ++missing_[i];
      }
      for (const Step::Result& result : steps_[i].results) is_result[result.slot] = true;
      if (missing_[i] == 0) ready_.insert(i);
    }
  }

  std::vector<Step> Sorted() && {
    std::vector<Step> sorted;
    while (!ready_.empty() || !held_back_.empty()) {
      const bool must_copy = ready_.empty();
      std::set<size_t>& candidates = must_copy ? held_back_ : ready_;
      const size_t next = candidates.extract(candidates.begin()).value();
      if (!must_copy && HasOtherReaders(steps_[next])) {
        held_back_.insert(next);
      } else {
        NoteTaken(next);
        sorted.push_back(std::move(steps_[next]));
      }
    }
    return sorted;
  }

 private:
  bool HasOtherReaders(const Step& step) const {
    return UpdatesInPlace(step) && readers_[step.overwritable.front()].size() > 1;
  }

  void NoteTaken(size_t taken) {
    for (const int slot : steps_[taken].inputs) {
      std::set<size_t>& left = readers_[slot];
      left.erase(taken);
      if (left.size() == 1 && held_back_.erase(*left.begin()) > 0) ready_.insert(*left.begin());
    }
    for (const Step::Result& result : steps_[taken].results) {
      for (const size_t reader : readers_[result.slot]) {
        if (--missing_[reader] == 0) ready_.insert(reader);
      }
    }
  }

  std::vector<Step>& steps_;
  std::vector<std::set<size_t>> readers_;  // For each slot: those not yet taken.
  std::vector<int> missing_;               // For each step: how many of its inputs are yet to be computed.
  std::set<size_t> ready_;
  std::set<size_t> held_back_;
};

}  // namespace

void SortSteps(Plan& plan, std::span<const int> turns) {
  if (std::ranges::is_sorted(turns)) return;
  std::vector<int> earliest(plan.slot_count, std::numeric_limits<int>::max());  // The turn of its first reader.
  std::vector<std::pair<int, size_t>> order;
  for (size_t i = plan.steps.size(); i-- > 0;) {
    int turn = turns[i];
    for (const Step::Result& result : plan.steps[i].results) turn = std::min(turn, earliest[result.slot]);
    for (const int slot : plan.steps[i].inputs) earliest[slot] = std::min(earliest[slot], turn);
    order.emplace_back(turn, i);
  }
  std::ranges::sort(order);
  std::vector<Step> sorted;
  sorted.reserve(order.size());
  for (const auto& [turn, i] : order) sorted.push_back(std::move(plan.steps[i]));
  plan.steps = std::move(sorted);
}

void PutUpdatesLast(Plan& plan) {
  if (std::ranges::any_of(plan.steps, UpdatesInPlace)) plan.steps = StepOrder(plan).Sorted();
}

}  // namespace tensord::core
