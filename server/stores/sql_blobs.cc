#include "server/stores/sql_blobs.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "core/base/checksum.h"
#include "core/base/error.h"
#include "core/base/random_bits.h"
#include "server/stores/failures.h"
#include "server/stores/row_checksum.h"

namespace tensord::server {
namespace {

using Access = Database::Access;
using std::int64_t;

constexpr int64_t kChunkBytes = int64_t{1} << 20;  // Part of the store's format.

// No server can touch its blobs while the database is down, so the grace starts again when it is back.
#define TENSORD_UNTOUCHED_BLOBS                                                 \
  "SELECT blob FROM loose_blobs WHERE touched < now() - interval '30 seconds' " \
  "AND pg_postmaster_start_time() < now() - interval '30 seconds' "
constexpr const char* kBlobsDueForATouch = "SELECT blob FROM loose_blobs WHERE touched < now() - interval '5 seconds'";
constexpr const char* kTouch = "UPDATE loose_blobs SET touched = DEFAULT WHERE blob = $1";

// The upper half of a chunk's checksum, which ties it to its place. Chunks from before format 3 have only the lower.
int64_t PlaceChecksum(int64_t id, int64_t number) { return (RowChecksum({id, number}) >> 1U) << 32U; }

bool IsUsed(Transaction& transaction, int64_t id) {
  return transaction.QueryInteger("SELECT session FROM blob_uses WHERE blob = $1 LIMIT 1", {id}).has_value();
}

[[noreturn]] void FailLost() {
  FailStore(core::Unavailable(
      "the database was out of reach for a while, and has lost a large value that the call had not committed or that "
      "was since deleted; the call changed nothing, so send it again"));
}

}  // namespace

class SqlBlobs::Stored final : public core::Blob {
 public:
  Stored(SqlBlobs& blobs, int64_t id, int64_t size) : blobs_(blobs), id_(id), size_(size) {
    const std::lock_guard lock(blobs_.mutex_);
    blobs_.held_.insert(id_);
  }
  Stored(const Stored&) = delete;
  Stored& operator=(const Stored&) = delete;
  ~Stored() override {
    const std::lock_guard lock(blobs_.mutex_);
    blobs_.held_.erase(blobs_.held_.find(id_));
  }

  bool IsIn(const SqlBlobs& blobs) const { return &blobs == &blobs_; }
  int64_t id() const { return id_; }
  int64_t size() const override { return size_; }

  Piece PieceAt(int64_t offset, const core::Resources& resources) const override {
    const int64_t number = offset / kChunkBytes;
    const int64_t start = number * kChunkBytes;
    core::Tensor bytes(resources.memory, core::DType::kUInt8, {std::min(kChunkBytes, size_ - start)});
    bool intact = false;
    const auto take = [&](const Row& row) {
      const auto stored = std::as_bytes(std::span(row.Bytes(1)));
      const int64_t upper_half = row.Integer(0) ^ core::Crc32c(stored);
      intact = std::ssize(stored) == bytes.bytes() && row.Integer(2) == id_ && row.Integer(3) == number &&
               (upper_half == 0 || upper_half == PlaceChecksum(id_, number));
      if (intact) std::ranges::copy(stored, bytes.mutable_data());
    };
    Database& database = blobs_.database_;
    // SQLite would take the last two from its index, and so not notice one that leads to the wrong row.
    const char* select = database.shared()
                             ? "SELECT checksum, data, blob, number FROM chunks WHERE blob = $1 AND number = $2"
                             : "SELECT checksum, data, blob, number FROM chunks "
                               "WHERE rowid = (SELECT rowid FROM chunks WHERE blob = $1 AND number = $2)";
    database.Begin(Access::kRead, resources.cancellation)->Query(select, {id_, number}, take);
    if (!intact) {
      if (database.shared() && !IsUsed(*database.Begin(Access::kRead, resources.cancellation), id_)) FailLost();
      FailStore(core::DataLoss("chunk {} of the stored blob {} is missing or fails its checksum; restore from a backup",
                               number, id_));
    }
    return {start, std::move(bytes)};
  }

 private:
  SqlBlobs& blobs_;
  int64_t id_;
  int64_t size_;
};

class SqlBlobs::Writer final : public core::BlobWriter {
 public:
  Writer(SqlBlobs& blobs, const core::Resources& resources)
      : blobs_(blobs), resources_(resources), charge_(resources.memory) {}

  void Append(std::span<const std::byte> bytes) override {
    while (!bytes.empty()) {
      const auto part = bytes.first(std::min(bytes.size(), kChunkBytes - gathered_.size()));
      bytes = bytes.subspan(part.size());
      if (part.size() == kChunkBytes) {
        WriteChunk(part);
        continue;
      }
      const int64_t needed = std::ssize(gathered_) + std::ssize(part);
      charge_.Grow(std::max<int64_t>(0, needed - charge_.bytes()));
      gathered_.insert(gathered_.end(), part.begin(), part.end());
      if (needed == kChunkBytes) Flush();
    }
  }

  std::shared_ptr<const core::Blob> Finish() override {
    if (!gathered_.empty()) Flush();
    return blobs_.Open(hold_.id(), size_);
  }

 private:
  void Flush() {
    WriteChunk(gathered_);
    gathered_.clear();
  }

  void WriteChunk(std::span<const std::byte> bytes) {
    resources_.cancellation.Check();
    blobs_.last_written_ = core::Now();
    const int64_t number = size_ / kChunkBytes;
    const int64_t checksum = PlaceChecksum(hold_.id(), number) | core::Crc32c(bytes);
    const auto transaction = blobs_.database_.Begin(Access::kLazyWrite, resources_.cancellation);
    // Each time, since a database that crashes may lose the first chunks and then take the rest.
    transaction->Execute("INSERT INTO loose_blobs VALUES ($1) ON CONFLICT DO NOTHING", {hold_.id()});
    transaction->Execute("INSERT INTO chunks VALUES ($1, $2, $3, $4)", {hold_.id(), number, checksum, AsText(bytes)});
    transaction->Commit();
    size_ += std::ssize(bytes);
  }

  SqlBlobs& blobs_;
  core::Resources resources_;
  core::Charge charge_;
  Stored hold_{blobs_, static_cast<int64_t>(core::RandomBits() >> 1U), 0};
  std::vector<std::byte> gathered_;
  int64_t size_ = 0;  // Of the chunks written.
};

std::unique_ptr<core::BlobWriter> SqlBlobs::New(const core::Resources& resources) {
  // Writers help with the sweeping, so that they cannot outrun it and fill the disk.
  constexpr std::chrono::milliseconds kSweepPeriod{50};
  if (core::Now() - last_swept_.load() >= kSweepPeriod) Sweep(resources.cancellation);
  return std::make_unique<Writer>(*this, resources);
}

std::shared_ptr<const core::Blob> SqlBlobs::Open(int64_t id, int64_t size) {
  return std::make_shared<const Stored>(*this, id, size);
}

std::shared_ptr<const core::Blob> SqlBlobs::Import(const std::shared_ptr<const core::Blob>& blob,
                                                   const core::Resources& resources) {
  const auto* stored = dynamic_cast<const Stored*>(blob.get());
  if (stored != nullptr && stored->IsIn(*this)) return blob;
  const std::unique_ptr<core::BlobWriter> copy = New(resources);
  for (int64_t offset = 0; offset < blob->size();) {
    const core::Tensor bytes = blob->PieceAt(offset, resources).bytes;
    copy->Append(bytes);
    offset += bytes.bytes();
  }
  return copy->Finish();
}

int64_t SqlBlobs::IdOf(const core::Blob& blob) { return dynamic_cast<const Stored&>(blob).id(); }

void SqlBlobs::Secure(Transaction& transaction, const core::Blob& blob) {
  transaction.Execute(kTouch, {IdOf(blob)});
  const std::optional<int64_t> chunks = transaction.QueryInteger(
      "SELECT count(*) FROM chunks WHERE blob = $1 HAVING NOT EXISTS (SELECT FROM blob_uses WHERE blob = $1)",
      {IdOf(blob)});
  if (chunks && *chunks * kChunkBytes < blob.size()) FailLost();
}

bool SqlBlobs::HasItsSize(Transaction& transaction, const core::Blob& blob) {
  return transaction.QueryInteger("SELECT sum(length(data)) FROM chunks WHERE blob = $1", {IdOf(blob)}) == blob.size();
}

bool SqlBlobs::IsHeld(int64_t id) {
  const std::lock_guard lock(mutex_);
  return held_.contains(id);
}

std::vector<int64_t> SqlBlobs::Select(const char* sql, bool held, const core::Cancellation& cancellation) {
  std::vector<int64_t> ids;
  database_.Begin(Access::kRead, cancellation)->Query(sql, {}, [&](const Row& row) {
    if (IsHeld(row.Integer(0)) == held) ids.push_back(row.Integer(0));
  });
  return ids;
}

void SqlBlobs::TouchHeld(const core::Cancellation& cancellation) {
  if (!database_.shared() || core::Now() - last_touched_.load() < std::chrono::seconds(1)) return;
  last_touched_ = core::Now();
  for (const int64_t id : Select(kBlobsDueForATouch, /*held=*/true, cancellation)) {
    const auto transaction = database_.Begin(Access::kLazyWrite, cancellation);
    transaction->Execute(kTouch, {id});
    transaction->Commit();
  }
}

void SqlBlobs::Sweep(const core::Cancellation& cancellation) {
  TouchHeld(cancellation);
  const char* loose = database_.shared() ? TENSORD_UNTOUCHED_BLOBS : "SELECT blob FROM loose_blobs";
  for (const int64_t id : Select(loose, /*held=*/false, cancellation)) {
    do {
      cancellation.Check();
      TouchHeld(cancellation);
    } while (!SweepPart(id, cancellation));
  }
  last_swept_ = core::Now();
}

bool SqlBlobs::SweepPart(int64_t id, const core::Cancellation& cancellation) {
  constexpr int64_t kChunksAtOnce = 8;
  const auto transaction = database_.Begin(Access::kLazyWrite, cancellation);
  if (IsHeld(id)) return true;
  if (database_.shared() &&
      !transaction->QueryInteger(TENSORD_UNTOUCHED_BLOBS "AND blob = $1 FOR UPDATE SKIP LOCKED", {id})) {
    return true;
  }
  int64_t deleted = 0;
  if (!IsUsed(*transaction, id)) {
    transaction->Query(
        "DELETE FROM chunks WHERE blob = $1 AND number IN (SELECT number FROM chunks WHERE blob = $1 LIMIT $2) "
        "RETURNING number",
        {id, kChunksAtOnce}, [&](const Row&) { ++deleted; });
  }
  if (deleted < kChunksAtOnce) transaction->Execute("DELETE FROM loose_blobs WHERE blob = $1", {id});
  transaction->Commit();
  return deleted < kChunksAtOnce;
}

}  // namespace tensord::server
