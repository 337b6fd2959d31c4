#pragma once

#include <vector>

#include "core/ops/argument.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

class Editor;
class Scope;

// Outputs to give and variables to update, all from the values as they were before.
struct Computation {
  struct Update {
    Symbol variable;
    Symbol value;
  };

  // Evaluates everything under the scope's feeds, makes the updates, and gives the outputs. `editor` may be null if
  // there are no updates.
  std::vector<AnyTensor> Run(const Scope& scope, Editor* editor) const;

  // The outputs, and then the new values.
  std::vector<Symbol> Results() const;

  std::vector<Symbol> outputs;
  std::vector<Update> updates;
};

}  // namespace tensord::core
