#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/base/function_ref.h"
#include "core/base/memory_budget.h"

namespace tensord::core {

struct CompiledTrace;

// Keeps the most recently used plans, up to a count and a share of the memory budget. Sessions that evaluate the same
// graph share its plan. Any thread may call any method.
class PlanCache {
 public:
  struct Stats {
    int64_t hits = 0;
    int64_t misses = 0;
    int64_t evictions = 0;
    int64_t size = 0;
  };

  // A plan stays charged to whoever compiled it, so all those of one payer may take only so much.
  struct Payer {
    const void* identity = nullptr;
    int64_t most_bytes = INT64_MAX;
    const void* budget = nullptr;  // The part of the payer's memory that holds the plan.
  };

  PlanCache(int64_t most_plans, int64_t most_bytes) : most_plans_(most_plans), most_bytes_(most_bytes) {}

  // `user` is any number that identifies the caller to Forget.
  std::shared_ptr<const CompiledTrace> Find(std::string_view key, uint64_t user);
  void Insert(std::string key, std::shared_ptr<const CompiledTrace> compiled, int64_t bytes, uint64_t user,
              Payer payer);
  // Drops the plans that `user` inserted or was the last to use.
  void Forget(uint64_t user);
  // Drops the plans that are charged to `budget`, whoever used them.
  void ForgetChargedTo(const void* budget);

  Stats stats() const;

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const CompiledTrace> compiled;
    int64_t bytes;
    uint64_t first_user;
    uint64_t last_user;
    Payer payer;
  };
  using Entries = std::list<Entry>;

  // Moves an entry to `dropped`, to be destroyed outside the lock.
  void Drop(Entries::iterator entry, Entries& dropped);
  void DropAll(FunctionRef<bool(const Entry&)> unwanted);

  const int64_t most_plans_;
  const int64_t most_bytes_;
  mutable std::mutex mutex_;
  Entries entries_;  // The most recently used comes first.
  std::unordered_map<std::string_view, Entries::iterator> by_key_;
  int64_t bytes_ = 0;
  Stats stats_;
};

}  // namespace tensord::core
