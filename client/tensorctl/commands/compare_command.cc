// `model compare`, which tries a model file in each precision.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/src/graph/session_call.h"
#include "client/src/handles/model_calls.h"
#include "client/src/values/precision_names.h"
#include "client/tensorctl/commands/deviation.h"
#include "client/tensorctl/commands/scratch_session.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/inputs.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/progress_display.h"
#include "client/tensorctl/text/table.h"

namespace tensord::ctl {
namespace {

// The first call compiles a plan, and the second packs the weights.
constexpr int kWarmUpCalls = 2;

// What the model did in one precision.
struct Trial {
  Precision precision;
  std::vector<Array> outputs;
  double seconds = 0;  // Of the median call.
  std::int64_t memory_bytes = 0;
};

// Each trial has a session to itself, so that the server holds one copy of the model at a time, and nothing else
// counts towards its memory.
class TrialRunner {
 public:
  TrialRunner(const Invocation& in, std::int64_t timed_calls) : in_(in), timed_calls_(timed_calls) {}

  Trial Run(Precision precision) {
    const ScratchSession scratch(in_.session());
    Load(scratch.remote(), precision);
    if (!inputs_) ReadInputs(in_.On(scratch.remote()));
    Trial trial{.precision = precision};
    std::vector<double> times;
    for (std::int64_t call = -kWarmUpCalls; call < timed_calls_; ++call) {
      display_.Show(ToString(precision));
      const auto start = std::chrono::steady_clock::now();
      std::vector<Array> outputs = Predict(scratch.remote());
      if (call >= 0) times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      if (call == 0) trial.outputs = std::move(outputs);
    }
    std::ranges::sort(times);
    trial.seconds = std::midpoint(times[(times.size() - 1) / 2], times[times.size() / 2]);
    trial.memory_bytes = MemoryOf(scratch.remote());
    return trial;
  }

  // Known after the first trial.
  const FunctionInfo& model() const { return model_; }

 private:
  static constexpr const char* kName = "model";

  void Load(const internal::RemoteSession& session, Precision precision) {
    internal::LoadModel(session, in_.Get("FILE"),
                        {.name = kName, .skip_compile = true, .progress = display_.callback(), .precision = precision});
  }

  void ReadInputs(const Invocation& in) {
    model_ = FindFunction(in, kName);
    inputs_ = ReadCallInputs(in, model_, in.GetAll("INPUT"));
  }

  std::vector<Array> Predict(const internal::RemoteSession& session) const {
    internal::SessionCall<v1::CallRequest> call(session);
    call->set_function(kName);
    call.AddArguments(inputs_->args, inputs_->kwargs);
    call->set_raw(true);
    const internal::CallRoute route{.has_updates = !model_.updates.empty(), .is_model = true};
    return internal::DecodeAll(*call.Send<v1::CallResponse>(route).mutable_values());
  }

  static std::int64_t MemoryOf(const internal::RemoteSession& session) {
    v1::DescribeSessionRequest request;
    request.set_with_memory(true);
    return internal::CallSession<v1::DescribeSessionResponse>(session, request).memory_bytes();
  }

  const Invocation& in_;
  std::int64_t timed_calls_;
  ProgressDisplay display_{"comparing"};  // Outlasts the sessions, so that a signal lets them be deleted.
  FunctionInfo model_;
  std::optional<CallInputs> inputs_;
};

struct Comparison {
  std::vector<TensorInfo> outputs;
  std::vector<Trial> trials;  // The first is the reference.

  Deviation DeviationIn(const Trial& trial, std::size_t output) const {
    return DeviationOf(trial.outputs[output], trials.front().outputs[output]);
  }
  double SpeedUpOf(const Trial& trial) const { return trials.front().seconds / trial.seconds; }
};

Comparison RunTrials(const Invocation& in) {
  const std::int64_t timed_calls = ParseInteger(in.Get("--calls", "15"));
  if (timed_calls < 1) internal::Refuse("--calls is {}; give 1 or more", timed_calls);
  if (!in.Has("INPUT") && !in.Has("--feed")) internal::Refuse("give an INPUT with samples to compare the model on");
  std::error_code ignored;
  if (std::filesystem::is_other(in.Get("FILE"), ignored)) {
    internal::Refuse("{} is read once for each precision, so it must be a regular file", in.Get("FILE"));
  }
  TrialRunner runner(in, timed_calls);
  Comparison comparison;
  for (const std::string_view name : internal::kPrecisionNames) {
    comparison.trials.push_back(runner.Run(ParsePrecision(name)));
  }
  comparison.outputs = runner.model().outputs;
  return comparison;
}

// A line for each output. The first also has what belongs to the whole trial.
std::string ComparisonTable(const Comparison& comparison) {
  std::vector<Row> rows{{"precision", "output", "error", "cosine", "agreement", "time", "speed-up", "memory"}};
  for (const Trial& trial : comparison.trials) {
    for (std::size_t output = 0; output < trial.outputs.size(); ++output) {
      const auto [error, cosine, agreement] = comparison.DeviationIn(trial, output);
      Row& row = rows.emplace_back(Row{std::string(ToString(trial.precision)), comparison.outputs[output].name,
                                       error ? fmt::format("{:.2g}", *error) : "-",
                                       cosine ? fmt::format("{:.6f}", *cosine) : "-",
                                       agreement ? fmt::format("{:.2f}%", 100 * *agreement) : "-"});
      if (output > 0) continue;
      row.push_back(fmt::format("{:.2f} ms", 1000 * trial.seconds));
      row.push_back(fmt::format("{:.2f}", comparison.SpeedUpOf(trial)));
      row.push_back(fmt::format("{:.2f} MiB", static_cast<double>(trial.memory_bytes) / (1 << 20)));
    }
  }
  return Table(rows);
}

// In the manner of protobuf's JSON, which the other commands print.
nlohmann::ordered_json ComparisonJson(const Comparison& comparison) {
  nlohmann::ordered_json all;
  for (const Trial& trial : comparison.trials) {
    nlohmann::ordered_json entry{{"precision", ToString(trial.precision)},
                                 {"seconds", trial.seconds},
                                 {"speedUp", comparison.SpeedUpOf(trial)},
                                 {"memoryBytes", trial.memory_bytes}};
    for (std::size_t output = 0; output < trial.outputs.size(); ++output) {
      const auto [error, cosine, agreement] = comparison.DeviationIn(trial, output);
      auto& figures = entry["outputs"].emplace_back();
      figures["name"] = comparison.outputs[output].name;
      if (error) {
        figures["error"] = std::isinf(*error) ? nlohmann::ordered_json("Infinity") : nlohmann::ordered_json(*error);
      }
      if (cosine) figures["cosine"] = *cosine;
      if (agreement) figures["agreement"] = *agreement;
    }
    all["precisions"].push_back(std::move(entry));
  }
  return all;
}

void ComparePrecisions(const Invocation& in) {
  const Comparison comparison = RunTrials(in);
  std::cout << (in.json() ? ComparisonJson(comparison).dump(1) + '\n' : ComparisonTable(comparison));
}

}  // namespace

Command CompareCommand() {
  return {
      "compare",
      "Show a model file's error, time and memory in float32, bfloat16 and int8",
      {kModelFile,
       {"INPUT", "A file of samples for each input, or one table with a column for each, by name", Occurs::kAnyNumber},
       kFeed,
       {.name = "--calls", .help = "How many calls to time in each precision. Default: 15", .value = "N"}},
      ComparePrecisions};
}

}  // namespace tensord::ctl
