#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/memory_budget.h"
#include "core/models/json.h"

// What a model is compiled with. As an optimizer's Definition it is an object with `optimizer`, and with `loss`,
// `loss_weights` and `metrics` as lists with an item for each output. Null stands for no loss.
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
Json ReadCompilation(const CompileChoices& choices, std::span<const std::string> outputs, Charge& charge);
// From a file of any version. A metric that is not supported is left out, with a warning.
Json ReadCompilation(const Json& stored, std::span<const std::string> outputs, std::vector<std::string>& warnings);

// Keras's `compile_config`, for a model whose outputs are a dict with those keys, or else none.
Json SerializeCompilation(Json compilation, double learning_rate, std::span<const std::string> keys);

}  // namespace tensord::core
