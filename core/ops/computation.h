#pragma once

#include <memory>
#include <vector>

#include "core/ops/argument.h"

namespace tensord::core {

class OutlineCache;

// Outputs to give and variables to update, all from the values as they were before.
struct Computation {
  struct Update {
    Symbol variable;
    Symbol value;
  };

  // The outputs, and then the new values.
  std::vector<Symbol> Results() const {
    std::vector<Symbol> results = outputs;
    for (const Update& update : updates) results.push_back(update.value);
    return results;
  }

  std::vector<Symbol> outputs;
  std::vector<Update> updates;
  std::shared_ptr<OutlineCache> outlines;  // Null unless it is run again and again.
};

}  // namespace tensord::core
