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

  // What psql prints for the statements, without headings or the last newline.
  std::string Sql(const std::string& statements) const;
  // Runs one of PostgreSQL's programs on the database, and gives its output.
  std::string Run(const std::string& program, std::vector<std::string> arguments) const;

 private:
  ScratchFolder folder_;
  ReservedPort port_;
  std::optional<Subprocess> process_;
};

}  // namespace tensord::testing
