#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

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

  // Owns values on behalf of one client.
  class Holder {
   public:
    explicit Holder(std::string id) : id_(std::move(id)) {}

    const std::string& id() const { return id_; }
    void Adopt(Owner value);
    // Ignores one that it does not own.
    void Release(std::string_view handle_or_group);

   private:
    std::string id_;
    std::mutex mutex_;
    std::map<std::string_view, Owner> values_;
  };

  Handles();

  // Handles and ids are random, so they never come to mean another, on any server.
  Owner Add(AnyTensor value, MemoryBudget& memory, std::string_view group = {});
  std::shared_ptr<Holder> AddHolder();
  // Null if there is none.
  Owner Find(std::string_view handle) const;
  std::shared_ptr<Holder> FindHolder(std::string_view id) const;

 private:
  template <class T>
  class Table;

  // Shared with what they list, which may outlive the session.
  std::shared_ptr<Table<const Entry>> entries_;
  std::shared_ptr<Table<Holder>> holders_;
};

}  // namespace tensord::core
