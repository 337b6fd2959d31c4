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
  std::map<std::pair<int64_t, std::string>, std::vector<std::shared_ptr<const core::Blob>>> uses;
  transaction.Query(
      "SELECT kind, key, blob, size FROM blob_uses WHERE session = $1 ORDER BY kind, key, number", {session},
      [&](const Row& row) {
        uses[{row.Integer(0), std::string(row.Bytes(1))}].push_back(blobs.Open(row.Integer(2), row.Integer(3)));
      });

  const auto take_row = [&](const Row& row) {
    core::Record record{.kind = static_cast<int>(row.Integer(0)),
                        .key = std::string(row.Bytes(1)),
                        .message = std::string(row.Bytes(3)),
                        .data = std::as_bytes(std::span(row.Bytes(4)))};
    if (ChecksumOf(record) != row.Integer(2)) {
      FailStore(core::DataLoss("the stored record {} of kind {} fails its checksum; restore from a backup",
                               core::Quoted(record.key), record.kind));
    }
    if (auto used = uses.extract({record.kind, record.key})) record.blobs = std::move(used.mapped());
    take(record);
  };
  transaction.Query("SELECT kind, key, checksum, message, data FROM records WHERE session = $1 ORDER BY kind, key",
                    {session}, take_row);
}

}  // namespace tensord::server
