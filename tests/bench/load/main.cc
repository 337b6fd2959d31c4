// The benchmarks of a server under load.

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <vector>

#include "tests/bench/load/isolation.h"
#include "tests/bench/load/soak.h"
#include "tests/bench/load/squeeze.h"

namespace tensord::bench {
namespace {

constexpr int kUsageError = 2;
constexpr double kShareOfSqueeze = 0.2;
constexpr Seconds kLongestRun = std::chrono::days(7);

int Run(const std::vector<std::string>& words) {
  const std::string name = words.empty() ? "" : words.front();
  char* rest = nullptr;
  const Seconds length(words.size() > 1 ? std::strtod(words[1].c_str(), &rest) : name == "soak" ? 600 : 10);
  const bool valid =
      words.size() <= 2 && (rest == nullptr || *rest == '\0') && length.count() >= 1 && length <= kLongestRun;
  if (valid && name == "soak") {
    const SoakReport report = Soak(length);
    Print(report);
    const SqueezeReport squeeze = Squeeze(length * kShareOfSqueeze);
    Print(squeeze);
    return report.Correct() && squeeze.Correct() ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  if (valid && name == "fairness") {
    MeasureFairness(length);
  } else if (words.size() == 1 && name == "cancellation") {
    MeasureCancellation();
  } else {
    fmt::print(stderr, "usage: ./dev bench soak [SECONDS] | fairness [SECONDS_FOR_EACH_KIND] | cancellation\n");
    return kUsageError;
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace tensord::bench

int main(int argc, char** argv) try {
  return tensord::bench::Run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
