#include "core/session/handles.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <utility>

#include "core/base/random_bits.h"

namespace tensord::core {

struct Handles::Table {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<const Entry>, std::less<>> entries;
};

Handles::Handles() : table_(std::make_shared<Table>()) {}

Handles::Owner Handles::Add(AnyTensor value, MemoryBudget& memory) {
  constexpr int64_t kBytesPerHandle = 512;
  const auto drop = [table = table_](const Entry* dropped) {
    const std::unique_ptr<const Entry> entry(dropped);
    const std::lock_guard lock(table->mutex);
    table->entries.erase(entry->handle);
  };
  std::string handle = fmt::format("{:016x}{:016x}", RandomBits(), RandomBits());
  Owner owner(new Entry{std::move(handle), std::move(value), Charge(memory, kBytesPerHandle)}, drop);
  const std::lock_guard lock(table_->mutex);
  table_->entries.emplace(owner->handle, owner);
  return owner;
}

Handles::Owner Handles::Find(std::string_view handle) const {
  const std::lock_guard lock(table_->mutex);
  const auto found = table_->entries.find(handle);
  return found != table_->entries.end() ? found->second.lock() : nullptr;
}

}  // namespace tensord::core
