#include "server/stores/sql_records.h"

#include <map>
#include <span>
#include <string>
#include <utility>

#include "core/base/checksum.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "server/stores/failures.h"

namespace tensord::server {
namespace {

using std::int64_t;

int64_t ChecksumOf(const core::Record& record) {
  auto checksum = static_cast<std::uint32_t>(record.kind);
  checksum = core::Crc32c(std::as_bytes(std::span(record.key)), checksum);
  checksum = core::Crc32c(std::as_bytes(std::span(record.message)), checksum);
  return core::Crc32c(record.data, checksum);
}

// Both queries take `values`. A row with no checksum stands for a record that was erased.
void Read(Transaction& transaction, const char* select_uses, const char* select_records, SqlValues values,
          SqlBlobs& blobs, core::FunctionRef<void(const core::Record&)> take) {
  std::map<std::pair<int64_t, std::string>, std::vector<std::shared_ptr<const core::Blob>>> uses;
  transaction.Query(select_uses, values, [&](const Row& row) {
    uses[{row.Integer(0), std::string(row.Bytes(1))}].push_back(blobs.Open(row.Integer(2), row.Integer(3)));
  });

  transaction.Query(select_records, values, [&](const Row& row) {
    core::Record record{.kind = static_cast<int>(row.Integer(0)),
                        .key = std::string(row.Bytes(1)),
                        .erased = row.IsNull(2),
                        .message = std::string(row.Bytes(3)),
                        .data = std::as_bytes(std::span(row.Bytes(4)))};
    if (!record.erased && ChecksumOf(record) != row.Integer(2)) {
      FailStore(core::DataLoss("the stored record {} of kind {} fails its checksum; restore from a backup",
                               core::Quoted(record.key), record.kind));
    }
    if (auto used = uses.extract({record.kind, record.key})) record.blobs = std::move(used.mapped());
    take(record);
  });
}

}  // namespace

void WriteRecord(Transaction& transaction, int64_t session, const core::Record& record,
                 std::span<const std::shared_ptr<const core::Blob>> blobs) {
  const int64_t kind = record.kind;
  const SqlValues which{session, kind, record.key};
  transaction.Execute(
      "INSERT INTO loose_blobs SELECT blob FROM blob_uses WHERE session = $1 AND kind = $2 AND key = $3 "
      "ON CONFLICT DO NOTHING",
      which);
  transaction.Execute("DELETE FROM blob_uses WHERE session = $1 AND kind = $2 AND key = $3", which);
  if (record.erased) {
    return transaction.Execute("DELETE FROM records WHERE session = $1 AND kind = $2 AND key = $3", which);
  }

  transaction.Execute(
      "INSERT INTO records VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (session, kind, key) "
      "DO UPDATE SET checksum = excluded.checksum, message = excluded.message, data = excluded.data",
      {session, kind, record.key, ChecksumOf(record), record.message, AsText(record.data)});
  for (int64_t number = 0; const std::shared_ptr<const core::Blob>& blob : blobs) {
    const int64_t id = SqlBlobs::IdOf(*blob);
    transaction.Execute("INSERT INTO blob_uses VALUES ($1, $2, $3, $4, $5, $6)",
                        {session, kind, record.key, number++, id, blob->size()});
    transaction.Execute("DELETE FROM loose_blobs WHERE blob = $1", {id});
  }
}

void EraseAllRecords(Transaction& transaction, int64_t session) {
  transaction.Execute("INSERT INTO loose_blobs SELECT blob FROM blob_uses WHERE session = $1 ON CONFLICT DO NOTHING",
                      {session});
  transaction.Execute("DELETE FROM blob_uses WHERE session = $1", {session});
  transaction.Execute("DELETE FROM records WHERE session = $1", {session});
}

void ReadRecords(Transaction& transaction, int64_t session, SqlBlobs& blobs,
                 core::FunctionRef<void(const core::Record&)> take) {
  Read(transaction, "SELECT kind, key, blob, size FROM blob_uses WHERE session = $1 ORDER BY kind, key, number",
       "SELECT kind, key, checksum, message, data FROM records WHERE session = $1 ORDER BY kind, key", {session}, blobs,
       take);
}

#define TENSORD_CHANGED \
  "(SELECT DISTINCT kind, key FROM changes WHERE session = $1 AND base_version >= $2 AND kind >= 0) AS changed "
// The OFFSET makes the planner look each one up, rather than go through all of the session's.
#define TENSORD_THAT_CHANGED "WHERE session = $1 AND kind = changed.kind AND key = changed.key OFFSET 0"

void ReadRecordsSince(Transaction& transaction, int64_t session, int64_t version, SqlBlobs& blobs,
                      core::FunctionRef<void(const core::Record&)> take) {
  Read(transaction,
       "SELECT kind, key, blob, size FROM " TENSORD_CHANGED
       "CROSS JOIN LATERAL (SELECT number, blob, size FROM blob_uses " TENSORD_THAT_CHANGED
       ") AS used ORDER BY kind, key, number",
       "SELECT kind, key, checksum, message, data FROM " TENSORD_CHANGED
       "LEFT JOIN LATERAL (SELECT checksum, message, data FROM records " TENSORD_THAT_CHANGED
       ") AS kept ON TRUE ORDER BY kind, key",
       {session, version}, blobs, take);
}

}  // namespace tensord::server
