#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/reserved_port.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/subprocess.h"

namespace tensord::testing {

// A real PostgreSQL with an empty database, on loopback. It ends with this object, or with the thread that started it.
// Methods throw std::runtime_error if they fail.
class PostgresServer {
 public:
  static constexpr const char* kPassword = "open-sesame";

  // Returns once it takes connections, as Start does.
  PostgresServer();
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;
  ~PostgresServer();

  std::string url(const std::string& password = kPassword) const;

  // Without a checkpoint, so that commits which did not wait for the log may be lost.
  void Crash();
  void Start();
  // Stops the processes that serve clients and the one that would start more, with their connections open.
  void Freeze();
  void Thaw();

  // What psql prints for the statements, without headings or the last newline.
  std::string Sql(const std::string& statements) const;
  // Runs one of PostgreSQL's programs on the database, and gives its output.
  std::string Run(const std::string& program, std::vector<std::string> arguments) const;
  std::vector<std::string> Command(const std::string& program, std::vector<std::string> arguments) const;
  int CountWaitingForLocks() const;
  const std::string& port() const { return port_.number(); }

 private:
  ScratchFolder folder_;
  ReservedPort port_;
  std::optional<Subprocess> process_;
  std::vector<pid_t> frozen_;
};

// Runs `statement` in a transaction that lasts as long as this object.
class OpenTransaction {
 public:
  OpenTransaction(const PostgresServer& database, const std::string& statement);

 private:
  Subprocess psql_;
};

// A real PgBouncer in front of `database`, on loopback.
class PgBouncer {
 public:
  // `settings` are lines of its configuration. Without any, it is in session mode with a pool of 20.
  explicit PgBouncer(const PostgresServer& database, const std::string& settings = "");

  std::string url() const;

 private:
  ScratchFolder folder_;
  ReservedPort port_;
  std::optional<Subprocess> process_;
};

}  // namespace tensord::testing
