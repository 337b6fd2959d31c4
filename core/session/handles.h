#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/base/memory_budget.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// The values that a session has beside its State: in no version and in no store. The table owns none of them, so each
// goes with its last owner. Any thread may call any method.
class Handles {
 public:
  struct Entry {
    std::string handle;
    AnyTensor value;
    Charge charge;
  };
  using Owner = std::shared_ptr<const Entry>;

  Handles();

  // The handle is random, so it never comes to mean another value, on any server.
  Owner Add(AnyTensor value, MemoryBudget& memory);
  // Null if there is none.
  Owner Find(std::string_view handle) const;

 private:
  struct Table;

  std::shared_ptr<Table> table_;  // Shared with the owners, which may outlive the session.
};

}  // namespace tensord::core
