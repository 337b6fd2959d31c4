#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/runtime/plan.h"

namespace tensord::core {

// A step is *steady* if it depends on weights and constants alone, and serves only steps that depend on more: the
// factors of a batch normalisation, say, or a cast of a kernel. Runs on the same weights can share its results.

// Fills in `plan.steady`, and each step's `is_steady`.
void MarkSteadySteps(Plan& plan);

// Those results, for one run. A plan holds no value, so they hang on the buffer of one of the weights. Like packed
// weights, they are kept from the second run on, which a training step never has. Borrows its arguments.
class SteadyResults {
 public:
  SteadyResults(const MemoryBudget& memory, const SteadyPart& part, std::span<const Tensor> inputs);

  // One for each of the part's slots, or none if the steady steps have to run.
  std::span<const Tensor> known() const { return known_ ? known_->results : std::span<const Tensor>(); }

  // Whether the run should give them to Keep.
  bool wanted() const { return wanted_; }
  void Keep(std::vector<Tensor> results) const;

 private:
  struct Memo {
    std::vector<uint64_t> serials;  // Of the weights' buffers.
    std::vector<Tensor> results;
  };

  const SteadyPart& part_;
  std::span<const Tensor> inputs_;
  std::vector<uint64_t> serials_;
  std::shared_ptr<const Memo> known_;
  bool wanted_ = false;
};

}  // namespace tensord::core
