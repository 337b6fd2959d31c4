#include <fmt/core.h>

#include <functional>
#include <string>

#include "tests/bench/comparison.h"
#include "tests/end_to_end/api.h"
#include "tests/support/server_process.h"

namespace tensord::bench {
namespace {

using testing::Api;
using testing::ServerProcess;

// Something that is done at one size and at a tenth of it. It leaves the server as it found it.
struct Work {
  void (*run)(const Api& api, int size);
  int size;
};

void DeepGraph(const Api& api, int depth) {
  auto chain = testing::Parse<v1::DefineRequest>(R"(name: "y" expression: "x")");
  for (int i = 0; i < depth / 2; ++i) chain.mutable_expression()->append("*-1*-1");
  api.Variable("x", "3.0");
  api.define(chain);
  ExpectAgreement(api.Floats("y")[0], 3);
  ExpectAgreement(api.Floats("gradients(y, [x])")[0], 1);
  api.clear_session();
}

void ManySessions(const Api& api, int count) {
  const auto in = [](int session, std::string_view rest) { return fmt::format("session: 's{}' {}", session, rest); };
  for (int i = 0; i < count; ++i) {
    api.create_session(in(i, ""));
    api.create_variable(in(i, "name: 'w' expression: 'ones(256)'"));
  }
  for (int i = 0; i < count; ++i) ExpectAgreement(api.eval(in(i, "outputs: 'sum(w)'")).values(0).values(0), 256);
  for (int i = 0; i < count; ++i) api.delete_session(in(i, ""));
}

ServerProcess StartServer() { return ServerProcess({"--threads=1", "--store=memory"}); }

Figures Time(Work work) {
  const ServerProcess server = StartServer();
  const Api api(server.address());
  return Interleave(5, [&] { work.run(api, work.size); }, [&] { work.run(api, work.size / 10); });
}

// How far the peak of resident memory rises above that of a server that has done the least such work.
Figures Memory(Work work) {
  const auto growth = [&](int size) {
    const ServerProcess server = StartServer();
    const Api api(server.address());
    work.run(api, 2);
    const int64_t before = server.PeakResidentBytes();
    work.run(api, size);
    return static_cast<double>(server.PeakResidentBytes() - before) / (1 << 20);
  };
  return {growth(work.size), growth(work.size / 10)};
}

}  // namespace

std::vector<Comparison> ScalingComparisons() {
  constexpr Work kNodes{DeepGraph, 100'000};
  constexpr Work kSessions{ManySessions, 10'000};
  return {
      {"nodes_time", "ms", "a tenth as many", 12, std::bind_front(Time, kNodes)},
      {"nodes_memory", "MiB", "a tenth as many", 12, std::bind_front(Memory, kNodes)},
      {"sessions_time", "ms", "a tenth as many", 12, std::bind_front(Time, kSessions)},
      {"sessions_memory", "MiB", "a tenth as many", 12, std::bind_front(Memory, kSessions)},
  };
}

}  // namespace tensord::bench
