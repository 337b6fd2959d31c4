#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/session/state.h"

namespace tensord::core {

// The graphs that the last few requests expanded, such as that of `m(x)` or of a training step, so that a request
// that is sent again need not. A graph depends on names, objects and settings, but on no value. So the versions of a
// session share one of these for as long as only values change. Any thread may use it.
class PreparedGraphs {
 public:
  static constexpr size_t kLongestKey = 4096;

  explicit PreparedGraphs(const State& state)
      : names_(state.names), objects_(state.objects), settings_(state.settings) {}

  // For a version that is finished: gives it new ones, unless those of an earlier version still serve.
  static void Renew(State& state) {
    if (!Has(state)) state.prepared = std::make_shared<PreparedGraphs>(state);
  }

  // `key` says all else that the graph depends on, and so what its type is. Null if there is none.
  template <class Graph>
  static std::shared_ptr<const Graph> Find(const State& state, const std::string& key) {
    return Has(state) ? std::static_pointer_cast<const Graph>(state.prepared->Find(key)) : nullptr;
  }

  // For a graph that the call with these resources has just expanded. It is not kept if it is very small or very
  // large, or if memory is short.
  static void Keep(const State& state, std::string key, std::shared_ptr<const void> graph, const Resources& resources);

 private:
  using Entry = std::pair<std::string, std::shared_ptr<const void>>;

  static bool Has(const State& state) { return state.prepared && state.prepared->Serves(state); }
  bool Serves(const State& state) const {
    return names_.IsCopyOf(state.names) && objects_.IsCopyOf(state.objects) && settings_ == state.settings;
  }
  std::shared_ptr<const void> Find(const std::string& key);

  const PersistentMap<std::string, Binding> names_;
  const ObjectGraph objects_;
  const Settings settings_;

  std::mutex mutex_;
  std::vector<Entry> entries_;  // In the order of their last use.
};

}  // namespace tensord::core
