#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tensord/array.h"
#include "tensord/expression.h"
#include "tensord/files.h"
#include "tensord/function.h"
#include "tensord/keras_config.h"
#include "tensord/layer.h"
#include "tensord/precision.h"
#include "tensord/timeout.h"

namespace tensord {

struct SequentialOptions {
  std::optional<Expression> input;  // A placeholder, which builds the model at once. Otherwise its first call does.
  std::string name;
};

// A function of a traced model, with a name for each input and output. With none, it keeps its own.
struct Signature {
  std::string name;
  Function function;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

// The variables are given by path, and are shared. Any other that a function uses joins the state.
struct TracedModelOptions {
  std::vector<Child> weights;
  std::vector<Child> state;
  std::string class_name;
  std::string name;
};

struct LoadModelOptions {
  std::string name;
  bool replace = false;       // Takes `name` from whatever has it, in the same commit.
  bool skip_compile = false;  // Leaves out the file's loss, metrics and optimizer.
  // Told each part of the file's training settings that was left out. None changes what the model predicts.
  std::function<void(const std::string&)> on_warning;
  ProgressCallback progress;
  std::optional<Timeout> timeout;      // For each chunk, and for the answer. The client's own if absent.
  std::optional<Precision> precision;  // For inference. As the file says if absent.
};

struct LoadWeightsOptions {
  // Told each part of the file that was left out. None changes what the model predicts.
  std::function<void(const std::string&)> on_warning;
  ProgressCallback progress;
  std::optional<Timeout> timeout;  // For each chunk, and for the answer.
};

struct SaveModelOptions {
  bool skip_compile = false;
  ProgressCallback progress;  // The size is not known beforehand, so `total_bytes` is zero.
  std::optional<Timeout> timeout;
};

struct CompileOptions {
  KerasObject optimizer = "rmsprop";
  std::vector<KerasObject> losses;   // One for all outputs, or one for each.
  std::vector<double> loss_weights;  // One for each output, or none.
  std::vector<KerasObject> metrics;  // Each is computed for every output.
};

// Samples, along the first axis of each tensor. An Array is sent with the call; a tensor of the session is not.
struct Dataset {
  std::vector<Expression> x;              // One for each input of the model.
  std::vector<Expression> y;              // One for each output.
  std::vector<Expression> sample_weight;  // None, one for all outputs, or one for each.
};

// "loss" and the metrics, under Keras's names.
using Logs = std::map<std::string, double, std::less<>>;

struct TrainOnBatchOptions {
  Feeds feeds;             // For the placeholders that the data needs.
  std::string request_id;  // As in RequestOptions.
  std::optional<Timeout> timeout;
};

struct FitProgress {
  std::int64_t epoch;  // Counted from 0.
  std::int64_t step;   // How many of the epoch's `steps` are made.
  std::int64_t steps;
  Logs logs;       // Means over the epoch so far.
  bool committed;  // The epoch is over, and stored. This is reported once for each.
};

struct FitOptions {
  std::int64_t epochs = 1;
  std::int64_t initial_epoch = 0;  // The epochs before it are left out, and `epochs` counts them too.
  std::int64_t batch_size = 32;
  bool shuffle = true;  // The order follows from `seed` and the optimizer's step.
  std::int64_t seed = 0;
  std::optional<Dataset> validation_data;  // Evaluated after each epoch, into logs that start with "val_".
  Feeds feeds;
  // Called on this thread, a few times a second and after each epoch. To stop training, throw.
  std::function<void(const FitProgress&)> progress;
  // A repeat with this id, even from another process, skips the epochs that were committed in the last ten minutes.
  std::string request_id;
  std::optional<Timeout> timeout;  // For each report, not for the whole.
};

struct EvaluateOptions {
  std::int64_t batch_size = 32;
  Feeds feeds;
  std::optional<Timeout> timeout;
};

// A Keras model: a layer made of layers, which can also predict, be trained and be saved. A traced model, as from a
// `.tensord` file, has functions in place of layers, such as `model["generate"]`, and its variables by path under
// `model["weights"]` and `model["state"]`.
class Model : public Layer {
 public:
  // Makes no call: `Model(model["backbone"])`. If the object is no model, the first use says so.
  explicit Model(const Object& object) : Layer(object) {}

  // In order, without inputs and ops.
  std::vector<Layer> Layers() const;
  // The table that Keras's `summary` prints.
  std::string Summary() const;

  // Run the model in inference mode, on all samples at once. Predict is for one input and one output.
  Array Predict(const Array& input, std::optional<Timeout> timeout = {}) const;
  std::vector<Array> PredictAll(const std::vector<Array>& inputs, std::optional<Timeout> timeout = {}) const;
  // The same as a Function, for inputs by name and for streams.
  Function AsFunction() const;

  // Gives the model a new optimizer, which is its child "optimizer".
  void Compile(const CompileOptions& options) const;
  // Makes one step, and returns the logs from before it.
  Logs TrainOnBatch(const Dataset& batch, const TrainOnBatchOptions& options = {}) const;
  // Returns the logs of each epoch. Each commits as it ends, and so stays if a later one fails. After a broken
  // connection, training goes on from the last of them.
  std::vector<Logs> Fit(const Dataset& data, const FitOptions& options = {}) const;
  // In inference mode. Like predicting, it changes nothing but the states of stateful layers.
  Logs Evaluate(const Dataset& data, const EvaluateOptions& options = {}) const;

  // Takes the weights in a `.weights.h5`, `.keras`, `.h5` or `.tensord` file on this machine, all or none. It must be
  // built.
  void LoadWeights(const std::filesystem::path& path, const LoadWeightsOptions& options = {}) const;
  // Writes a `.keras` file on this machine, or for a traced model a `.tensord` file, whole or not at all.
  void Save(const std::filesystem::path& path, const SaveModelOptions& options = {}) const;
};

}  // namespace tensord
