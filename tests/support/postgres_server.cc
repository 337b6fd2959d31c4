#include "tests/support/postgres_server.h"

#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>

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

std::string UrlOf(const ReservedPort& port, const std::string& password) {
  return "postgresql://tensord:" + password + "@" + port.address() + "/postgres";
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

std::string PostgresServer::url(const std::string& password) const { return UrlOf(port_, password); }

void PostgresServer::Start() {
  // What it has written survives its own crash without a sync.
  process_.emplace(Unprivileged({PathOf("postgres"), "-D", folder_ / "data", "--listen_addresses=127.0.0.1",
                                 "--port=" + port_.number(), "--unix_socket_directories=", "--fsync=off"}));
  const auto is_ready = [&] { return process_->err().find("ready to accept connections") != std::string::npos; };
  Eventually([&] { return is_ready() || !process_->Running(); });
  if (!is_ready()) throw std::runtime_error("PostgreSQL did not start; its log:\n" + process_->err());
}

void PostgresServer::Freeze() {
  std::istringstream backends(
      Sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid != pg_backend_pid()"));
  frozen_ = {process_->pid()};
  for (pid_t pid = 0; backends >> pid;) frozen_.push_back(pid);
  for (const pid_t pid : frozen_) kill(pid, SIGSTOP);
}

void PostgresServer::Thaw() {
  for (const pid_t pid : std::exchange(frozen_, {})) kill(pid, SIGCONT);
}

void PostgresServer::Crash() {
  Thaw();
  process_->Signal(SIGQUIT);
  process_->Wait();
}

std::string PostgresServer::Sql(const std::string& statements) const {
  std::string output = Run("psql", {"--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--command", statements});
  if (!output.empty()) output.pop_back();
  return output;
}

std::string PostgresServer::Run(const std::string& program, std::vector<std::string> arguments) const {
  return OutputOf(Command(program, std::move(arguments)));
}

std::vector<std::string> PostgresServer::Command(const std::string& program, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {PathOf(program), "--dbname=" + url()});
  return arguments;
}

int PostgresServer::CountWaitingForLocks() const {
  return std::stoi(Sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"));
}

OpenTransaction::OpenTransaction(const PostgresServer& database, const std::string& statement)
    : psql_(database.Command(
          "psql", {"--no-psqlrc", "--set=ON_ERROR_STOP=1", "--command=SET client_connection_check_interval = 20",
                   "--command=BEGIN; " + statement, R"(--command=\warn begun)", "--command=SELECT pg_sleep(600)"})) {
  Eventually([&] { return !psql_.err().empty(); });
  if (psql_.err() != "begun\n") throw std::runtime_error("the transaction did not begin: " + psql_.err());
}

PgBouncer::PgBouncer(const PostgresServer& database, const std::string& settings) {
  fs::permissions(folder_.path(), fs::perms::others_exec, fs::perm_options::add);
  std::ofstream(folder_ / "users") << R"("tensord" ")" << PostgresServer::kPassword << "\"\n";
  std::ofstream(folder_ / "pgbouncer.ini")
      << "[databases]\npostgres = host=127.0.0.1 port=" << database.port()
      << "\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = " << port_.number()
      << "\nunix_socket_dir =\nauth_type = md5\nauth_file = " << folder_ / "users" << '\n'
      << settings << '\n';
  for (const char* name : {"users", "pgbouncer.ini"}) {
    fs::permissions(folder_ / name, fs::perms::others_read, fs::perm_options::add);
  }
  const char* program = fs::exists("/usr/sbin/pgbouncer") ? "/usr/sbin/pgbouncer" : "pgbouncer";
  process_.emplace(Unprivileged({program, folder_ / "pgbouncer.ini"}));
  const auto is_ready = [&] { return process_->err().find("process up") != std::string::npos; };
  Eventually([&] { return is_ready() || !process_->Running(); });
  if (!is_ready()) throw std::runtime_error("PgBouncer did not start; its log:\n" + process_->err());
}

std::string PgBouncer::url() const { return UrlOf(port_, PostgresServer::kPassword); }

}  // namespace tensord::testing
