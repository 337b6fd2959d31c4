#include "core/session/run_computation.h"

#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {

std::vector<AnyTensor> RunComputation(const Computation& computation, const Scope& scope, Editor* editor) {
  const auto& [outputs, updates, outlines] = computation;
  scope.CheckFeedsUsed();
  for (const auto& [variable, value] : updates) {
    if (scope.IsFed(variable)) {
      throw InvalidArgument("the variable {} is both fed and updated; drop one of the two",
                            Quoted(variable.source->name));
    }
  }

  std::vector<AnyTensor> values = scope.Evaluate(computation.Results(), outlines.get());
  for (size_t i = 0; i < updates.size(); ++i) {
    const Source& variable = *updates[i].variable.source;
    AnyTensor& value = values[outputs.size() + i];
    CheckAssignable(TypeOf(value), variable);  // Sizes that were unknown are known now.
    editor->Assign(variable, std::move(value));
  }
  values.resize(outputs.size());
  return values;
}

}  // namespace tensord::core
