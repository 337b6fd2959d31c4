// The commands that compile, train and evaluate models.

#include <algorithm>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/src/graph/codec.h"
#include "client/src/handles/model_calls.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/inputs.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/progress_display.h"

namespace tensord::ctl {
namespace {

constexpr Parameter kX{"--x", "A file or an EXPR, for each input", Occurs::kAtLeastOnce, "DATA"};
constexpr Parameter kY{"--y", "Likewise the targets, for each output", Occurs::kAtLeastOnce, "DATA"};
constexpr Parameter kSampleWeight{"--sample-weight", "For all outputs, or for each", Occurs::kAnyNumber, "DATA"};
constexpr Parameter kBatchSize{.name = "--batch-size", .help = "Default: 32", .value = "N"};
constexpr Parameter kRequestId{
    .name = "--request-id", .help = "A repeat with the same id skips what was committed", .value = "ID"};

v1::LayerInfo ModelOf(const Invocation& in) { return internal::DescribeModel(in.session(), in.Get("MODEL")).layer(); }

// A model that is not built yet has no inputs or outputs to go by.
Destination InputDestination(const Invocation& in, int index) {
  const v1::LayerInfo model = ModelOf(in);
  if (index < model.inputs_size()) return DestinationOf(internal::Decode(model.inputs(index)));
  Destination samples = AnyDestination(in);
  samples.shape = {kUnknownSize, kUnknownSize};
  return samples;
}

// Targets may also be labels, whose dtype and shape are not those of the output.
Destination TargetDestination(const Invocation& in, int index) {
  const v1::LayerInfo model = ModelOf(in);
  if (index >= model.outputs_size()) return AnyDestination(in);
  const TensorInfo output = internal::Decode(model.outputs(index));
  return {.shape = output.shape, .floatx = output.dtype == DType::kFloat64 ? output.dtype : DType::kFloat32};
}

Destination WeightDestination(const Invocation& in, int /*index*/) {
  return {.dtype = AnyDestination(in).floatx, .shape = Shape{kUnknownSize}};
}

std::vector<Expression> DataOf(const Invocation& in, const std::string& flag,
                               Destination (*destination)(const Invocation&, int)) {
  std::vector<Expression> data;
  for (const std::string& word : in.GetAll(flag)) {
    const auto index = static_cast<int>(data.size());
    data.push_back(LooksLikeFile(word) ? Expression(in.Read(word, [&] { return destination(in, index); }))
                                       : Expression(word));
  }
  return data;
}

// `prefix` is what its flags start with.
Dataset DatasetOf(const Invocation& in, const std::string& prefix = "--") {
  return {.x = DataOf(in, prefix + "x", InputDestination),
          .y = DataOf(in, prefix + "y", TargetDestination),
          .sample_weight = DataOf(in, prefix + "sample-weight", WeightDestination)};
}

// `loss 0.0312  accuracy 0.9917  val_loss 0.0488  val_accuracy 0.9833`.
std::string Figures(const google::protobuf::Map<std::string, double>& message) {
  const Logs logs = internal::Decode(message);
  std::vector<std::pair<std::string, double>> entries(logs.begin(), logs.end());
  std::ranges::stable_sort(entries, {}, [](const auto& entry) {
    return std::pair(entry.first.starts_with("val_"), entry.first != "loss" && entry.first != "val_loss");
  });
  std::string line;
  for (const auto& [name, value] : entries) line += fmt::format("{}{} {:.4g}", line.empty() ? "" : "  ", name, value);
  return line;
}

KerasObject OptimizerOf(const Invocation& in) {
  KerasObject optimizer = ParseKerasObject(in.Get("--optimizer", CompileOptions().optimizer.class_name));
  if (!in.Has("--learning-rate")) return optimizer;
  if (optimizer.config.json() != KerasConfig().json()) {
    internal::Refuse("--optimizer has a config, so give \"learning_rate\" there and leave out --learning-rate");
  }
  optimizer.config = {{"learning_rate", ParseNumber(in.Get("--learning-rate"))}};
  return optimizer;
}

void Compile(const Invocation& in) {
  CompileOptions options{.optimizer = OptimizerOf(in)};
  for (const std::string& loss : in.GetAll("--loss")) options.losses.push_back(ParseKerasObject(loss));
  for (const std::string& weight : in.GetAll("--loss-weight")) options.loss_weights.push_back(ParseNumber(weight));
  for (const std::string& metric : in.GetAll("--metric")) options.metrics.push_back(ParseKerasObject(metric));
  in.Shown(internal::CompileModel(in.session(), in.Get("MODEL"), options));
}

void TrainOnBatch(const Invocation& in) {
  const Dataset data = DatasetOf(in);
  const auto response = in.Shown(internal::TrainOnBatch(in.session(), in.Get("MODEL"), data,
                                                        {.feeds = FeedsOf(in), .request_id = in.Get("--request-id")}));
  in.PrintLine(Figures(response.logs()));
}

void Fit(const Invocation& in) {
  const Dataset data = DatasetOf(in);  // It is read first, and so sets the order of the columns.
  FitOptions options{.epochs = ParseInteger(in.Get("--epochs", "1")),
                     .initial_epoch = ParseInteger(in.Get("--initial-epoch", "0")),
                     .batch_size = ParseInteger(in.Get("--batch-size", "32")),
                     .shuffle = !in.Has("--no-shuffle"),
                     .seed = ParseInteger(in.Get("--seed", "0")),
                     .feeds = FeedsOf(in),
                     .request_id = in.Get("--request-id")};
  if (in.Has("--validation-x") || in.Has("--validation-y") || in.Has("--validation-sample-weight")) {
    options.validation_data = DatasetOf(in, "--validation-");
  }
  ProgressDisplay display("training");
  internal::Fit(in.session(), in.Get("MODEL"), data, options, [&](const v1::FitResponse& report) {
    const std::string epoch = fmt::format("epoch {}/{}", report.epoch() + 1, options.epochs);
    if (report.committed()) {
      display.Erase();
      in.PrintLine(fmt::format("{}  {}", epoch, Figures(in.Shown(report).logs())));
      std::cout.flush();
    }
    display.Show(fmt::format("{}  step {}/{}  {}", epoch, report.step(), report.steps(), Figures(report.logs())));
  });
}

void Evaluate(const Invocation& in) {
  const Dataset data = DatasetOf(in);
  const EvaluateOptions options{.batch_size = ParseInteger(in.Get("--batch-size", "32")), .feeds = FeedsOf(in)};
  const auto response = in.Shown(internal::EvaluateModel(in.session(), in.Get("MODEL"), data, options));
  in.PrintLine(Figures(response.logs()));
}

}  // namespace

std::vector<Command> TrainingCommands() {
  return {
      {"compile",
       "Give it losses, metrics and a new optimizer",
       {kModel,
        {"--loss", R"(Such as mse or 'Huber{"delta": 2}'; for all outputs, or for each)", Occurs::kAtLeastOnce,
         "CLASS"},
        {.name = "--optimizer",
         .help = R"(Such as adam or 'SGD{"momentum": 0.9}'. Default: rmsprop)",
         .value = "CLASS"},
        {.name = "--learning-rate", .help = "Default: the optimizer's", .value = "NUMBER"},
        {"--metric", "Such as accuracy", Occurs::kAnyNumber, "CLASS"},
        {"--loss-weight", "One for each output", Occurs::kAnyNumber, "NUMBER"}},
       Compile},
      {"fit",
       "Train it, and commit after each epoch",
       {kModel,
        kX,
        kY,
        kSampleWeight,
        {.name = "--epochs", .help = "Default: 1", .value = "N"},
        {.name = "--initial-epoch", .help = "How many of the epochs are done already", .value = "N"},
        kBatchSize,
        {"--no-shuffle", "Take the samples in order"},
        {.name = "--seed", .help = "Of the shuffling. Default: 0", .value = "N"},
        {"--validation-x", "Evaluate on this after each epoch", Occurs::kAnyNumber, "DATA"},
        {"--validation-y", "Its targets", Occurs::kAnyNumber, "DATA"},
        {"--validation-sample-weight", "Its weights", Occurs::kAnyNumber, "DATA"},
        kFeed,
        kRequestId},
       Fit},
      {"train-on-batch", "Make one training step", {kModel, kX, kY, kSampleWeight, kFeed, kRequestId}, TrainOnBatch},
      {"evaluate", "Print its loss and metrics", {kModel, kX, kY, kSampleWeight, kBatchSize, kFeed}, Evaluate},
  };
}

}  // namespace tensord::ctl
