#include "server/stores/sql_records.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/checksum.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "server/stores/failures.h"

namespace tensord::server {
namespace {

using std::int64_t;
using RecordName = std::pair<int64_t, std::string>;  // Its kind and its key.

#define TENSORD_TALLIED_ROWS(records, uses) \
  "SELECT kind, key, checksum, NULL, NULL FROM " records " UNION ALL SELECT kind, key, blob, size, number FROM " uses

// For a query of TENSORD_TALLIED_ROWS.
auto AddingTo(Tally& tally) {
  return [&tally](const Row& row) {
    tally += Tally::OfRow(row.Integer(0), row.Bytes(1), row.Integer(2), row.Integer(3), row.Integer(4));
  };
}

int64_t ChecksumOf(const core::Record& record) {
  auto checksum = static_cast<std::uint32_t>(record.kind);
  checksum = core::Crc32c(std::as_bytes(std::span(record.key)), checksum);
  checksum = core::Crc32c(std::as_bytes(std::span(record.message)), checksum);
  return core::Crc32c(record.data, checksum);
}

// Both queries take `values`. A row with no checksum stands for a record that was erased.
void Read(Transaction& transaction, const char* select_uses, const char* select_records, SqlValues values,
          DamagedRecord damaged, SqlBlobs& blobs, core::FunctionRef<void(const core::Record&)> take) {
  std::map<RecordName, std::vector<std::shared_ptr<const core::Blob>>> uses;
  transaction.Query(select_uses, values, [&](const Row& row) {
    uses[{row.Integer(0), std::string(row.Bytes(1))}].push_back(blobs.Open(row.Integer(2), row.Integer(3)));
  });
  if (damaged == DamagedRecord::kSkip) {  // No tally vouches for the uses then.
    const auto is_whole = [&](const auto& blob) { return SqlBlobs::HasItsSize(transaction, *blob); };
    std::erase_if(uses, [&](const auto& use) { return !std::ranges::all_of(use.second, is_whole); });
  }

  std::optional<RecordName> last;
  transaction.Query(select_records, values, [&](const Row& row) {
    core::Record record{.kind = static_cast<int>(row.Integer(0)),
                        .key = std::string(row.Bytes(1)),
                        .erased = row.IsNull(2),
                        .message = std::string(row.Bytes(3)),
                        .data = std::as_bytes(std::span(row.Bytes(4)))};
    RecordName name(record.kind, record.key);
    // A write that a damaged index has led astray leaves a record twice.
    if ((!record.erased && ChecksumOf(record) != row.Integer(2)) || (last && name <= *last)) {
      if (damaged == DamagedRecord::kSkip) return;
      FailStore(
          core::DataLoss("the stored record {} of kind {} fails its checksum or is out of place; restore from a "
                         "backup",
                         core::Quoted(record.key), record.kind));
    }
    if (auto used = uses.extract(name)) record.blobs = std::move(used.mapped());
    last = std::move(name);
    take(record);
  });
}

}  // namespace

#define TENSORD_OF_RECORD " WHERE session = $1 AND kind = $2 AND key = $3"

Tally WriteRecord(Transaction& transaction, int64_t session, const core::Record& record,
                  std::span<const std::shared_ptr<const core::Blob>> blobs, Tally& replaced) {
  const int64_t kind = record.kind;
  const SqlValues which{session, kind, record.key};
  transaction.QueryLater(TENSORD_TALLIED_ROWS("records" TENSORD_OF_RECORD, "blob_uses" TENSORD_OF_RECORD), which,
                         AddingTo(replaced));
  transaction.Execute("INSERT INTO loose_blobs SELECT blob FROM blob_uses" TENSORD_OF_RECORD " ON CONFLICT DO NOTHING",
                      which);
  transaction.Execute("DELETE FROM blob_uses" TENSORD_OF_RECORD, which);
  if (record.erased) {
    transaction.Execute("DELETE FROM records" TENSORD_OF_RECORD, which);
    return {};
  }

  const int64_t checksum = ChecksumOf(record);
  Tally written = Tally::OfRow(kind, record.key, checksum);
  transaction.Execute(
      "INSERT INTO records VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (session, kind, key) "
      "DO UPDATE SET checksum = excluded.checksum, message = excluded.message, data = excluded.data",
      {session, kind, record.key, checksum, record.message, AsText(record.data)});
  for (int64_t number = 0; const std::shared_ptr<const core::Blob>& blob : blobs) {
    const int64_t id = SqlBlobs::IdOf(*blob);
    written += Tally::OfRow(kind, record.key, id, blob->size(), number);
    transaction.Execute("INSERT INTO blob_uses VALUES ($1, $2, $3, $4, $5, $6)",
                        {session, kind, record.key, number++, id, blob->size()});
    transaction.Execute("DELETE FROM loose_blobs WHERE blob = $1", {id});
  }
  return written;
}

void EraseAllRecords(Transaction& transaction, int64_t session) {
  transaction.Execute("INSERT INTO loose_blobs SELECT blob FROM blob_uses WHERE session = $1 ON CONFLICT DO NOTHING",
                      {session});
  transaction.Execute("DELETE FROM blob_uses WHERE session = $1", {session});
  transaction.Execute("DELETE FROM records WHERE session = $1", {session});
}

// $3 is empty. In SQLite, one flipped bit turns a key into text, which reads the same but which no write would find.
#define TENSORD_UP_TO_KIND " WHERE session = $1 AND kind <= $2 AND key >= $3"

Tally TallyRecords(Transaction& transaction, int64_t session, int64_t last_kind) {
  Tally tally;
  transaction.Query(TENSORD_TALLIED_ROWS("records" TENSORD_UP_TO_KIND, "blob_uses" TENSORD_UP_TO_KIND),
                    {session, last_kind, std::string_view()}, AddingTo(tally));
  return tally;
}

void ReadRecords(Transaction& transaction, int64_t session, int64_t last_kind, DamagedRecord damaged, SqlBlobs& blobs,
                 core::FunctionRef<void(const core::Record&)> take) {
  Read(transaction, "SELECT kind, key, blob, size FROM blob_uses" TENSORD_UP_TO_KIND " ORDER BY kind, key, number",
       "SELECT kind, key, checksum, message, data FROM records" TENSORD_UP_TO_KIND " ORDER BY kind, key",
       {session, last_kind, std::string_view()}, damaged, blobs, take);
}

#define TENSORD_CHANGED \
  "(SELECT DISTINCT kind, key FROM changes WHERE session = $1 AND base_version >= $2 AND kind >= 0) AS changed "
// The OFFSET makes the planner look each one up, rather than go through all of the session's.
#define TENSORD_THAT_CHANGED "WHERE session = $1 AND kind = changed.kind AND key = changed.key OFFSET 0"
#define TENSORD_CHANGED_USES \
  TENSORD_CHANGED "CROSS JOIN LATERAL (SELECT number, blob, size FROM blob_uses " TENSORD_THAT_CHANGED ") AS used"

Tally TallyRecordsSince(Transaction& transaction, int64_t session, int64_t version) {
  Tally tally;
  transaction.Query(
      TENSORD_TALLIED_ROWS(TENSORD_CHANGED "CROSS JOIN LATERAL (SELECT checksum FROM records " TENSORD_THAT_CHANGED
                                           ") AS kept",
                           TENSORD_CHANGED_USES),
      {session, version}, AddingTo(tally));
  return tally;
}

void ReadRecordsSince(Transaction& transaction, int64_t session, int64_t version, SqlBlobs& blobs,
                      core::FunctionRef<void(const core::Record&)> take) {
  Read(transaction, "SELECT kind, key, blob, size FROM " TENSORD_CHANGED_USES " ORDER BY kind, key, number",
       "SELECT kind, key, checksum, message, data FROM " TENSORD_CHANGED
       "LEFT JOIN LATERAL (SELECT checksum, message, data FROM records " TENSORD_THAT_CHANGED
       ") AS kept ON TRUE ORDER BY kind, key",
       {session, version}, DamagedRecord::kFail, blobs, take);
}

}  // namespace tensord::server
