#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "core/base/cancellation.h"
#include "core/base/function_ref.h"

// The little of an SQL database that SqlStore needs. Failures are thrown as core::Store describes.
namespace tensord::server {

// Text is bound and read as bytes.
using SqlValue = std::variant<std::monostate, std::int64_t, std::string_view>;
using SqlValues = std::initializer_list<SqlValue>;

inline std::string_view AsText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

class Row {
 public:
  virtual ~Row() = default;
  virtual bool IsNull(int column) const = 0;
  // 0 for NULL.
  virtual std::int64_t Integer(int column) const = 0;
  // Valid while the row is.
  virtual std::string_view Bytes(int column) const = 0;
};

// Rolled back unless it is committed. One thread uses it. `sql` is a literal, with $1, $2 and so on for the values.
class Transaction {
 public:
  virtual ~Transaction() = default;
  virtual void Query(const char* sql, SqlValues values, core::FunctionRef<void(const Row&)> take) = 0;
  // Its failure may be thrown by a later method instead.
  virtual void Execute(const char* sql, SqlValues values) = 0;
  // Likewise, and `take` may be called as late as in the next Query or Commit. That saves a round trip.
  virtual void QueryLater(const char* sql, SqlValues values, const std::function<void(const Row&)>& take) {
    Query(sql, values, take);
  }
  virtual void Commit() = 0;

  // The first column of the last row.
  std::optional<std::int64_t> QueryInteger(const char* sql, SqlValues values) {
    std::optional<std::int64_t> result;
    Query(sql, values, [&](const Row& row) { result = row.Integer(0); });
    return result;
  }
};

// Any thread may use it. It may begin a kRead within any other transaction.
class Database {
 public:
  enum class Access : std::uint8_t {
    kRead,       // For one query. It waits for no writer.
    kLazyWrite,  // May be lost, whole, in a power cut.
    kWrite,      // Is on disk, with every commit before it, once it has committed.
    kSnapshot,   // Reads one version throughout, and waits for no writer.
  };

  // Keeps other servers from writing to one session, for however long, without a transaction.
  class WriterLock {
   public:
    virtual ~WriterLock() = default;
    // Makes `transaction` fail, by its next Query, if the lock has been lost.
    virtual void Confirm(Transaction& transaction) const = 0;
  };

  virtual ~Database() = default;
  // Whether other servers use it too. Then it is PostgreSQL, whose own SQL may be used.
  virtual bool shared() const = 0;
  // The transaction borrows `cancellation`.
  virtual std::unique_ptr<Transaction> Begin(Access access, const core::Cancellation& cancellation) = 0;
  // A kWrite that changes the tenant's sums. It may wait long for that row, so one tenant gets only some at a time.
  virtual std::unique_ptr<Transaction> BeginFor(std::string_view /*tenant*/, const core::Cancellation& cancellation) {
    return Begin(Access::kWrite, cancellation);
  }
  // Null unless the database is shared. It must outlive the lock.
  virtual std::unique_ptr<WriterLock> LockWriters(std::int64_t /*session*/,
                                                  const core::Cancellation& /*cancellation*/) {
    return nullptr;
  }
  // Lets the system have back what is no longer in use, such as the room that deletions have freed.
  virtual void Shrink(const core::Cancellation& cancellation) = 0;
};

}  // namespace tensord::server
