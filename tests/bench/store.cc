#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string>

#include "server/stores/sqlite_connection.h"
#include "tests/bench/comparison.h"
#include "tests/end_to_end/api.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/server_process.h"

namespace tensord::bench {
namespace {

using testing::Api;
using testing::Parse;
using testing::ServerProcess;

// The write goes over gRPC, and the bare commit does not.
Figures DurableWrite(int tensors) {
  const ServerProcess server({"--threads=1"});
  const Api api(server.address());
  for (int i = 0; i < tensors; ++i) api.Variable("w" + std::to_string(i), "[0.0, 0.0, 0.0, 0.0]");
  auto assign = Parse<v1::AssignRequest>("value { shape: 4 values: [1, 2, 3, 4] }");

  const testing::ScratchFolder folder;
  server::SqliteConnection bare(folder / "bare.sqlite");
  bare.ExecuteScript(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
      "CREATE TABLE t (id INTEGER PRIMARY KEY, value BLOB); INSERT INTO t VALUES (1, NULL)");

  std::int64_t round = 0;
  const auto write = [&] {
    assign.set_name("w" + std::to_string(++round * 7919 % tensors));
    assign.mutable_value()->set_values(0, static_cast<double>(round));
    api.assign(assign);
  };
  const Figures times = Interleave(
      4001, write, [&] { bare.Execute("UPDATE t SET value = $1 WHERE id = 1", {fmt::format("{:16}", round)}); });
  ExpectAgreement(api.Floats(assign.name())[0], static_cast<double>(round));
  return times;
}

Figures DurableEval() {
  const ServerProcess server({"--threads=1"});
  const Api api(server.address());
  const auto eval_in = [&](const std::string& session, bool ephemeral) {
    api.create_session(fmt::format(R"(session: "{}" ephemeral: {})", session, ephemeral));
    api.create_variable(fmt::format(R"(session: "{}" name: "w" expression: "[1.0, 2.0]")", session));
    const auto eval = Parse<v1::EvalRequest>(fmt::format(R"(session: "{}" outputs: "w * 2 + 1")", session));
    ExpectAgreement(api.eval(eval).values(0).values(1), 5);
    return [&api, eval] { api.eval(eval); };
  };
  return Interleave(20'001, eval_in("durable", false), eval_in("ephemeral", true));
}

constexpr double kMiB = 1 << 20;

// What a change to one row writes, beside the size of its table.
Figures RowUpdateBytes() {
  const ServerProcess server;
  const Api api(server.address());
  api.Variable("table", "random.uniform((1000000, 32))");
  const std::int64_t before = server.WrittenBytes();
  api.assign(R"pb(name: "table" expression: "scatter_update(table, [[123456]], 7)")pb");
  const auto written = static_cast<double>(server.WrittenBytes() - before);
  ExpectAgreement(api.Floats("mean(table[123456])")[0], 7);
  return {written / kMiB, 1e6 * 32 * sizeof(float) / kMiB};
}

// A step of SGD on 32 rows of a stored table of a million, and of one of ten thousand.
Figures RowsStep() {
  const ServerProcess server({"--threads=1"});
  const Api api(server.address());
  const auto step_on = [&](int rows) {
    const std::string table = fmt::format("table{}", rows);
    api.Variable(table, fmt::format("ones(({}, 32))", rows));
    const auto assign = Parse<v1::AssignRequest>(fmt::format(
        R"pb(name: "{0}" expression: "{0} - 0.001 * gradients(sum(take({0}, arange(32) * {1}, 0)), [{0}])[0]")pb",
        table, rows / 32));
    return [&api, assign] { api.assign(assign); };
  };
  const Figures times = Interleave(1001, step_on(1'000'000), step_on(10'000));
  ExpectAgreement(api.Floats("table1000000[0, 0]")[0], api.Floats("table10000[0, 0]")[0]);
  return times;
}

void Tensorctl(const ServerProcess& server, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {TENSORCTL_PATH, "--timeout=10m", "--server=" + server.address()});
  const testing::ProcessResult result = testing::RunCommand(arguments, {}, std::chrono::minutes(10));
  if (result.status != 0) throw std::runtime_error(result.err);
}

// One server saves 1 GiB to local files. Another restores it twice: as new variables, and over those. Gives the higher
// of their peaks of resident memory.
Figures CheckpointMemory() {
  constexpr int kVariables = 16;
  const testing::ScratchFolder folder;
  std::int64_t peak = 0;
  {
    const ServerProcess saver;
    Tensorctl(saver, {"object", "create", "--as", "m"});
    for (int i = 0; i < kVariables; ++i) {
      Tensorctl(saver, {"object", "add-variable", "m", fmt::format("w{}", i), "--shape=4096,4096",
                        fmt::format("--initializer=Constant({})", i)});
    }
    Tensorctl(saver, {"checkpoint", "save", "m", folder / "large"});
    peak = saver.PeakResidentBytes();
  }
  const ServerProcess restorer;
  Tensorctl(restorer, {"checkpoint", "restore", folder / "large", "--as", "m"});
  Tensorctl(restorer, {"assign", R"(m["w15"])", R"(m["w0"])"});
  Tensorctl(restorer, {"checkpoint", "restore", folder / "large", "--as", "m"});
  ExpectAgreement(Api(restorer.address()).Floats(R"(mean(m["w15"]))")[0], 15);
  return {static_cast<double>(std::max(peak, restorer.PeakResidentBytes())) / kMiB, 1024};
}

}  // namespace

std::vector<Comparison> StoreComparisons() {
  return {
      {"durable_write_10", "ms", "a bare SQLite commit", 2, std::bind_front(DurableWrite, 10)},
      {"durable_write_100000", "ms", "a bare SQLite commit", 2, std::bind_front(DurableWrite, 100'000)},
      {"durable_eval", "ms", "an ephemeral session", 1.05, DurableEval},
      {"row_update_bytes", "MiB", "the table", 4.0 / 122, RowUpdateBytes},
      {"rows_step", "ms", "a table of a hundredth the size", 2, RowsStep},
      {"checkpoint_memory", "MiB", "the variables alone", 1.25, CheckpointMemory},
  };
}

}  // namespace tensord::bench
