#include "server/stores/store_import.h"

#include "core/base/error.h"
#include "core/session/session_info.h"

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
  target.Execute("DELETE FROM sessions WHERE name = $1 AND version = 0", {core::kDefaultSession});
  if (const std::int64_t count = *target.QueryInteger("SELECT count(*) FROM sessions", {}); count > 0) {
    throw core::FailedPrecondition(
        "the database already holds {} session(s), so nothing was imported; import into a new database", count);
  }
  target.Execute("DELETE FROM tenants", {});
}

}  // namespace

std::int64_t ImportStore(Database& source, Database& target) {
  const core::Cancellation never;
  const auto from = source.Begin(Access::kSnapshot, never);
  const auto to = target.Begin(Access::kWrite, never);
  MakeWay(*to);
  const Copier copier{*from, *to};
  const std::int64_t sessions =
      copier.Copy<Number, Bytes, Bytes, Bytes, Number, Number, Number, Number, Number, Number, Number, Number, Number,
                  Number>("SELECT * FROM sessions",
                          "INSERT INTO sessions VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)");
  copier.Copy<Bytes, Number, Number, Number>("SELECT * FROM tenants", "INSERT INTO tenants VALUES ($1, $2, $3, $4)");
  copier.Copy<Number, Number, Bytes, Number, Bytes, Bytes>("SELECT * FROM records",
                                                           "INSERT INTO records VALUES ($1, $2, $3, $4, $5, $6)");
  copier.Copy<Number, Bytes, Number, Bytes, Bytes>("SELECT * FROM receipts",
                                                   "INSERT INTO receipts VALUES ($1, $2, $3, $4, $5)");
  copier.Copy<Number, Number, Bytes, Number, Number, Number>("SELECT * FROM blob_uses",
                                                             "INSERT INTO blob_uses VALUES ($1, $2, $3, $4, $5, $6)");
  copier.Copy<Number, Number, Number, Bytes>("SELECT * FROM chunks WHERE blob IN (SELECT blob FROM blob_uses)",
                                             "INSERT INTO chunks VALUES ($1, $2, $3, $4)");
  to->Commit();
  return sessions;
}

}  // namespace tensord::server
