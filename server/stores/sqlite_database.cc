#include "server/stores/sqlite_database.h"

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/base/cancellable_mutex.h"
#include "core/base/error.h"
#include "server/stores/data_folder.h"
#include "server/stores/migration.h"
#include "server/stores/schema.h"
#include "server/stores/sqlite_connection.h"

namespace tensord::server {
namespace {

constexpr std::int64_t kPageBytes = 4096;

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(const std::filesystem::path& folder, EarlierFormat earlier);

  bool shared() const override { return false; }
  std::unique_ptr<Transaction> Begin(Access access, const core::Cancellation& cancellation) override;
  void Shrink(const core::Cancellation& cancellation) override;

 private:
  class Reading;
  class Writing;

  std::unique_ptr<SqliteConnection> TakeReader();
  void ReturnReader(std::unique_ptr<SqliteConnection> reader);

  DataFolder folder_;
  std::filesystem::path file_;

  core::CancellableMutex writing_;  // SQLite has one writer at a time. It guards the next three.
  SqliteConnection writer_;
  Access last_access_ = Access::kWrite;
  std::int64_t commits_ = 0;  // Of those that waited for the disk.

  std::mutex mutex_;
  std::vector<std::unique_ptr<SqliteConnection>> idle_readers_;
};

class SqliteDatabase::Reading final : public Transaction {
 public:
  explicit Reading(SqliteDatabase& database) : database_(database), connection_(database.TakeReader()) {
    connection_->Execute("BEGIN");
  }
  ~Reading() override {
    connection_->RollBack();
    database_.ReturnReader(std::move(connection_));
  }

  void Query(const char* sql, SqlValues values, core::FunctionRef<void(const Row&)> take) override {
    connection_->Query(sql, values, take);
  }
  void Execute(const char* sql, SqlValues values) override { connection_->Execute(sql, values); }
  void Commit() override {}

 private:
  SqliteDatabase& database_;
  std::unique_ptr<SqliteConnection> connection_;
};

class SqliteDatabase::Writing final : public Transaction {
 public:
  Writing(SqliteDatabase& database, Access access, const core::Cancellation& cancellation)
      : lock_(database.writing_, cancellation), database_(database), connection_(database.writer_) {
    if (access != database.last_access_) {
      connection_.ExecuteScript(access == Access::kWrite ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
      database.last_access_ = access;
    }
    connection_.Execute("BEGIN IMMEDIATE");
  }
  ~Writing() override {
    if (committed_) return;
    connection_.RollBack();
    connection_.Checkpoint();  // If the disk is full, the log's own room is all that the next write will have.
  }

  void Query(const char* sql, SqlValues values, core::FunctionRef<void(const Row&)> take) override {
    connection_.Query(sql, values, take);
  }
  void Execute(const char* sql, SqlValues values) override { connection_.Execute(sql, values); }

  void Commit() override {
    const bool counts = database_.last_access_ == Access::kWrite;
    if (counts) connection_.Execute("UPDATE tensord_format SET commits = $1", {database_.commits_ + 1});
    // A log that the database had no room to take in could never be emptied, and would block even deletions.
    connection_.Reserve(connection_.QueryInteger("PRAGMA page_count") * kPageBytes);
    connection_.Execute("COMMIT");
    committed_ = true;
    if (counts) database_.folder_.NoteCommits(++database_.commits_);
  }

 private:
  core::CancellableMutex::Lock lock_;
  SqliteDatabase& database_;
  SqliteConnection& connection_;
  bool committed_ = false;
};

SqliteDatabase::SqliteDatabase(const std::filesystem::path& folder, EarlierFormat earlier)
    : folder_(folder), file_(SqliteFileIn(folder)), writer_(file_) {
  const core::Cancellation never;
  writer_.KeepLogOnClose(true);  // A store that is refused stays as it was found.
  const bool is_new = writer_.QueryInteger("SELECT count(*) FROM sqlite_master") == 0;
  if (is_new && !folder_.is_new()) folder_.FailLost("has no tables");
  const std::int64_t format = is_new ? 0 : CheckFormat(*Begin(Access::kRead, never), file_.string());
  if (format >= kFirstSealedFormat) commits_ = writer_.QueryInteger("SELECT commits FROM tensord_format");
  folder_.CheckCommits(commits_);
  writer_.KeepLogOnClose(false);

  if (is_new) writer_.ExecuteScript(fmt::format("PRAGMA page_size = {}; PRAGMA auto_vacuum = INCREMENTAL", kPageBytes));
  // Debian's build would overwrite each deleted tensor with zeros.
  writer_.ExecuteScript(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 33554432;"
      "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY");
  if (is_new || (format < kStoreFormat && earlier == EarlierFormat::kMigrate)) {
    Writing transaction(*this, Access::kWrite, never);
    writer_.ExecuteScript(SqliteSchemaScript(format));
    if (format < kFirstSealedFormat) SealEarlierRows(transaction);
    transaction.Commit();
  }
  folder_.Accept();
}

std::unique_ptr<Transaction> SqliteDatabase::Begin(Access access, const core::Cancellation& cancellation) {
  if (access == Access::kRead || access == Access::kSnapshot) return std::make_unique<Reading>(*this);
  return std::make_unique<Writing>(*this, access, cancellation);
}

void SqliteDatabase::Shrink(const core::Cancellation& cancellation) {
  constexpr std::int64_t kSparePages = (std::int64_t{16} << 20) / kPageBytes;
  const auto has_more_to_spare = [&] {
    return Begin(Access::kRead, cancellation)->QueryInteger("PRAGMA freelist_count", {}) > kSparePages;
  };
  // A database that was rebuilt from a dump has lost the means.
  if (!has_more_to_spare() || Begin(Access::kRead, cancellation)->QueryInteger("PRAGMA auto_vacuum", {}) == 0) return;
  do {
    cancellation.Check();
    Writing transaction(*this, Access::kLazyWrite, cancellation);
    transaction.Execute("PRAGMA incremental_vacuum(512)", {});
    transaction.Commit();
  } while (has_more_to_spare());
  const core::CancellableMutex::Lock lock(writing_, cancellation);
  writer_.Checkpoint();  // Only this cuts the file.
}

std::unique_ptr<SqliteConnection> SqliteDatabase::TakeReader() {
  if (const std::lock_guard lock(mutex_); !idle_readers_.empty()) {
    std::unique_ptr<SqliteConnection> reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
    return reader;
  }
  auto reader = std::make_unique<SqliteConnection>(file_);
  reader->ExecuteScript("PRAGMA query_only = ON; PRAGMA cache_size = 64; PRAGMA temp_store = MEMORY");
  return reader;
}

void SqliteDatabase::ReturnReader(std::unique_ptr<SqliteConnection> reader) {
  constexpr std::size_t kMostIdleReaders = 8;
  const std::lock_guard lock(mutex_);
  if (idle_readers_.size() < kMostIdleReaders) idle_readers_.push_back(std::move(reader));
}

}  // namespace

std::unique_ptr<Database> OpenSqlite(const std::filesystem::path& folder, EarlierFormat earlier) {
  return std::make_unique<SqliteDatabase>(folder, earlier);
}

}  // namespace tensord::server
