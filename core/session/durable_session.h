#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/base/cancellable_mutex.h"
#include "core/session/records/source_ids.h"
#include "core/session/session.h"
#include "core/session/store.h"

namespace tensord::core {

// A session whose every version is in a store before anyone sees it. It is loaded when it is first read or written.
class DurableSession final : public Session {
 public:
  // Borrows all but `stored`.
  DurableSession(const StoredSession& stored, Tenant& tenant, Engine& engine, Store& store);

  int64_t id() const { return id_; }
  // Whether the version in memory is the store's, as far as this server has heard.
  bool is_current() const { return doubts_settled_ == doubts_ && version_ != kNotLoaded; }
  // Takes note that the store has just had that version. Unless it is the one in memory, reads from now on ask the
  // store, even if it is an earlier one: the store may have been restored from a backup.
  void Expect(int64_t version) {
    if (version != version_) ++doubts_;
  }

 private:
  class Loader;
  class StoreTransaction;

  static constexpr int64_t kNotLoaded = -1;

  bool is_durable() const override { return true; }
  std::unique_ptr<BlobWriter> StartBlob(const Resources& resources) const override { return store_.NewBlob(resources); }
  std::shared_ptr<const State> Latest(const Cancellation& cancellation) override;
  std::unique_ptr<Transaction> Begin(const WriteRequest& request, const Cancellation& cancellation) override;

  // These need `syncing_`.
  void CatchUp(const Cancellation& cancellation);
  void Load(const Cancellation& cancellation);
  void Unload();
  void Adopt(std::shared_ptr<const State> state, int64_t version);

  const int64_t id_;
  const int64_t expected_bytes_;  // As of when it was found in the store.
  Store& store_;
  std::atomic<int64_t> doubts_ = 0;  // How often the store may have turned out to differ from memory.

  CancellableMutex syncing_;  // Held while records go to the store or come from it, and so guards the following.
  std::atomic<int64_t> version_ = kNotLoaded;  // Of the state in memory.
  std::atomic<int64_t> doubts_settled_ = 0;    // Those from before the store was last read.
  SourceIds ids_;
  bool reported_damage_ = false;  // Since the last load or clear that succeeded.
};

// Random, so that a handle fails on a session made anew under the same name; small enough for a JavaScript number.
uint64_t FirstGeneration();

}  // namespace tensord::core
