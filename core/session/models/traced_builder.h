#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/ops/computation.h"
#include "core/ops/function.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

// Makes a traced model of a session's variables and tensors. Bad input throws Error(kInvalidArgument). Borrows
// `objects`.
class TracedBuilder {
 public:
  TracedBuilder(ObjectEditor& objects, std::string_view own_name, std::string_view class_name);

  // `edge` is kWeightsEdge or kStateEdge. The variables come before the functions.
  void AddVariable(std::string_view edge, std::string_view path, const Symbol& variable);
  // A name of an input or an output that is repeated gets a number. A variable that is in neither dict joins the state.
  void AddFunction(const std::string& name, std::vector<NamedTensor> inputs, Computation computation,
                   std::vector<std::string> output_names);
  // The same for a function, under other names for its inputs and outputs unless those are empty.
  void AddFunction(const std::string& name, const Function& function, std::vector<std::string> input_names,
                   std::vector<std::string> output_names);

  // The caller has to name the model.
  ObjectId Finish() const;

 private:
  void AddUnlistedVariables(const Function& function);

  ObjectEditor& objects_;
  ObjectId model_;
  std::unordered_set<SymbolKey> variables_;
  int64_t renamed_count_ = 0;
};

}  // namespace tensord::core
