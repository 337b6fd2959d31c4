#include "core/runtime/plan_cache.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tensord::core {

std::shared_ptr<const CompiledTrace> PlanCache::Find(std::string_view key, uint64_t user) {
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) {
    ++stats_.misses;
    return nullptr;
  }
  ++stats_.hits;
  entries_.splice(entries_.begin(), entries_, found->second);
  entries_.front().last_user = user;
  return entries_.front().compiled;
}

void PlanCache::Insert(std::string key, std::shared_ptr<const CompiledTrace> compiled, int64_t bytes, uint64_t user,
                       Payer payer) {
  Entries dropped;
  const std::lock_guard lock(mutex_);
  if (bytes > std::min(most_bytes_, payer.most_bytes) || by_key_.contains(key)) return;
  entries_.push_front({std::move(key), std::move(compiled), bytes, user, user, payer});
  by_key_[entries_.front().key] = entries_.begin();
  bytes_ += bytes;
  int64_t room = payer.most_bytes;
  for (auto next = entries_.begin(); bytes_ > payer.most_bytes && next != entries_.end();) {
    const auto entry = next++;
    if (entry->payer.identity != payer.identity) continue;
    if (entry->bytes <= room) {
      room -= entry->bytes;
    } else {
      Drop(entry, dropped);
      ++stats_.evictions;
    }
  }
  while (std::ssize(entries_) > most_plans_ || bytes_ > most_bytes_) {
    Drop(std::prev(entries_.end()), dropped);
    ++stats_.evictions;
  }
}

void PlanCache::Forget(uint64_t user) {
  DropAll([&](const Entry& entry) { return entry.first_user == user || entry.last_user == user; });
}

void PlanCache::ForgetChargedTo(const void* budget) {
  DropAll([&](const Entry& entry) { return entry.payer.budget == budget; });
}

void PlanCache::DropAll(FunctionRef<bool(const Entry&)> unwanted) {
  Entries dropped;
  const std::lock_guard lock(mutex_);
  for (auto next = entries_.begin(); next != entries_.end();) {
    if (const auto entry = next++; unwanted(*entry)) Drop(entry, dropped);
  }
}

void PlanCache::Drop(Entries::iterator entry, Entries& dropped) {
  bytes_ -= entry->bytes;
  by_key_.erase(entry->key);
  dropped.splice(dropped.end(), entries_, entry);
}

PlanCache::Stats PlanCache::stats() const {
  const std::lock_guard lock(mutex_);
  Stats stats = stats_;
  stats.size = std::ssize(entries_);
  return stats;
}

}  // namespace tensord::core
