// Measures tensord against references on one core. Arguments, if any, pick comparisons by name.

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <vector>

#include "server/process/heap.h"
#include "tests/bench/comparison.h"
#include "tests/core/workbench.h"

namespace tensord::bench {
namespace {

// Servers started later inherit this.
void StayOnThisCore() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(sched_getcpu(), &cores);
  sched_setaffinity(0, sizeof(cores), &cores);
}

void Run(const std::vector<std::string_view>& picked) {
  StayOnThisCore();
  server::KeepFreedMemory();
  fmt::print("{}\n\n", core::Workbench().engine().Description());
  fmt::print("{:<22}{:>10}{:>11}{:>13}{:>8}\n", "", "tensord", "reference", "ratio", "target");
  for (const std::vector<Comparison>& group :
       {EngineComparisons(), LoopComparisons(), WireComparisons(), ScalingComparisons(), StoreComparisons()}) {
    for (const auto& [name, unit, reference, most, run] : group) {
      if (!picked.empty() && std::ranges::count(picked, name) == 0) continue;
      const Figures figures = run();
      const double ratio = figures.tensord / figures.reference;
      fmt::print("{:<22}{:>10.4g}{:>11.4g} {:<4}{:>8.2f}{:>8.2f}  {:<8}{}\n", name, figures.tensord, figures.reference,
                 unit, ratio, most, ratio <= most ? "met" : "MISSED", reference);
      std::fflush(stdout);
    }
  }
}

}  // namespace
}  // namespace tensord::bench

int main(int argc, char** argv) { tensord::bench::Run({argv + 1, argv + argc}); }
