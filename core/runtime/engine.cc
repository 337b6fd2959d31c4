#include "core/runtime/engine.h"

#include <absl/cleanup/cleanup.h>

#include <memory>
#include <optional>
#include <utility>

#include "core/base/borrower.h"
#include "core/kernels/context.h"
#include "core/runtime/compiled_trace.h"
#include "core/runtime/executor.h"
#include "core/runtime/explain.h"
#include "core/runtime/trace.h"

namespace tensord::core {
namespace {

constexpr int64_t kPlanShareOfMemory = 16;

// One evaluation's turns on the pool. It reports their times when it ends.
class TimedTurns {
 public:
  TimedTurns(ThreadPool& pool, const KernelSet& kernels, const Resources& resources, const EngineOptions& options)
      : pool_(pool), kernels_(kernels), resources_(resources), options_(options) {}
  TimedTurns(const TimedTurns&) = delete;
  TimedTurns& operator=(const TimedTurns&) = delete;
  ~TimedTurns() {
    if (options_.on_evaluated) options_.on_evaluated(Now() - start_ - computed_, computed_);
  }

  // Waits until `bytes` fit, and then for a core. `work` may be run again if it needs more.
  void Take(int64_t bytes, FunctionRef<void(const Context&)> work) {
    Borrower::WithRoom(resources_.memory, bytes, [&] {
      const TimePoint start = Now();
      ThreadPool::Turn turn(pool_, resources_.cancellation, resources_.share);
      const absl::Cleanup count = [&] { computed_ += Now() - start - turn.queued(); };
      work({resources_.memory, resources_.cancellation, kernels_, turn});
    });
  }

 private:
  ThreadPool& pool_;
  const KernelSet& kernels_;
  const Resources& resources_;
  const EngineOptions& options_;
  TimePoint start_ = Now();
  Duration computed_{};
};

}  // namespace

Engine::Engine(MemoryBudget& memory, EngineOptions options)
    : memory_(memory),
      options_(std::move(options)),
      kernels_(PickKernels(options_.kernels)),
      plans_(options_.most_plans, memory.limit() / kPlanShareOfMemory),
      pool_(options_.threads) {}

std::vector<AnyTensor> Engine::Evaluate(std::span<const Symbol> outputs, const Bindings& bindings,
                                        const Resources& resources, uint64_t user, OutlineCache* outlines) {
  const Trace trace(outputs, bindings, resources, outlines);
  TimedTurns turns(pool_, kernels_, resources, options_);

  std::shared_ptr<const CompiledTrace> compiled = plans_.Find(trace.key(), user);
  if (compiled && !compiled->assumptions.empty()) {
    turns.Take(0, [&](const Context& context) {
      if (!compiled->Serves(context, trace)) compiled = nullptr;
    });
  }
  if (!compiled) {
    turns.Take(0, [&](const Context& context) { compiled = std::make_shared<const CompiledTrace>(context, trace); });
    if (compiled->reusable) {
      plans_.Insert(trace.key(), compiled, compiled->bytes(), user,
                    {resources.share, resources.memory.TightestLimit() / kPlanShareOfMemory, &resources.memory});
    }
  }
  std::vector<Tensor> results;
  turns.Take(compiled->plan.peak_bytes,
             [&](const Context& context) { results = Execute(context, compiled->plan, trace.inputs()); });
  return compiled->Outputs(std::move(results));
}

Explanation Engine::Explain(std::span<const Symbol> outputs, const Bindings& bindings, const Resources& resources) {
  const Trace trace(outputs, bindings, resources);
  Explanation explanation;
  TimedTurns(pool_, kernels_, resources, options_).Take(0, [&](const Context& context) {
    explanation = core::Explain(context, trace);
  });
  return explanation;
}

std::string Engine::Description() const {
  return fmt::format("{} kernels, {} {}", kernels_.name, pool_.threads(), pool_.threads() == 1 ? "thread" : "threads");
}

}  // namespace tensord::core
