#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "core/base/cancellable_mutex.h"
#include "core/base/clock.h"
#include "core/base/function_ref.h"
#include "core/runtime/engine.h"
#include "core/session/editor.h"
#include "core/session/handles.h"
#include "core/session/held_names.h"
#include "core/session/receipt.h"
#include "core/session/session_info.h"
#include "core/session/state.h"
#include "core/session/tenant.h"
#include "core/tensor/blob.h"

namespace tensord::core {

// The versions of one session's state. Readers take a version and hold no lock; writers take turns, and each replaces
// the version whole or not at all. Any thread may call any method.
//
// A `generation` other than 0 makes a method throw Error(kFailedPrecondition) unless it is the current one.
class Session {
 public:
  struct WriteRequest {
    uint64_t generation = 0;
    std::string_view request_id;
    // What to keep under the request id, if there is one. Called after the edit.
    std::function<Receipt()> receipt;
    // The edit clears the session, which therefore need not be loaded first, nor be able to.
    bool clears = false;
    // Needs a request id. If only the series recalls that the step was made, `receipt` is called with no edit before.
    std::optional<Receipt::Step> step;
  };

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session();

  const SessionKey& key() const { return info_.key; }
  const SessionOptions& options() const { return info_.options; }
  Engine& engine() const { return engine_; }
  // For a call on this session.
  Resources ResourcesFor(const Cancellation& cancellation) const { return {*memory_, cancellation, &tenant_.share()}; }
  // As of `state`.
  SessionInfo InfoOf(const State& state) const;
  // The version in memory, which may be out of date, or null.
  std::shared_ptr<const State> cached() const;

  std::shared_ptr<const State> Read(uint64_t generation, const Cancellation& cancellation);

  // Waits for earlier writers, lets `edit` change a copy of the state, and commits it unless `edit` throws. If the
  // request id has been committed before, does none of that and returns its receipt.
  std::optional<Receipt> Write(const WriteRequest& request, const Cancellation& cancellation,
                               FunctionRef<void(Editor&)> edit);

  Handles& handles() { return handles_; }
  HeldNames& held_names() { return held_names_; }
  // Every write drops the held names that have lapsed. This makes one for the purpose if `state`, the latest version,
  // has any, and says whether it did. It waits only briefly, and leaves them for later if it fails. Read calls it.
  bool DropLapsedNames(const State& state);
  // Every write also renews the leases that are due. This makes one for the purpose, unless another is under way.
  void RenewClaimedNames(const Cancellation& cancellation);

  // For a blob that a write is going to keep in this session. It may be used inside a write or outside.
  std::unique_ptr<BlobWriter> NewBlob(const Cancellation& cancellation) const;

  // Makes writes fail from now on, those in progress included, so that none is acknowledged and then lost.
  void Close();

 protected:
  // What a write comes to.
  struct Change {
    std::shared_ptr<const State> state;
    Summary summary;  // Of `state`.
    Holdings growth;
    std::optional<Receipt> receipt;
  };

  // One write, from before it reads until it ends.
  class Transaction {
   public:
    virtual ~Transaction() = default;
    virtual std::optional<Receipt> FindReceipt(std::string_view request_id) = 0;
    // The version to change.
    virtual std::shared_ptr<const State> Base() = 0;
    // Keeps the new version, and publishes it.
    virtual void Commit(Change change) = 0;
  };

  // Borrows `tenant` and `engine`.
  Session(SessionInfo info, Tenant& tenant, Engine& engine);

  MemoryBudget& memory() const { return *memory_; }

  virtual bool is_durable() const = 0;
  virtual std::unique_ptr<BlobWriter> StartBlob(const Resources& resources) const = 0;
  virtual std::shared_ptr<const State> Latest(const Cancellation& cancellation) = 0;
  // The transaction borrows both arguments.
  virtual std::unique_ptr<Transaction> Begin(const WriteRequest& request, const Cancellation& cancellation) = 0;

  // Makes `state`, which may be null, the version in memory. Throws what FailDeleted does if the session is closed.
  void Publish(std::shared_ptr<const State> state);
  [[noreturn]] void FailDeleted() const;

 private:
  const SessionInfo info_;
  Tenant& tenant_;
  Engine& engine_;
  const std::shared_ptr<MemoryBudget> memory_;
  CancellableMutex writing_;
  std::atomic<int> writers_ = 0;  // Those that wait count too.
  Handles handles_;
  HeldNames held_names_;
  std::atomic<TimePoint> next_drop_ = TimePoint::min();

  mutable std::mutex mutex_;  // Held only for moments.
  std::shared_ptr<const State> state_;
  bool closed_ = false;
};

// Throws Error(kFailedPrecondition) unless `expected` is 0 or `actual`.
void CheckGeneration(const SessionKey& key, uint64_t expected, uint64_t actual);
// Throws Error(kInvalidArgument) if it is unreasonably long.
void CheckRequestId(std::string_view request_id);

}  // namespace tensord::core
