// Times one model in tensord's engine, in this process, for a profiler to watch.

#include <fmt/format.h>
#include <getopt.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/models/files/archive.h"
#include "server/process/heap.h"
#include "tensord/npy.h"
#include "tests/bench/peers/loaded_model.h"

namespace tensord::bench {
namespace {

constexpr std::string_view kUsage = R"(Usage: tensord_worker FILE.keras BATCH [FLAGS]
       tensord_worker FILE.keras SAMPLES.npy... [FLAGS]

The samples are random, or else a file for each input and, to train, one of labels.

  --threads N     The engine's threads (1)
  --kernels NAME  As the server's flag (auto)
  --seconds S     How long to time it (1)
  --cpu-time      Count the process's CPU time, which other work on the machine disturbs less
  --eval          Evaluate the text m(x), rather than call the model
  --train         Time a step of Fit, in epochs of 16; the file must be compiled
  --explain       Print the plan with each step's time, and the totals for each kind of step
  --expect FILE   Compare the model's output with this .npy; with --train, after three steps)";

// As in the Python files.
constexpr int kStepsBeforeAnswer = 3;
constexpr float kTolerance = 2e-3F;

constexpr int kStepsPerEpoch = 16;

struct Work {
  std::function<void()> call;
  int steps;  // In one call.
};

struct Options {
  std::vector<std::string> arguments;
  core::EngineOptions engine;
  double seconds = 1;
  std::string expect;
  int cpu_time = 0;
  int eval = 0;
  int train = 0;
  int explain = 0;
};

Options ParseOptions(int argc, char** argv) {
  Options options;
  const std::array<option, 9> flags{{{"threads", required_argument, nullptr, 't'},
                                     {"kernels", required_argument, nullptr, 'k'},
                                     {"seconds", required_argument, nullptr, 's'},
                                     {"expect", required_argument, nullptr, 'e'},
                                     {"cpu-time", no_argument, &options.cpu_time, 1},
                                     {"eval", no_argument, &options.eval, 1},
                                     {"train", no_argument, &options.train, 1},
                                     {"explain", no_argument, &options.explain, 1}}};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
  for (int flag = 0; (flag = getopt_long(argc, argv, "", flags.data(), nullptr)) != -1;) {
    if (flag == '?') throw std::invalid_argument(std::string(kUsage));
    if (flag == 't') options.engine.threads = std::stoi(optarg);
    if (flag == 'k') options.engine.kernels = optarg;
    if (flag == 's') options.seconds = std::stod(optarg);
    if (flag == 'e') options.expect = optarg;
  }
  options.arguments.assign(argv + optind, argv + argc);
  if (options.arguments.size() < 2) throw std::invalid_argument(std::string(kUsage));
  return options;
}

std::vector<core::Tensor> ReadSamples(LoadedModel& model, std::span<const std::string> arguments) {
  if (!arguments.front().ends_with(".npy")) return model.RandomSamples(std::stoll(arguments.front()));
  std::vector<core::Tensor> samples;
  for (const std::string& file : arguments) {
    const Array array = LoadNpy(file);
    core::Tensor& tensor =
        samples.emplace_back(model.memory(), core::ParseDType(ToString(array.dtype())), array.shape());
    std::ranges::copy(std::as_bytes(std::span(array.bytes())), tensor.mutable_data());
  }
  return samples;
}

void CheckAnswer(const std::string& file, const core::Tensor& output) {
  const std::vector<float> expected = LoadNpy(file).ToVector<float>();
  if (std::ssize(expected) != output.count()) throw std::runtime_error("the output is not of the expected size");
  float largest = 0;
  float error = 0;
  for (size_t i = 0; const float element : output.elements<float>()) {
    largest = std::max(largest, std::abs(expected[i]));
    error = std::isnan(element) ? INFINITY : std::max(error, std::abs(element - expected[i]));
    ++i;
  }
  const std::string verdict = fmt::format("the output differs by {:.2g} of the largest element", error / largest);
  if (error > kTolerance * largest) throw std::runtime_error(verdict);
  fmt::print("{}\n", verdict);
}

double Milliseconds(core::Duration time) { return std::chrono::duration<double, std::milli>(time).count(); }

core::Duration Read(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// The first call is not timed.
std::vector<double> TimeCalls(const Work& work, clockid_t clock, double seconds) {
  work.call();
  std::vector<double> times;
  for (double total = 0; times.empty() || total < 1000 * seconds; total += times.back() * work.steps) {
    const core::Duration start = Read(clock);
    work.call();
    times.push_back(Milliseconds(Read(clock) - start) / work.steps);
  }
  return times;
}

int64_t PageFaults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt + usage.ru_majflt;  // NOLINT(cppcoreguidelines-pro-type-union-access)
}

void PrintTimes(const Work& work, clockid_t clock, double seconds) {
  work.call();
  work.call();
  const int64_t faults = PageFaults();
  std::vector<double> times = TimeCalls(work, clock, seconds);
  std::ranges::sort(times);
  fmt::print("median {:.4g} ms, best {:.4g} ms, {} calls, {} page faults\n", times[times.size() / 2], times.front(),
             times.size(), PageFaults() - faults);
}

void PrintProfile(core::Explanation explanation) {
  explanation.graph.clear();
  fmt::print("{}\n", ToText(explanation));
  std::map<std::string, std::pair<core::Duration, int>> kinds;
  for (const core::Explanation::Step& step : explanation.steps) {
    kinds[step.work].first += step.time;
    ++kinds[step.work].second;
  }
  std::multimap<core::Duration, std::string, std::greater<>> slowest;
  for (const auto& [work, total] : kinds) slowest.emplace(total.first, fmt::format("{:>4} x {}", total.second, work));
  for (const auto& [time, line] : slowest) fmt::print("{:>9.3f} ms {}\n", Milliseconds(time), line);
}

void Run(const Options& options) {
  server::KeepFreedMemory();
  LoadedModel model(options.arguments.front(), options.engine);
  const std::vector<core::Tensor> samples = ReadSamples(model, std::span(options.arguments).subspan(1));
  const auto infer = [&] { return options.eval != 0 ? model.Eval(samples) : model.Call(samples); };
  const Work work =
      options.train != 0 ? Work{[&] { model.Train(samples, kStepsPerEpoch); }, kStepsPerEpoch} : Work{infer, 1};
  const clockid_t clock = options.cpu_time != 0 ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;

  if (!options.expect.empty()) {
    if (options.train != 0) model.Train(samples, kStepsBeforeAnswer);
    CheckAnswer(options.expect, infer());
  }
  if (options.explain != 0) {
    TimeCalls(work, clock, options.seconds);  // To settle the heap.
    PrintProfile(options.train != 0 ? model.ExplainTraining(samples) : model.ExplainCall(samples));
  }
  fmt::print("{}: ", model.engine().Description());
  PrintTimes(work, clock, options.seconds);
}

}  // namespace
}  // namespace tensord::bench

int main(int argc, char** argv) {
  tensord::core::RunModelFileHelperIfAsked(argc, argv);
  try {
    tensord::bench::Run(tensord::bench::ParseOptions(argc, argv));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return EXIT_FAILURE;
  }
}
