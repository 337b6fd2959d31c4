#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/base/allowance.h"
#include "core/base/clock.h"
#include "core/base/resources.h"
#include "core/base/thread_pool.h"
#include "core/ops/argument.h"
#include "core/runtime/plan_cache.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

class OutlineCache;
struct Bindings;
struct Explanation;
struct KernelSet;

struct EngineOptions {
  int threads = 1;
  std::string kernels = "auto";  // Or one of RunnableKernelBuilds().
  int64_t most_plans = 1024;
  GraphLimits limits;
  // Told, after each evaluation whatever its outcome, how long it waited for memory or a core, and how long it had one.
  std::function<void(Duration queued, Duration computed)> on_evaluated;
};

// Evaluates symbolic tensors: compiles each graph once, and runs the plan on the shared threads. Any thread may use it.
class Engine {
 public:
  // Borrows `memory`. Throws Error(kInvalidArgument) if this CPU cannot run the kernels asked for.
  Engine(MemoryBudget& memory, EngineOptions options);

  // The plan is cached on behalf of `user`; see PlanCache::Forget.
  std::vector<AnyTensor> Evaluate(std::span<const Symbol> outputs, const Bindings& bindings, const Resources& resources,
                                  uint64_t user = 0, OutlineCache* outlines = nullptr);

  Explanation Explain(std::span<const Symbol> outputs, const Bindings& bindings, const Resources& resources);

  MemoryBudget& memory() const { return memory_; }
  const GraphLimits& limits() const { return options_.limits; }
  ThreadPool& pool() { return pool_; }
  PlanCache& plans() { return plans_; }
  const PlanCache& plans() const { return plans_; }
  // How many evaluations are queued for a core.
  int waiting() const { return pool_.waiting(); }
  // "avx512 kernels, 2 threads".
  std::string Description() const;

 private:
  MemoryBudget& memory_;
  EngineOptions options_;
  const KernelSet& kernels_;
  PlanCache plans_;
  ThreadPool pool_;
};

}  // namespace tensord::core
