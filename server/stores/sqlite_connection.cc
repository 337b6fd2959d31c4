#include "server/stores/sqlite_connection.h"

#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "core/base/error.h"
#include "server/stores/failures.h"

namespace tensord::server {
namespace {

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  bool IsNull(int column) const override { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }
  std::int64_t Integer(int column) const override { return sqlite3_column_int64(statement_, column); }
  std::string_view Bytes(int column) const override {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

int Bind(sqlite3_stmt* statement, int index, const SqlValue& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return sqlite3_bind_int64(statement, index, *number);
  const auto* bytes = std::get_if<std::string_view>(&value);
  if (bytes == nullptr) return sqlite3_bind_null(statement, index);
  // A null pointer would bind NULL.
  return sqlite3_bind_blob64(statement, index, bytes->empty() ? "" : bytes->data(), bytes->size(), SQLITE_STATIC);
}

[[noreturn]] void FailFull() {
  FailStore(core::ResourceExhausted(
      "the disk under --data-dir is full, so the call changed nothing; release tensors, delete files or sessions, or "
      "give the server more room"));
}

}  // namespace

SqliteConnection::SqliteConnection(const std::filesystem::path& file) : handle_(nullptr, sqlite3_close_v2) {
  constexpr int kBusyMilliseconds = 5000;  // Only an outside program, such as a backup, can hold a lock against us.
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &handle,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  Check(result);
  sqlite3_extended_result_codes(handle, 1);
  sqlite3_busy_timeout(handle, kBusyMilliseconds);
}

void SqliteConnection::Check(int result) const {
  const int kind = result & 0xff;
  if (kind == SQLITE_OK || kind == SQLITE_ROW || kind == SQLITE_DONE) return;
  // SQLite takes a quota or a limit on the size of files for a fault of the disk.
  const int cause = result == SQLITE_IOERR_WRITE ? errno : 0;
  if (kind == SQLITE_FULL || result == SQLITE_IOERR_SHMSIZE || cause == EFBIG || cause == EDQUOT) FailFull();
  const char* what = sqlite3_errmsg(handle_.get());
  if (kind == SQLITE_NOMEM) throw std::bad_alloc();
  if (kind == SQLITE_TOOBIG) FailTooLargeToStore();
  const bool header_forbids =
      result == SQLITE_READONLY && access(sqlite3_db_filename(handle_.get(), "main"), W_OK) == 0;
  // The store's statements meet the last three only if its tables are not as it left them.
  if (header_forbids || kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB || kind == SQLITE_ERROR ||
      kind == SQLITE_CONSTRAINT || kind == SQLITE_MISMATCH) {
    FailStore(core::DataLoss("the store in --data-dir is damaged ({}); restore it from a backup", what));
  }
  FailStore(core::Unavailable("the store in --data-dir failed: {}", what));
}

sqlite3_stmt* SqliteConnection::Prepare(const char* sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
  sqlite3_stmt* statement = nullptr;
  Check(sqlite3_prepare_v3(handle_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  return statements_.emplace(sql, Statement(statement, sqlite3_finalize)).first->second.get();
}

void SqliteConnection::Query(const char* sql, SqlValues values, core::FunctionRef<void(const Row&)> take) {
  const Statement running(Prepare(sql), sqlite3_reset);
  sqlite3_stmt* statement = running.get();
  // SQLite takes $2 for a name, and numbers the names as they appear.
  for (int index = 1; index <= sqlite3_bind_parameter_count(statement); ++index) {
    const int number = std::atoi(sqlite3_bind_parameter_name(statement, index) + 1);
    Check(Bind(statement, index, std::data(values)[number - 1]));
  }
  int result = 0;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) take(SqliteRow(statement));
  Check(result);
}

void SqliteConnection::Execute(const char* sql, SqlValues values) {
  Query(sql, values, [](const Row&) {});
}

std::int64_t SqliteConnection::QueryInteger(const char* sql) {
  std::int64_t result = 0;
  Query(sql, {}, [&](const Row& row) { result = row.Integer(0); });
  return result;
}

void SqliteConnection::ExecuteScript(const std::string& script) {
  Check(sqlite3_exec(handle_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

void SqliteConnection::Reserve(std::int64_t bytes) {
  int step = 256 << 10;  // Without one, SQLite ignores the hint.
  sqlite3_int64 size = bytes;
  sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_CHUNK_SIZE, &step);
  if (sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_SIZE_HINT, &size) != SQLITE_OK) FailFull();
}

void SqliteConnection::KeepLogOnClose(bool keep) {
  Check(sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep ? 1 : 0, nullptr));
}

void SqliteConnection::RollBack() noexcept {
  if (sqlite3_get_autocommit(handle_.get()) == 0) sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void SqliteConnection::Checkpoint() noexcept {
  sqlite3_wal_checkpoint_v2(handle_.get(), nullptr, SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
}

}  // namespace tensord::server
