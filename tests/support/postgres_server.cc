#include "tests/support/postgres_server.h"

#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace tensord::testing {
namespace {

namespace fs = std::filesystem;

// Debian keeps them off the PATH.
std::string PathOf(const std::string& program) {
  if (const char* folder = std::getenv("POSTGRES_BIN")) return fs::path(folder) / program;
  std::error_code ignored;
  for (const fs::directory_entry& release : fs::directory_iterator("/usr/lib/postgresql", ignored)) {
    if (fs::exists(release.path() / "bin/postgres")) return release.path() / "bin" / program;
  }
  return program;
}

const passwd& Nobody() { return *getpwnam("nobody"); }

// PostgreSQL refuses to run as root. A change of user clears the signal for a parent's death, so that is set again.
std::vector<std::string> Unprivileged(std::vector<std::string> command) {
  if (geteuid() == 0) {
    command.insert(command.begin(), {"--reuid=nobody", "--regid=" + std::to_string(Nobody().pw_gid), "--clear-groups"});
  }
  command.insert(command.begin(), {"env", "--chdir=/", "setpriv", "--pdeathsig=QUIT"});
  return command;
}

std::string OutputOf(const std::vector<std::string>& command) {
  const ProcessResult result = RunCommand(command);
  if (result.status != 0) throw std::runtime_error("a program of PostgreSQL failed, or is missing: " + result.err);
  return result.out;
}

}  // namespace

PostgresServer::PostgresServer() {
  std::ofstream(folder_ / "password") << kPassword;
  if (geteuid() == 0) {
    for (const std::string& path : {folder_ / ".", folder_ / "password"}) {
      Checked(chown(path.c_str(), Nobody().pw_uid, Nobody().pw_gid), "chown");
    }
  }
  OutputOf(Unprivileged({PathOf("initdb"), "--pgdata=" + folder_ / "data", "--username=tensord", "--auth=md5",
                         "--pwfile=" + folder_ / "password", "--no-locale", "--no-sync"}));
  Start();
}

PostgresServer::~PostgresServer() { Crash(); }

std::string PostgresServer::url(const std::string& password) const {
  return "postgresql://tensord:" + password + "@" + port_.address() + "/postgres";
}

void PostgresServer::Start() {
  // What it has written survives its own crash without a sync.
  process_.emplace(Unprivileged({PathOf("postgres"), "-D", folder_ / "data", "--listen_addresses=127.0.0.1",
                                 "--port=" + port_.number(), "--unix_socket_directories=", "--fsync=off"}));
  const auto is_ready = [&] { return process_->err().find("ready to accept connections") != std::string::npos; };
  Eventually([&] { return is_ready() || !process_->Running(); });
  if (!is_ready()) throw std::runtime_error("PostgreSQL did not start; its log:\n" + process_->err());
}

void PostgresServer::Crash() {
  process_->Signal(SIGQUIT);
  process_->Wait();
}

std::string PostgresServer::Sql(const std::string& statements) const {
  std::string output = Run("psql", {"--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--command", statements});
  if (!output.empty()) output.pop_back();
  return output;
}

std::string PostgresServer::Run(const std::string& program, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {PathOf(program), "--dbname=" + url()});
  return OutputOf(arguments);
}

}  // namespace tensord::testing
