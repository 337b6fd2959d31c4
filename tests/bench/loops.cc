#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>

#include "tests/bench/comparison.h"
#include "tests/core/workbench.h"

namespace tensord::bench {
namespace {

constexpr int kSteps = 1000;
constexpr int kRowsInMiB = 1024;  // Of 256 floats.

// What some steps add to the time of one, which makes the copy of the variable. In `loop`, {0} is how many steps there
// are, and {1} the next state.
double TimeOfSteps(std::string_view loop, int mebibytes) {
  const int rows = mebibytes * kRowsInMiB;
  core::Workbench bench;
  bench.Set("x", bench.Eval(fmt::format("zeros(({}, 256))", rows)));
  // No row comes twice, and they lie all over the state.
  const std::string step = fmt::format("slice_update(s, (i * 67 % {0}, 0), s[i * 67 % {0}][None] + 1)", rows);
  const auto text = [&](int steps) { return fmt::format(fmt::runtime(loop), steps, step); };
  ExpectAgreement(bench.Doubles("sum(" + text(kSteps) + ")")[0], kSteps * 256);
  const auto [all, first] = Interleave(101, [&] { bench.Eval(text(1 + kSteps)); }, [&] { bench.Eval(text(1)); });
  return all - first;
}

Figures LargeAgainstSmall(std::string_view loop) { return {TimeOfSteps(loop, 64), TimeOfSteps(loop, 1)}; }

}  // namespace

std::vector<Comparison> LoopComparisons() {
  const auto comparison = [](std::string_view name, std::string_view loop) {
    return Comparison{name, "ms", "a state of 1 MiB in place of 64", 2, std::bind_front(LargeAgainstSmall, loop)};
  };
  return {
      comparison("fori_loop", "fori_loop(0, {0}, lambda i, s: {1}, x)"),
      comparison("while_loop", "while_loop(lambda i, s: i < {0}, lambda i, s: (i + 1, {1}), (0, x))[1]"),
      comparison("scan", "scan(lambda s, i: ({1}, i), x, arange({0}))[0]"),
  };
}

}  // namespace tensord::bench
