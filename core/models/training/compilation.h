#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/memory_budget.h"
#include "core/models/json.h"
#include "core/models/training/compiled_model.h"

// What a model is compiled with. As an optimizer's Definition it is an object with `optimizer`, and with `loss`,
// `loss_weights` and `metrics` as lists with an item for each output. Null stands for no loss. It may also have:
//
//   loss_scale      the settings of a LossScaleOptimizer around the optimizer
//   keras_version   that of the model, if it has one
//   legacy          true for one of Keras 2's legacy optimizers
//   untrainable     why the file's optimizer cannot be followed, in whose place there is then a plain SGD
namespace tensord::core {

// A class or function by name, with its options in JSON or nothing.
struct Choice {
  std::string_view name;
  std::string_view config;
};

struct CompileChoices {
  Choice optimizer;
  std::vector<Choice> losses;  // One for all outputs, or one for each.
  std::vector<double> loss_weights;
  std::vector<Choice> metrics;  // For every output.
};

// Both throw Error(kInvalidArgument), which lists all that is wrong.
Json ReadCompilation(const CompileChoices& choices, const CompiledModel& model, Charge& charge);
// From a file of any version. A metric or an optimizer that is not supported is left out, with a warning.
Json ReadCompilation(const Json& stored, const CompiledModel& model, std::vector<std::string>& warnings);

// Keras's `compile_config`, for a model whose outputs are a dict with those keys, or else none. `optimizer` is from
// Optimizer::Serialize.
Json SerializeCompilation(const Json& compilation, Json optimizer, std::span<const std::string> keys);

}  // namespace tensord::core
