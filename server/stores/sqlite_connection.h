#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <unordered_map>

#include "server/stores/database.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tensord::server {

// One connection to an SQLite file, with its prepared statements. One thread at a time uses it.
class SqliteConnection {
 public:
  explicit SqliteConnection(const std::filesystem::path& file);

  // As in Transaction.
  void Query(const char* sql, SqlValues values, core::FunctionRef<void(const Row&)> take);
  void Execute(const char* sql, SqlValues values = {});
  std::int64_t QueryInteger(const char* sql);
  void ExecuteScript(const std::string& script);

  // Takes room on the disk for the database to have this size.
  void Reserve(std::int64_t bytes);
  // Otherwise the last connection to close moves the log into the database, and deletes it.
  void KeepLogOnClose(bool keep);
  void RollBack() noexcept;
  // Moves what it can from the log to the database, so that the log's room can be used again.
  void Checkpoint() noexcept;

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  sqlite3_stmt* Prepare(const char* sql);
  void Check(int result) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::unordered_map<const char*, Statement> statements_;
};

}  // namespace tensord::server
