#include "core/session/handles.h"

#include <fmt/core.h>

#include <functional>

#include "core/base/random_bits.h"

namespace tensord::core {

// Lists things under random keys for as long as they live.
template <class T>
class Handles::Table : public std::enable_shared_from_this<Table<T>> {
 public:
  // `rest` follows the key in T's constructor.
  template <class... Rest>
  std::shared_ptr<T> Add(Rest&&... rest) {
    const std::string key = fmt::format("{:016x}{:016x}", RandomBits(), RandomBits());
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

void Handles::Holder::Release(std::string_view handle) {
  const std::lock_guard lock(mutex_);
  values_.erase(handle);
}

Handles::Handles() : entries_(std::make_shared<Table<const Entry>>()), holders_(std::make_shared<Table<Holder>>()) {}

Handles::Owner Handles::Add(AnyTensor value, MemoryBudget& memory) {
  constexpr int64_t kBytesPerHandle = 512;
  return entries_->Add(std::move(value), Charge(memory, kBytesPerHandle));
}

std::shared_ptr<Handles::Holder> Handles::AddHolder() { return holders_->Add(); }

Handles::Owner Handles::Find(std::string_view handle) const { return entries_->Find(handle); }

std::shared_ptr<Handles::Holder> Handles::FindHolder(std::string_view id) const { return holders_->Find(id); }

}  // namespace tensord::core
