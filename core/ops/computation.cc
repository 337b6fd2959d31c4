#include "core/ops/computation.h"

#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/session/editor.h"
#include "core/session/scope.h"

namespace tensord::core {

std::vector<AnyTensor> Computation::Run(const Scope& scope, Editor* editor) const {
  scope.CheckFeedsUsed();
  for (const auto& [variable, value] : updates) {
    if (scope.IsFed(variable)) {
      throw InvalidArgument("the variable {} is both fed and updated; drop one of the two",
                            Quoted(variable.source->name));
    }
  }

  std::vector<AnyTensor> values = scope.Evaluate(Results());
  for (size_t i = 0; i < updates.size(); ++i) {
    const Source& variable = *updates[i].variable.source;
    AnyTensor& value = values[outputs.size() + i];
    CheckAssignable(TypeOf(value), variable);  // Sizes that were unknown are known now.
    editor->Assign(variable, std::move(value));
  }
  values.resize(outputs.size());
  return values;
}

std::vector<Symbol> Computation::Results() const {
  std::vector<Symbol> results = outputs;
  for (const Update& update : updates) results.push_back(update.value);
  return results;
}

}  // namespace tensord::core
