#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/session/receipt.h"
#include "core/session/session_info.h"
#include "core/tensor/blob.h"

namespace tensord::core {

// One entry of a stored session. A store does not look inside it; core/session/records gives it meaning.
struct Record {
  int kind = 0;
  std::string key;
  bool erased = false;  // Then it has none of the following.
  std::string message;
  std::span<const std::byte> data;  // Borrowed.
  std::vector<std::shared_ptr<const Blob>> blobs;
};

struct StoredSession {
  // The version of one whose entry in the store is damaged, so that only its key and its id are known.
  static constexpr int64_t kDamaged = -1;

  SessionInfo info;
  int64_t id = 0;       // Grows with each session created, so one made anew under the same name is told apart.
  int64_t version = 0;  // Grows with each commit, and names one state only, even if a shared store goes back in time.
};

// The step from one version of a session to the next.
struct Commit {
  int64_t base_version = 0;
  bool replaces_all = false;  // Erases every earlier record.
  std::vector<Record> records;
  Summary summary;
  std::string_view request_id;
  std::optional<Receipt> receipt;  // Present if there is a request id.
};

// Keeps sessions beyond the life of the server. What a method has changed when it returns survives a power cut, unless
// it says otherwise. Any thread may call any method, and the store must outlive its blobs.
//
// A method throws Error(kResourceExhausted) if there is no room, Error(kDataLoss) if what it reads is damaged, and
// Error(kUnavailable) if the store fails otherwise. Only in the last case can a change have been made all the same.
class Store {
 public:
  // The sole right to change one session.
  class Lock {
   public:
    virtual ~Lock() = default;
    // The session's, if the store is shared and has it.
    virtual std::optional<int64_t> version() const = 0;
    // Applies `commit` whole or not at all; a lock serves for one. Gives the new version, or nothing if the session is
    // gone. Only a commit that replaces all can mend a damaged session.
    virtual std::optional<int64_t> Apply(const Commit& commit, const Resources& resources) = 0;
  };

  class Reader {
   public:
    virtual ~Reader() = default;
    // Comes first. With `from_scratch` the records are all that there are, and not just the changes.
    virtual void Begin(const StoredSession& session, bool from_scratch) = 0;
    virtual void Take(const Record& record) = 0;
  };

  virtual ~Store() = default;

  // Whether other servers change it too, so that nothing read from it stays current.
  virtual bool shared() const = 0;

  // A session with an idle timeout has a lease. Once that ends it counts as deleted. Renew may be lost in a power cut.
  // Create gives the new session, or nothing if its name is taken or its request is remembered. Create and Delete
  // remember their requests, if those have ids.
  virtual std::optional<StoredSession> Create(const SessionInfo& info, std::optional<Duration> lease,
                                              const Cancellation& cancellation) = 0;
  virtual void Renew(int64_t id, Duration lease, const Cancellation& cancellation) = 0;
  virtual void Delete(int64_t id, std::string_view request_id, const Cancellation& cancellation) = 0;
  // Deletes the sessions whose leases have ended, but for those that `spare` picks, which Renew brings back.
  virtual void DeleteExpired(FunctionRef<bool(const StoredSession&)> spare, const Cancellation& cancellation) = 0;

  // A request is remembered for as long as a receipt, with the generation that it made. Remember may be lost in a power
  // cut.
  virtual void Remember(const LifecycleRequest& request, uint64_t generation, const Cancellation& cancellation) = 0;
  virtual std::optional<uint64_t> Recall(const LifecycleRequest& request, const Cancellation& cancellation) = 0;

  // Gives a damaged session too, so that it can be cleared or deleted.
  virtual std::optional<StoredSession> Find(const SessionKey& key, const Cancellation& cancellation) = 0;
  // Up to `count` sessions of the same tenant whose names come after that of `after`, in order.
  virtual std::vector<StoredSession> List(const SessionKey& after, int64_t count, const Cancellation& cancellation) = 0;

  // Of all its sessions, at a cost that does not grow with them.
  virtual Holdings HoldingsOf(std::string_view tenant, const Cancellation& cancellation) = 0;

  // Shows `reader` one version of a session, the latest, as the records that differ from `known_version`, in order of
  // kind and key. Returns false if the session is gone. If any record is missing, `reader` sees none.
  virtual bool Read(int64_t id, std::optional<int64_t> known_version, Reader& reader,
                    const Cancellation& cancellation) = 0;
  // The same for the records that a clear keeps. With `salvage`, damage is no error, and what it has hit is left out.
  virtual bool ReadLasting(int64_t id, bool salvage, Reader& reader, const Cancellation& cancellation) = 0;
  virtual std::optional<Receipt> FindReceipt(int64_t id, std::string_view request_id,
                                             const Cancellation& cancellation) = 0;

  // Waits for the writers of other servers. Those of this one take turns before they get here. The lock borrows
  // `cancellation`.
  virtual std::unique_ptr<Lock> LockSession(int64_t id, const Cancellation& cancellation) = 0;

  // A blob lasts for as long as it is held or a record has it. A commit copies in any that was not made here.
  virtual std::unique_ptr<BlobWriter> NewBlob(const Resources& resources) = 0;

  // Gives back the room of old receipts and of blobs that are no longer used. Call it every so often.
  virtual void Sweep(const Cancellation& cancellation) = 0;
};

}  // namespace tensord::core
