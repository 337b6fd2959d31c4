#include "tests/bench/load/isolation.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <thread>

#include "tests/bench/load/long_work.h"
#include "tests/support/relay.h"

namespace tensord::bench {
namespace {

using namespace std::chrono_literals;
using testing::Relay;

constexpr int kCores = 2;
constexpr int kBusyTenant = 0;
constexpr int kOtherTenant = 1;
constexpr int kLongCalls = 8;
constexpr Milliseconds kFairnessTarget{20};
constexpr Milliseconds kCancellationTarget{250};

// Servers started later inherit this.
void StayOnTwoCores() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof(cores), &cores);
  for (int core = CPU_SETSIZE - 1; CPU_COUNT(&cores) > kCores; --core) CPU_CLR(core, &cores);
  sched_setaffinity(0, sizeof(cores), &cores);
}

const char* Verdict(Milliseconds figure, Milliseconds target) { return figure < target ? "met" : "MISSED"; }

// A fresh server, with one kind of long work defined in a session of the busy tenant.
struct Scene {
  explicit Scene(LongWork kind) : work(std::move(kind)) { work.Define(session); }

  double calls() const { return server->Metric("tensord_calls_in_flight"); }
  double memory() const { return server->Metric("tensord_memory_used_bytes"); }
  Session Through(const Relay& relay) const {
    return TenantServer::Connect(relay.address(), kBusyTenant).AttachSession(session.name()).WithTimeout(kNoTimeout);
  }

  LongWork work;
  TenantServer server{{"--threads=2", "--store=memory", "--memory-limit=16GiB"}};
  Session session = server.Connect(kBusyTenant).DefaultSession();
};

// Keeps kLongCalls evaluations in flight for as long as it lives.
class Saturation {
 public:
  explicit Saturation(const Scene& scene) : relay_(scene.server->address()) {
    const auto session = std::make_shared<Session>(scene.Through(relay_));
    for (int i = 0; i < kLongCalls; ++i) {
      loops_.push_back(std::async(std::launch::async, [&scene, session] {
        while (true) scene.work.Evaluate(*session);
      }));
    }
    testing::Eventually([&] { return scene.calls() >= kLongCalls; }, 10s);
    Check();
  }

  // Throws the error of an evaluation that has failed, since a figure means nothing without the load.
  void Check() {
    for (std::future<void>& loop : loops_) {
      if (loop.wait_for(0s) == std::future_status::ready) loop.get();
    }
  }

 private:
  std::vector<std::future<void>> loops_;
  Relay relay_;  // Destroyed first, since the loops end only when their calls fail.
};

// Each call is timed from when it was due, so that a stall counts against all the calls that it holds up.
void TimeSmallEvals(const std::string& name, const TenantServer& server, Seconds length) {
  constexpr auto kPeriod = 10ms;
  const Session session = server.Connect(kOtherTenant).CreateSession();
  session.CreateVariable(Ones({16, 16}), {.name = "w"});
  std::vector<Milliseconds> times;
  for (auto start = Clock::now(), due = start; due - start < length; due += kPeriod) {
    std::this_thread::sleep_until(due);
    if (session.Eval("sum(relu(w @ w))").Item<int>() != 16 * 16 * 16) throw std::runtime_error("a wrong result");
    times.emplace_back(Clock::now() - due);
  }
  std::ranges::sort(times);
  const Milliseconds p99 = times[times.size() * 99 / 100];
  fmt::print("{:<14}{:>8}{:>10.2f}{:>10.2f}{:>10.2f}  {}\n", name, times.size(), times[times.size() / 2].count(),
             p99.count(), times.back().count(), Verdict(p99, kFairnessTarget));
  std::fflush(stdout);
}

enum class Cause : std::uint8_t { kDeadline, kLostClient };

// From the cause until the server has as few calls as before, and as little memory but for a cached plan. Nothing if
// the evaluation ended first.
std::optional<Milliseconds> TimeToStop(const Scene& scene, Timeout after, Cause cause) {
  constexpr double kPlanBytes = 4 << 20;
  const double calls = scene.calls();
  // What other calls hold comes and goes, so beside them only the end of this one can be seen.
  const double memory = calls == 0 ? scene.memory() : std::numeric_limits<double>::infinity();
  Relay relay(scene.server->address());
  const Session session = scene.Through(relay);
  const auto moment = Clock::now() + after;
  if (cause == Cause::kLostClient) relay.HangUpAt(moment);
  try {
    scene.work.Evaluate(session.WithTimeout(cause == Cause::kDeadline ? after : kNoTimeout));
    return std::nullopt;
  } catch (const Error& error) {
    if (error.code() != (cause == Cause::kDeadline ? StatusCode::kDeadlineExceeded : StatusCode::kUnavailable)) throw;
  }
  testing::Eventually([&] { return scene.calls() <= calls && scene.memory() <= memory + kPlanBytes; }, 10s);
  return Clock::now() - moment;
}

// Each figure is the worst of several moments in the call.
void TimeStops(const std::string& name, const Scene& scene) {
  fmt::print("{:<14}", name);
  Milliseconds worst_of_all{};
  int stopped = 0;
  for (const Cause cause : {Cause::kDeadline, Cause::kLostClient}) {
    Milliseconds worst{};
    for (const Timeout after : {100ms, 300ms, 600ms, 1000ms}) {
      const std::optional<Milliseconds> time = TimeToStop(scene, after, cause);
      stopped += time ? 1 : 0;
      worst = std::max(worst, time.value_or(worst));
    }
    fmt::print("{:>14.1f}", worst.count());
    worst_of_all = std::max(worst_of_all, worst);
  }
  fmt::print("{:>10}  {}\n", stopped, stopped > 0 ? Verdict(worst_of_all, kCancellationTarget) : "not measured");
  std::fflush(stdout);
}

}  // namespace

void MeasureFairness(Seconds length) {
  StayOnTwoCores();
  fmt::print("Small Evals beside {} long ones of another tenant, in ms. The target is a p99 under {}.\n\n", kLongCalls,
             kFairnessTarget.count());
  fmt::print("{:<14}{:>8}{:>10}{:>10}{:>10}\n", "long work", "calls", "p50", "p99", "max");
  TimeSmallEvals("none", TenantServer({"--threads=2", "--store=memory"}), length);
  for (const LongWork& work : KindsOfLongWork()) {
    // Seconds after the last server has ended, a virtual machine may stall a core to give its host that memory.
    std::this_thread::sleep_for(8s);
    const Scene scene(work);
    Saturation saturation(scene);
    TimeSmallEvals(work.name, scene.server, length);
    saturation.Check();
  }
}

void MeasureCancellation() {
  StayOnTwoCores();
  fmt::print("The longest time until a call has stopped and freed its memory, in ms. The target is {}.\n\n",
             kCancellationTarget.count());
  fmt::print("{:<14}{:>14}{:>14}{:>10}\n", "long work", "deadline", "lost client", "calls");
  for (const LongWork& work : KindsOfLongWork()) TimeStops(work.name, Scene(work));
  const Scene scene(ElementwiseChain());
  Saturation saturation(scene);
  TimeStops("queued", scene);
  saturation.Check();
}

}  // namespace tensord::bench
