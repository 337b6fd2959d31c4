#include "core/session/handles.h"

#include <fmt/core.h>

#include <functional>

#include "core/base/random_bits.h"

namespace tensord::core {
namespace {

// The handles of a group start alike, and so are neighbours in a holder's map.
std::string PrefixOfGroup(std::string_view group) { return group.empty() ? "" : fmt::format("{}/", group); }

}  // namespace

// Lists things under random keys for as long as they live.
template <class T>
class Handles::Table : public std::enable_shared_from_this<Table<T>> {
 public:
  // `rest` follows the key in T's constructor.
  template <class... Rest>
  std::shared_ptr<T> Add(std::string_view prefix, Rest&&... rest) {
    const std::string key = fmt::format("{}{:016x}{:016x}", prefix, RandomBits(), RandomBits());
    const auto drop = [table = this->shared_from_this(), key](T* dropped) {
      const std::unique_ptr<T> item(dropped);
      const std::lock_guard lock(table->mutex_);
      table->items_.erase(key);
    };
    std::shared_ptr<T> item(new T{key, std::forward<Rest>(rest)...}, drop);
    const std::lock_guard lock(mutex_);
    items_.emplace(key, item);
    return item;
  }

  std::shared_ptr<T> Find(std::string_view key) {
    const std::lock_guard lock(mutex_);
    const auto found = items_.find(key);
    return found != items_.end() ? found->second.lock() : nullptr;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<T>, std::less<>> items_;
};

void Handles::Holder::Adopt(Owner value) {
  const std::string_view handle = value->handle;
  const std::lock_guard lock(mutex_);
  values_.emplace(handle, std::move(value));
}

void Handles::Holder::Release(std::string_view handle_or_group) {
  const std::lock_guard lock(mutex_);
  if (handle_or_group.empty() || values_.erase(handle_or_group) > 0) return;
  const std::string prefix = PrefixOfGroup(handle_or_group);
  for (auto value = values_.lower_bound(prefix); value != values_.end() && value->first.starts_with(prefix);) {
    value = values_.erase(value);
  }
}

Handles::Handles() : entries_(std::make_shared<Table<const Entry>>()), holders_(std::make_shared<Table<Holder>>()) {}

Handles::Owner Handles::Add(AnyTensor value, MemoryBudget& memory, std::string_view group) {
  constexpr int64_t kBytesPerHandle = 1024;
  return entries_->Add(PrefixOfGroup(group), std::move(value), Charge(memory, kBytesPerHandle));
}

std::shared_ptr<Handles::Holder> Handles::AddHolder() { return holders_->Add(""); }

Handles::Owner Handles::Find(std::string_view handle) const { return entries_->Find(handle); }

std::shared_ptr<Handles::Holder> Handles::FindHolder(std::string_view id) const { return holders_->Find(id); }

}  // namespace tensord::core
