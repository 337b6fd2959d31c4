#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "core/base/memory_budget.h"
#include "core/base/thread_pool.h"
#include "core/session/session_info.h"
#include "core/tensor/blob.h"

namespace tensord::core {

class Store;

struct TenantLimits {
  int64_t memory = INT64_MAX;
  int64_t session_memory = INT64_MAX;
  Holdings holdings{INT64_MAX, INT64_MAX, INT64_MAX};
};

// What the sessions of one tenant share: memory, turns at the cores, and limits on what they hold. Any thread may call
// any method.
class Tenant {
 public:
  // Holdings that the store does not count: those of a session in memory, or those on their way to the store.
  class Claim {
   public:
    explicit Claim(Tenant& tenant) : tenant_(tenant) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { Set({}); }

    // Takes whatever is positive in `growth`. Throws Error(kResourceExhausted) if that passes a limit.
    void Grow(const Holdings& growth, const Cancellation& cancellation);
    // Heeds no limit.
    void Set(const Holdings& holdings);

   private:
    Tenant& tenant_;
    Holdings held_;
  };

  // Borrows `memory`, and `store`, which may be null.
  Tenant(std::string name, const TenantLimits& limits, MemoryBudget& memory, Store* store);

  MemoryBudget& memory() const { return *memory_; }
  std::shared_ptr<MemoryBudget> MakeSessionBudget() const;
  CoreShare& share() { return share_; }

  // The same writer, whose bytes count as the tenant's, a mebibyte at a time, until it finishes. It borrows
  // `cancellation`.
  std::unique_ptr<BlobWriter> Meter(std::unique_ptr<BlobWriter> writer, const Cancellation& cancellation);

 private:
  Holdings Stored(const Cancellation& cancellation) const;

  const std::string name_;
  const TenantLimits limits_;
  const std::shared_ptr<MemoryBudget> memory_;
  Store* store_;
  CoreShare share_;

  std::mutex mutex_;
  Holdings claimed_;
};

}  // namespace tensord::core
