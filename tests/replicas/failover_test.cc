// Three replicas behind HAProxy, with the configuration that the manifests give it.

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <numeric>
#include <thread>

#include "tensord/tensord.h"
#include "tests/access/secrets.h"
#include "tests/support/http.h"
#include "tests/support/postgres_server.h"
#include "tests/support/server_process.h"

namespace tensord::testing {
namespace {

constexpr int kReplicas = 3;
constexpr int kSessions = 12;  // Enough for each replica to get some.
constexpr int kWritersPerSession = 2;
constexpr const char* kToken = "0123456789abcdef0123456789abcdef";

class Failover : public ::testing::Test {
 protected:
  Failover() {
    std::vector<std::string> environment{
        "GRPC_LISTEN=" + proxy_ports_.grpc.address(), "STATUS_LISTEN=" + proxy_ports_.status.address(),
        "TLS_CERT=" + identity_.certificate, "TLS_CA=" + authority_.certificate, "TLS_NAME=localhost"};
    for (int i = 0; i < kReplicas; ++i) {
      Start(i);
      const std::string variable = "REPLICA_" + std::to_string(i);
      environment.push_back(variable + "=" + ports_[i].grpc.address());
      environment.push_back(variable + "_STATUS_PORT=" + ports_[i].status.number());
    }
    const char* haproxy = std::filesystem::exists("/usr/sbin/haproxy") ? "/usr/sbin/haproxy" : "haproxy";
    proxy_.emplace(std::vector<std::string>{haproxy, "-db", "-f", "deploy/kubernetes/replicated/haproxy.cfg"},
                   ProcessOptions{.environment = environment});
  }

  void Start(int i) {
    replicas_[i].emplace(std::vector<std::string>{"--store=" + database_.url(), "--listen=" + ports_[i].grpc.address(),
                                                  "--metrics-listen=" + ports_[i].status.address(),
                                                  "--tls-cert=" + identity_.certificate, "--tls-key=" + identity_.key,
                                                  "--tokens-file=" + tokens_});
  }

  Client Connect() const {
    return Client(proxy_ports_.grpc.address(),
                  {.credentials = {.tls_ca = authority_.certificate, .tls_server_name = "localhost", .token = kToken},
                   .retry = {.max_wait = kPatience, .max_backoff = std::chrono::milliseconds(200)}});
  }

  bool IsServingWrites(int i) const {
    return replicas_[i]->Metric(R"(grpc_server_handled_total{grpc_code="OK",grpc_method="GetUid",)"
                                R"(grpc_service="tensord.v1.SessionService",grpc_type="unary"})") > 0;
  }

  struct Ports {
    ReservedPort grpc;
    ReservedPort status;
  };

  PostgresServer database_;
  Secrets secrets_;
  KeyPair authority_ = secrets_.Authority("ca");
  KeyPair identity_ = secrets_.Server("tls", authority_, "DNS:localhost");
  std::string tokens_ = secrets_.Write("tokens", std::string(kToken) + " acme read-write\n");
  std::array<Ports, kReplicas> ports_;
  std::array<std::optional<ServerProcess>, kReplicas> replicas_;
  Ports proxy_ports_;
  std::optional<Subprocess> proxy_;
};

// Counts up a session's variable and its uids until it is told to stop, and keeps what each write was answered.
class Writer {
 public:
  explicit Writer(Session session) : session_(std::move(session)) {}

  int rounds() const { return rounds_; }
  void Finish(std::vector<std::int64_t>& counts, std::vector<std::int64_t>& uids) {
    thread_.request_stop();
    thread_.join();
    counts.insert(counts.end(), counts_.begin(), counts_.end());
    uids.insert(uids.end(), uids_.begin(), uids_.end());
  }

 private:
  void Run(const std::stop_token& stop) {
    try {
      for (; !stop.stop_requested(); ++rounds_) {
        counts_.push_back(session_.EvalAll({"n[0] + 1"}, {}, {{"n", "n + 1"}})[0].Item<int>());
        uids_.push_back(session_.GetUid());
        EXPECT_GE(session_.Eval("min(n)").Item<int>(), counts_.back()) << "a stale read";
      }
    } catch (const Error& error) {
      ADD_FAILURE() << ToString(error.code()) << ": " << error.what();
    }
  }

  Session session_;
  std::atomic<int> rounds_ = 0;
  std::vector<std::int64_t> counts_;
  std::vector<std::int64_t> uids_;
  std::jthread thread_{[this](const std::stop_token& stop) { Run(stop); }};
};

TEST_F(Failover, AppliesEveryAcknowledgedWriteExactlyOnce) {
  std::vector<Session> sessions;
  std::vector<std::unique_ptr<Writer>> writers;
  for (int i = 0; i < kSessions; ++i) {
    const Session& session = sessions.emplace_back(Connect().CreateSession({.name = "s" + std::to_string(i)}));
    // The larger value is written ahead of its commit, as a blob.
    session.CreateVariable(i % 2 == 0 ? "zeros(1, 'int32')" : "zeros(20000, 'int32')", {.name = "n"});
  }
  for (int i = 0; i < kSessions * kWritersPerSession; ++i) {
    writers.push_back(std::make_unique<Writer>(Connect().AttachSession(sessions[i / kWritersPerSession].name())));
  }
  const auto all_get_on = [&] {
    std::vector<int> goals;
    for (const auto& writer : writers) goals.push_back(writer->rounds() + 3);
    const auto reached = [](const auto& writer, int goal) { return writer->rounds() >= goal; };
    return Eventually([&] { return HasFailure() || std::ranges::equal(writers, goals, reached); }) && !HasFailure();
  };

  for (int i = 0; i < kReplicas; ++i) {
    ASSERT_TRUE(Eventually([&] { return IsServingWrites(i); })) << proxy_->err();
    replicas_[i].reset();
    ASSERT_TRUE(all_get_on()) << "without replica " << i;
    Start(i);
    ASSERT_TRUE(Eventually([&] { return IsServingWrites(i); })) << "its sessions should come back";
  }
  database_.Crash();
  database_.Start();
  ASSERT_TRUE(all_get_on()) << "after the database restarted";

  for (int i = 0; i < kSessions; ++i) {
    std::vector<std::int64_t> counts;
    std::vector<std::int64_t> uids;
    for (int j = 0; j < kWritersPerSession; ++j) writers[i * kWritersPerSession + j]->Finish(counts, uids);
    std::vector<std::int64_t> each_once(counts.size());
    std::iota(each_once.begin(), each_once.end(), 1);
    std::ranges::sort(counts);
    std::ranges::sort(uids);
    EXPECT_EQ(counts, each_once);
    EXPECT_EQ(uids, each_once);
    EXPECT_EQ(sessions[i].Eval("max(n)").Item<int>(), std::ssize(counts));
    EXPECT_EQ(sessions[i].GetUid(), std::ssize(uids) + 1);
  }
}

}  // namespace
}  // namespace tensord::testing
