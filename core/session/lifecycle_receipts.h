#pragma once

#include <cstdint>
#include <optional>

#include "core/base/cancellation.h"
#include "core/base/clock.h"
#include "core/session/ledger.h"
#include "core/session/session_info.h"
#include "core/session/store.h"

namespace tensord::core {

// The requests that have lately made, cleared or deleted a session, each with the generation that it made. One without
// an id is never remembered. Any thread may call any method.
class LifecycleReceipts {
 public:
  // Borrows both. `store` may be null.
  LifecycleReceipts(Store* store, const Clock& clock) : store_(store), clock_(clock) {}

  // Looks in memory and in the store. Sessions in memory carry on while that is away, so that is no error unless the
  // request `needs_store`.
  std::optional<uint64_t> Recall(const LifecycleRequest& request, bool needs_store, const Cancellation& cancellation);

  // In memory.
  void Remember(const LifecycleRequest& request, uint64_t generation);
  // For other servers, and for this one after a restart. The request has been applied, so this fails quietly.
  void TellStore(const LifecycleRequest& request, uint64_t generation, const Cancellation& cancellation);

 private:
  Store* store_;
  const Clock& clock_;
  Ledger ledger_;
};

}  // namespace tensord::core
