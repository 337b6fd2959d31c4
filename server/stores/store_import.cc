#include "server/stores/store_import.h"

#include "core/base/error.h"
#include "core/session/session_info.h"
#include "server/stores/migration.h"
#include "server/stores/schema.h"
#include "server/stores/sql_store.h"

namespace tensord::server {
namespace {

using Access = Database::Access;
using Column = SqlValue (*)(const Row&, int);

SqlValue Number(const Row& row, int column) { return row.IsNull(column) ? SqlValue() : row.Integer(column); }
SqlValue Bytes(const Row& row, int column) { return row.IsNull(column) ? SqlValue() : row.Bytes(column); }

struct Copier {
  // Gives the number of rows.
  template <Column... Columns>
  std::int64_t Copy(const char* select, const char* insert) const {
    std::int64_t rows = 0;
    from.Query(select, {}, [&](const Row& row) {
      int column = 0;
      to.Execute(insert, {Columns(row, column++)...});
      ++rows;
    });
    return rows;
  }

  Transaction& from;
  Transaction& to;
};

// A server that has answered a call there has made a default session.
void MakeWay(Transaction& target) {
  target.Execute("LOCK TABLE sessions IN EXCLUSIVE MODE", {});
  target.Execute(
      "WITH unused AS (DELETE FROM sessions WHERE name = $1 AND version = 0 RETURNING id) "
      "DELETE FROM roster WHERE id IN (SELECT id FROM unused)",
      {core::kDefaultSession});
  const std::int64_t count =
      *target.QueryInteger("SELECT count(*) FROM (SELECT id FROM sessions UNION SELECT id FROM roster) AS ids", {});
  if (count > 0) {
    throw core::FailedPrecondition(
        "the database already holds {} session(s), so nothing was imported; import into a new database", count);
  }
  for (const char* sql : {"DELETE FROM tenants", "DELETE FROM receipts", "DELETE FROM applied_requests"}) {
    target.Execute(sql, {});
  }
}

#define TENSORD_EARLIER_SESSION_COLUMNS \
  Number, Bytes, Bytes, Bytes, Number, Number, Number, Number, Number, Number, Number, Number, Number, Number
#define TENSORD_EARLIER_SESSION_VALUES "$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14"

// Each of these two copies the tables in which its formats differ, and gives the number of sessions. Tallies and
// checksums travel as they are, so that what is damaged stays known as such.
std::int64_t CopyOfThisFormat(const Copier& copier) {
  copier.Copy<Number, Bytes, Bytes, Number>("SELECT * FROM roster", "INSERT INTO roster VALUES ($1, $2, $3, $4)");
  copier.Copy<Number, Bytes, Number, Bytes, Bytes, Number, Number>(
      "SELECT * FROM receipts", "INSERT INTO receipts VALUES ($1, $2, $3, $4, $5, $6, $7)");
  copier.Copy<Number, Bytes, Number>("SELECT * FROM applied_requests",
                                     "INSERT INTO applied_requests VALUES ($1, $2, $3)");
  copier.Copy<Number, Bytes>("SELECT * FROM leftovers", "INSERT INTO leftovers VALUES ($1, $2)");
  return copier.Copy<TENSORD_EARLIER_SESSION_COLUMNS, Number, Number, Number, Number>(
      "SELECT * FROM sessions", "INSERT INTO sessions VALUES (" TENSORD_EARLIER_SESSION_VALUES ", $15, $16, $17, $18)");
}

std::int64_t CopyOfEarlierFormat(const Copier& copier) {
  copier.Copy<Number, Bytes, Number, Bytes, Bytes>("SELECT * FROM receipts",
                                                   "INSERT INTO receipts VALUES ($1, $2, $3, $4, $5)");
  const std::int64_t sessions = copier.Copy<TENSORD_EARLIER_SESSION_COLUMNS>(
      "SELECT * FROM sessions", "INSERT INTO sessions VALUES (" TENSORD_EARLIER_SESSION_VALUES ")");
  SealEarlierRows(copier.to);
  return sessions;
}

}  // namespace

std::int64_t ImportStore(Database& source, Database& target) {
  const core::Cancellation never;
  const auto from = source.Begin(Access::kSnapshot, never);
  const bool is_earlier = CheckFormat(*from, "the store to import") < kFirstSealedFormat;
  auto to = target.Begin(Access::kWrite, never);
  MakeWay(*to);
  const Copier copier{*from, *to};
  copier.Copy<Bytes, Number, Number, Number>("SELECT * FROM tenants", "INSERT INTO tenants VALUES ($1, $2, $3, $4)");
  copier.Copy<Number, Number, Bytes, Number, Bytes, Bytes>("SELECT * FROM records",
                                                           "INSERT INTO records VALUES ($1, $2, $3, $4, $5, $6)");
  copier.Copy<Number, Number, Bytes, Number, Number, Number>("SELECT * FROM blob_uses",
                                                             "INSERT INTO blob_uses VALUES ($1, $2, $3, $4, $5, $6)");
  copier.Copy<Number, Number, Number, Bytes>("SELECT * FROM chunks WHERE blob IN (SELECT blob FROM blob_uses)",
                                             "INSERT INTO chunks VALUES ($1, $2, $3, $4)");
  const std::int64_t sessions = is_earlier ? CopyOfEarlierFormat(copier) : CopyOfThisFormat(copier);
  to->Commit();
  to.reset();
  PrepareSqlStore(target);
  return sessions;
}

}  // namespace tensord::server
