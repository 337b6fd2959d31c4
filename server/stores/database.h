#pragma once

#include <cstddef>
#include <cstdint>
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
  virtual void Commit() = 0;

  // The first column of the last row.
  std::optional<std::int64_t> QueryInteger(const char* sql, SqlValues values) {
    std::optional<std::int64_t> result;
    Query(sql, values, [&](const Row& row) { result = row.Integer(0); });
    return result;
  }
};

// Any thread may use it. It may begin a kRead within any other transaction, and any other within a kLongWrite.
class Database {
 public:
  enum class Access : std::uint8_t {
    kRead,       // For one query. It waits for no writer.
    kLazyWrite,  // May be lost, whole, in a power cut.
    kWrite,      // Is on disk, with every commit before it, once it has committed.
    kSnapshot,   // Reads one version throughout, and waits for no writer.
    kLongWrite,  // A kWrite that holds up no other, however long it stays open. Only if the database is shared.
  };

  virtual ~Database() = default;
  // Whether other servers use it too. Then it is PostgreSQL, whose own SQL may be used.
  virtual bool shared() const = 0;
  // The transaction borrows `cancellation`.
  virtual std::unique_ptr<Transaction> Begin(Access access, const core::Cancellation& cancellation) = 0;
  // Lets the system have back what is no longer in use, such as the room that deletions have freed.
  virtual void Shrink(const core::Cancellation& cancellation) = 0;
};

}  // namespace tensord::server
