#include "core/runtime/engine.h"

#include <memory>
#include <optional>
#include <utility>

#include "core/kernels/context.h"
#include "core/runtime/compiled_trace.h"
#include "core/runtime/executor.h"
#include "core/runtime/explain.h"
#include "core/runtime/trace.h"

namespace tensord::core {
namespace {

constexpr int64_t kPlanShareOfMemory = 16;

// A turn on the pool that reports its times when it ends.
class TimedTurn {
 public:
  TimedTurn(ThreadPool& pool, const Resources& resources, const EngineOptions& options)
      : options_(options), turn_(pool, resources.cancellation, resources.share) {}
  TimedTurn(const TimedTurn&) = delete;
  TimedTurn& operator=(const TimedTurn&) = delete;
  ~TimedTurn() {
    if (options_.on_evaluated) options_.on_evaluated(turn_.queued(), Now() - start_ - turn_.queued());
  }

  ThreadPool::Turn& get() { return turn_; }

 private:
  const EngineOptions& options_;
  TimePoint start_ = Now();
  ThreadPool::Turn turn_;
};

}  // namespace

Engine::Engine(MemoryBudget& memory, EngineOptions options)
    : memory_(memory),
      options_(std::move(options)),
      kernels_(PickKernels(options_.kernels)),
      plans_(options_.most_plans, memory.limit() / kPlanShareOfMemory),
      pool_(options_.threads) {}

std::vector<AnyTensor> Engine::Evaluate(std::span<const Symbol> outputs, const Bindings& bindings,
                                        const Resources& resources, uint64_t user) {
  const Trace trace(outputs, bindings, resources);
  TimedTurn turn(pool_, resources, options_);
  const Context context{resources.memory, resources.cancellation, kernels_, turn.get()};

  std::shared_ptr<const CompiledTrace> compiled = plans_.Find(trace.key(), user);
  if (!compiled) {
    compiled = std::make_shared<const CompiledTrace>(context, trace);
    if (compiled->reusable) {
      plans_.Insert(trace.key(), compiled, compiled->bytes(), user,
                    {resources.share, resources.memory.TightestLimit() / kPlanShareOfMemory, &resources.memory});
    }
  }
  return compiled->Outputs(Execute(context, compiled->plan, trace.inputs()));
}

Explanation Engine::Explain(std::span<const Symbol> outputs, const Bindings& bindings, const Resources& resources) {
  const Trace trace(outputs, bindings, resources);
  TimedTurn turn(pool_, resources, options_);
  return core::Explain({resources.memory, resources.cancellation, kernels_, turn.get()}, trace);
}

std::string Engine::Description() const {
  return fmt::format("{} kernels, {} {}", kernels_.name, pool_.threads(), pool_.threads() == 1 ? "thread" : "threads");
}

}  // namespace tensord::core
