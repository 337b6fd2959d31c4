#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "core/base/clock.h"
#include "core/base/resources.h"
#include "core/tensor/blob.h"
#include "server/stores/database.h"

namespace tensord::server {

// Blobs as checksummed chunks in a database. Each chunk has a transaction of its own, so a large blob holds up no other
// writer. A blob is loose until a commit lists it among the uses, and again once one of its uses is dropped.
//
// In a shared database another server may hold a loose blob. So one is deleted only when it has not been touched for a
// while, and each server keeps touching those that it holds.
//
// Any thread may call any method.
class SqlBlobs {
 public:
  // Borrows `database`. Both must outlive the blobs.
  explicit SqlBlobs(Database& database) : database_(database) {}

  std::unique_ptr<core::BlobWriter> New(const core::Resources& resources);
  std::shared_ptr<const core::Blob> Open(std::int64_t id, std::int64_t size);

  // `blob` if it is in this database, and otherwise a copy that is.
  std::shared_ptr<const core::Blob> Import(const std::shared_ptr<const core::Blob>& blob,
                                           const core::Resources& resources);
  // For a blob that is in this database.
  static std::int64_t IdOf(const core::Blob& blob);

  // For a commit to a shared database that is about to use `blob`: keeps it from being deleted meanwhile, and throws
  // core::Error(kUnavailable) if it is no longer whole.
  static void Secure(Transaction& transaction, const core::Blob& blob);

  // Whether its chunks add up to its size. It reads none of them.
  static bool HasItsSize(Transaction& transaction, const core::Blob& blob);

  // Deletes the loose blobs that are neither used nor held. Call it at least once a second.
  void Sweep(const core::Cancellation& cancellation);
  // When a blob was last written.
  core::TimePoint last_written() const { return last_written_; }

 private:
  class Stored;
  class Writer;

  bool IsHeld(std::int64_t id);
  // Those of the blobs that `sql` selects which are held, or those which are not.
  std::vector<std::int64_t> Select(const char* sql, bool held, const core::Cancellation& cancellation);
  void TouchHeld(const core::Cancellation& cancellation);
  // Deletes some of it, and says whether that was all.
  bool SweepPart(std::int64_t id, const core::Cancellation& cancellation);

  Database& database_;
  std::atomic<core::TimePoint> last_written_;
  std::atomic<core::TimePoint> last_swept_;
  std::atomic<core::TimePoint> last_touched_;
  std::mutex mutex_;
  std::unordered_multiset<std::int64_t> held_;
};

}  // namespace tensord::server
