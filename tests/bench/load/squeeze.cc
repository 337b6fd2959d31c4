#include "tests/bench/load/squeeze.h"

#include <fmt/core.h>

#include <array>
#include <barrier>
#include <cmath>
#include <deque>
#include <random>
#include <thread>

namespace tensord::bench {
namespace {

constexpr int kSqueezers = 32;
constexpr std::int64_t kFloatsPerMebibyte = 1 << 18;
constexpr std::int64_t kLargeCount = 16 * kFloatsPerMebibyte;
constexpr std::int64_t kLayerWidth = 1024;

// A tenant's two sessions, which several threads use at once. Each call says whether its answer was right.
class Squeezer {
 public:
  Squeezer(const TenantServer& server, int tenant)
      : client_(server.Connect(tenant)),
        durable_(client_.CreateSession()),
        ephemeral_(client_.CreateSession({.ephemeral = true})),
        model_(ephemeral_.CreateSequential({NewLayer(), NewLayer()})) {
    durable_.CreateVariable(ones_, {.name = "w"});
    model_.Compile({.optimizer = "adam", .losses = {"mse"}});
  }

  bool Evaluate() const { return durable_.Eval(Heavy("w[0]")).Item<float>() == 1; }
  bool Feed() const { return durable_.Eval(Heavy("x[-1]"), {{"x", ones_}}).Item<float>() == 1; }
  bool Fetch() const { return durable_.Eval("w * w") == ones_; }
  bool Sort() const { return durable_.Eval("sort(w[:1000000])[7]").Item<float>() == 1; }
  bool Upload() const {
    durable_.Assign("w", ones_);
    return durable_.Eval("w[-1]").Item<float>() == 1;
  }
  bool Train() const {
    const std::string batch = fmt::format("ones((64, {}))", kLayerWidth);
    return std::isfinite(model_.Fit({.x = {batch}, .y = {batch}}).at(0).at("loss"));
  }

 private:
  // It gives `one`, by way of 120 MiB.
  static std::string Heavy(const char* one) {
    return fmt::format("mean(cumsum(cumsum(zeros((15360, 1024)) + {}, 1), 1)[:, 0])", one);
  }
  Layer NewLayer() const { return ephemeral_.CreateLayer("Dense", {{"units", kLayerWidth}}); }

  const Array ones_{{kLargeCount}, std::vector<float>(kLargeCount, 1)};
  Client client_;
  Session durable_;
  Session ephemeral_;
  Model model_;
};

struct LargeCall {
  const char* name;
  bool (Squeezer::*run)() const;
};

constexpr auto kLargeCalls = std::to_array<LargeCall>({{"evaluation", &Squeezer::Evaluate},
                                                       {"request", &Squeezer::Feed},
                                                       {"answer", &Squeezer::Fetch},
                                                       {"sort", &Squeezer::Sort},
                                                       {"upload", &Squeezer::Upload},
                                                       {"training", &Squeezer::Train}});

void MakeAndCount(const LargeCall& call, const Squeezer& squeezer, Tally& tally) {
  ++tally.outcomes[call.name];
  std::string problem = "a wrong answer";
  try {
    if ((squeezer.*call.run)()) return;
  } catch (const Error& error) {
    problem = error.what();
  }
  if (tally.wrong++ == 0) tally.examples.push_back(fmt::format("{}: {}", call.name, problem));
}

}  // namespace

SqueezeReport Squeeze(Seconds length) {
  const TenantServer server({"--threads=2", fmt::format("--memory-limit={}", SqueezeReport::kLimit)});
  std::deque<Squeezer> squeezers;
  for (int tenant = 0; tenant < TenantServer::kTenants; ++tenant) squeezers.emplace_back(server, tenant);

  const Clock::time_point start = Clock::now();
  bool goes_on = true;
  std::barrier burst(kSqueezers, [&]() noexcept { goes_on = Clock::now() - start < length; });
  std::vector<Tally> tallies(kSqueezers);
  std::vector<std::jthread> threads;
  threads.reserve(kSqueezers);
  for (int number = 0; number < kSqueezers; ++number) {
    threads.emplace_back([&, number] {
      for (std::mt19937 random(number); goes_on; burst.arrive_and_wait()) {
        MakeAndCount(kLargeCalls[random() % kLargeCalls.size()], squeezers[number % squeezers.size()], tallies[number]);
      }
    });
  }
  threads.clear();

  SqueezeReport report{.peak_resident = server->PeakResidentBytes()};
  for (const Tally& tally : tallies) report.tally.Add(tally);
  return report;
}

void Print(const SqueezeReport& report) {
  fmt::print("\nbursts of {} large calls under a limit of {} MiB\n", kSqueezers, SqueezeReport::kLimit >> 20);
  for (const auto& [kind, count] : report.tally.outcomes) fmt::print("{:<24}{:>10}\n", kind, count);
  fmt::print("{:<24}{:>10}\n", "refused or wrong", report.tally.wrong);
  for (const std::string& example : report.tally.examples) fmt::print("  {}\n", example);
  fmt::print("peak resident memory: {} MiB, of at most {}\n", report.peak_resident >> 20,
             SqueezeReport::kResidentBound >> 20);
}

}  // namespace tensord::bench
