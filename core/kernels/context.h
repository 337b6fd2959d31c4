#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/cancellation.h"
#include "core/base/function_ref.h"
#include "core/base/memory_budget.h"
#include "core/base/thread_pool.h"
#include "core/kernels/kernel_set.h"

namespace tensord::core {

inline constexpr int64_t kCacheLine = 64;

// For positive `b`.
constexpr int64_t DivideRoundingUp(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }

// A vector unit does about this many multiplications in the time that an element-wise op takes for an element.
inline constexpr int64_t kMultiplicationsPerElement = 16;

// What a kernel computes with. Borrows everything for the length of one evaluation.
struct Context {
  // A task handles about this many elements: enough to outweigh waking a worker, few enough to cancel promptly.
  static constexpr int64_t kTaskCost = int64_t{1} << 16;

  MemoryBudget& memory;
  const Cancellation& cancellation;
  const KernelSet& kernels;
  ThreadPool::Turn& turn;

  // Calls body(begin, end) on ranges that cover [0, count), from several threads if there is enough work, and checks
  // for cancellation between them. `item_cost` is roughly the number of elements that one item touches. An item that
  // can run long calls cancellation.Check() itself. Calls do not nest.
  void ParallelFor(int64_t count, int64_t item_cost, FunctionRef<void(int64_t, int64_t)> body) const {
    int64_t grain = std::max<int64_t>(kTaskCost / std::max<int64_t>(item_cost, 1), 1);
    if (const int64_t tasks = DivideRoundingUp(count, grain); tasks > 1) {
      // Equal tasks, in a number that the threads can share equally.
      const int64_t threads = std::min<int64_t>(turn.threads(), tasks);
      grain = DivideRoundingUp(count, DivideRoundingUp(tasks, threads) * threads);
    }
    turn.ForEach(DivideRoundingUp(count, grain), [&](int64_t task) {
      const int64_t begin = task * grain;
      body(begin, begin + std::min(grain, count - begin));
    });
  }

  // Such ranges, in order and on this thread alone.
  void SerialFor(int64_t count, int64_t item_cost, FunctionRef<void(int64_t, int64_t)> body) const {
    const int64_t grain = std::max<int64_t>(kTaskCost / std::max<int64_t>(item_cost, 1), 1);
    for (int64_t begin = 0; begin < count; begin += grain) {
      turn.Checkpoint();
      body(begin, begin + std::min(grain, count - begin));
    }
  }
};

}  // namespace tensord::core
