#include "core/session/prepared_graphs.h"

#include <algorithm>

#include "core/base/allowance.h"

namespace tensord::core {

std::shared_ptr<const void> PreparedGraphs::Find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::first);
  if (found == entries_.end()) return nullptr;
  std::rotate(found, found + 1, entries_.end());
  return entries_.back().second;
}

void PreparedGraphs::Keep(const State& state, std::string key, std::shared_ptr<const void> graph,
                          const Resources& resources) {
  constexpr size_t kMostEntries = 8;

  constexpr int64_t kFewestCalls = 8;
  constexpr int64_t kMostCalls = 16384;
  // Nothing reclaims these, so those of a session stay within an eighth of the memory.
  const int64_t most_calls = resources.memory.TightestLimit() / (8 * int64_t{kMostEntries} * 2 * kBytesPerSource);
  const int64_t calls = resources.allowance->new_nodes();
  if (!Has(state) || key.size() > kLongestKey || calls < kFewestCalls || calls > std::min(most_calls, kMostCalls) ||
      !resources.memory.CanSpare(0)) {
    return;
  }
  Entry oldest;  // Freed outside the lock.
  PreparedGraphs& graphs = *state.prepared;
  const std::lock_guard lock(graphs.mutex_);
  graphs.entries_.emplace_back(std::move(key), std::move(graph));
  if (graphs.entries_.size() <= kMostEntries) return;
  oldest = std::move(graphs.entries_.front());
  graphs.entries_.erase(graphs.entries_.begin());
}

}  // namespace tensord::core
