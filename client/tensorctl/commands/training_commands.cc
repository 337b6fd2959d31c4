// The commands that compile, train and evaluate models.

#include <algorithm>
#include <iostream>
#include <span>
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

constexpr Parameter kX{"--x", "A file or an EXPR for each input, or one table with a column for each, by name",
                       Occurs::kAtLeastOnce, "DATA"};
constexpr Parameter kY{"--y", "A file or an EXPR with the targets, for each output", Occurs::kAnyNumber, "DATA"};
constexpr Parameter kTarget{"--target", "Instead of --y, a column in the table of --x, for each output",
                            Occurs::kAnyNumber, "COLUMN"};
constexpr Parameter kSampleWeight{"--sample-weight", "For all outputs, or for each", Occurs::kAnyNumber, "DATA"};
constexpr Parameter kBatchSize{.name = "--batch-size", .help = "Default: 32", .value = "N"};
constexpr Parameter kRequestId{
    .name = "--request-id", .help = "A repeat with the same id skips what was committed", .value = "ID"};

// Reads the data of a command as its model takes it.
class DataReader {
 public:
  explicit DataReader(const Invocation& in)
      : in_(in),
        model_(internal::Decode(internal::DescribeModel(in.session(), in.Get("MODEL")).layer())),
        inputs_(DestinationsOf(in, in.Get("MODEL"), model_.inputs)) {
    const bool needs_targets = model_.functions.empty();  // The steps of a traced model may take none.
    if (in.Has("--y") == in.Has("--target") && (needs_targets || in.Has("--y"))) {
      internal::Refuse("give the targets either as --y DATA or as --target COLUMN");
    }
  }

  // `prefix` is what its flags start with.
  Dataset Read(const std::string& prefix = "--") const {
    const auto x = in_.GetAll(prefix + "x");
    const bool has_targets = in_.Has("--target") && !in_.Has(prefix + "y");
    const bool is_one_file = x.size() == 1 && LooksLikeFile(x.front());
    if (has_targets && !is_one_file) internal::Refuse("--target names a column, so give one table as {}x", prefix);
    Dataset data =
        is_one_file ? ReadTable(x.front(), has_targets) : Dataset{.x = ReadEach(prefix + "x", &DataReader::Input)};
    if (!has_targets) data.y = ReadEach(prefix + "y", &DataReader::Target);
    data.sample_weight = ReadEach(prefix + "sample-weight", &DataReader::Weight);
    return data;
  }

 private:
  // A model that is not built yet has no inputs or outputs to go by.
  Destination Input(std::size_t index) const {
    if (index < inputs_.size()) return inputs_[index];
    Destination samples = AnyDestination(in_);
    samples.shape = {kUnknownSize, kUnknownSize};
    return samples;
  }

  // Targets may also be labels, whose dtype and shape are not those of the output.
  Destination Target(std::size_t index) const {
    if (index >= model_.outputs.size()) return AnyDestination(in_);
    const TensorInfo& output = model_.outputs[index];
    return {.shape = output.shape,
            .floatx = output.dtype == DType::kFloat64 ? output.dtype : DType::kFloat32,
            .beside_text = HasText()};
  }

  Destination Weight(std::size_t /*index*/) const {
    return {.dtype = AnyDestination(in_).floatx, .shape = Shape{kUnknownSize}, .beside_text = HasText()};
  }

  // Columns that are taken by name may have others of any kind beside them.
  bool HasText() const {
    const bool is_one_table = inputs_.size() > 1 && in_.GetAll("--x").size() == 1 && LooksLikeFile(in_.Get("--x"));
    return is_one_table || in_.Has("--target") || std::ranges::any_of(inputs_, &Destination::takes_strings);
  }

  std::vector<Expression> ReadEach(const std::string& flag,
                                   Destination (DataReader::*destination)(std::size_t) const) const {
    std::vector<Expression> data;
    for (const std::string& word : in_.GetAll(flag)) {
      data.push_back(LooksLikeFile(word) ? Expression(in_.Read(word, [&] { return (this->*destination)(data.size()); }))
                                         : Expression(word));
    }
    return data;
  }

  Dataset ReadTable(const std::string& file, bool has_targets) const {
    Destinations wanted{.inputs = inputs_.empty() ? std::vector{Input(0)} : inputs_};
    for (const std::string& column : has_targets ? in_.GetAll("--target") : std::span<const std::string>()) {
      wanted.targets.push_back(Target(wanted.targets.size()));
      wanted.targets.back().names = {column};
    }
    Dataset data;
    for (const Array& value : in_.ReadAll(file, [&] { return wanted; })) {
      (data.x.size() < wanted.inputs.size() ? data.x : data.y).emplace_back(value);
    }
    if (has_targets && data.y.empty()) internal::Refuse("{} is not a table, as --target needs; give --y instead", file);
    return data;
  }

  const Invocation& in_;
  LayerInfo model_;
  std::vector<Destination> inputs_;
};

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
  const Dataset data = DataReader(in).Read();
  const auto response = in.Shown(internal::TrainOnBatch(in.session(), in.Get("MODEL"), data,
                                                        {.feeds = FeedsOf(in), .request_id = in.Get("--request-id")}));
  in.PrintLine(Figures(response.logs()));
}

void Fit(const Invocation& in) {
  const DataReader reader(in);
  const Dataset data = reader.Read();  // It is read first, and so sets the order of the columns.
  FitOptions options{.epochs = ParseInteger(in.Get("--epochs", "1")),
                     .initial_epoch = ParseInteger(in.Get("--initial-epoch", "0")),
                     .batch_size = ParseInteger(in.Get("--batch-size", "32")),
                     .shuffle = !in.Has("--no-shuffle"),
                     .seed = ParseInteger(in.Get("--seed", "0")),
                     .feeds = FeedsOf(in),
                     .request_id = in.Get("--request-id")};
  if (in.Has("--validation-x") || in.Has("--validation-y") || in.Has("--validation-sample-weight")) {
    options.validation_data = reader.Read("--validation-");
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
  const Dataset data = DataReader(in).Read();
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
        kTarget,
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
      {"train-on-batch",
       "Make one training step",
       {kModel, kX, kY, kTarget, kSampleWeight, kFeed, kRequestId},
       TrainOnBatch},
      {"evaluate", "Print its loss and metrics", {kModel, kX, kY, kTarget, kSampleWeight, kBatchSize, kFeed}, Evaluate},
  };
}

}  // namespace tensord::ctl
