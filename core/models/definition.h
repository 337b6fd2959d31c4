#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/memory_budget.h"
#include "core/graph/settings.h"
#include "core/models/json.h"
#include "core/ops/argument.h"

namespace tensord::core {

class Function;

// What a layer, a model or an optimizer is, in Keras's JSON, which is also its stored form. It has been checked, and is
// immutable. Any thread may use it.
//
// A layer's has `class_name` and `config`, without the name and `trainable`, which are the object's. So has a model's,
// but the entries of its layers have no config, since those layers are its children. Either may have `has_chosen_name`,
// which tells a user's name from a generated one, and the `precision` that it was loaded with. An optimizer's is
// Keras's `compile_config`.
class Definition {
 public:
  Definition(Json json, MemoryBudget& memory);
  static std::shared_ptr<const Definition> FromText(std::string_view text, MemoryBudget& memory);

  const Json& json() const { return *json_; }
  std::string_view class_name() const { return TextOf(*json_, "class_name"); }
  const Json& config() const { return MemberOf(*json_, "config"); }
  std::optional<Precision> precision() const;
  // A copy of `json()` that has it.
  Json WithPrecision(Precision precision) const;

  // A model in inference mode, which is traced the first time that it is asked for.
  const Function& Inference(FunctionRef<std::shared_ptr<const Function>()> trace) const;
  // Tensors that are made of the config, such as a vocabulary, likewise.
  const std::vector<Symbol>& Constants(FunctionRef<std::vector<Symbol>()> make) const;

 private:
  Charge charge_;
  std::shared_ptr<const Json> json_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Function> inference_;
  mutable std::vector<Symbol> constants_;
};

}  // namespace tensord::core
