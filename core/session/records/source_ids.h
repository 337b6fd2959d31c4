#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>

#include "core/ops/source.h"

namespace tensord::core {

// The patches that a store has on top of a variable's value.
struct Journal {
  int64_t patches = 0;
  int64_t bytes = 0;  // What they count for.
};

// The numbers by which the records of one version of a session refer to its sources. It does not keep them alive.
class SourceIds {
 public:
  // No source has had this id or a higher one.
  int64_t next() const { return next_; }
  void Reserve(int64_t next) { next_ = std::max(next_, next); }

  // These give 0 and null for one that is unknown.
  int64_t IdOf(const Source& source) const { return FindOr(by_source_, &source); }
  const Source* Find(int64_t id) const { return FindOr(by_id_, id); }

  void Add(int64_t id, const Source& source) {
    by_id_[id] = &source;
    by_source_[&source] = id;
    Reserve(id + 1);
  }
  void Remove(const Source& source) {
    journals_.erase(&source);
    by_id_.erase(IdOf(source));
    by_source_.erase(&source);
  }

  Journal JournalOf(const Source& variable) const { return FindOr(journals_, &variable); }
  void SetJournal(const Source& variable, Journal journal) {
    journals_.erase(&variable);
    if (journal.patches > 0) journals_.emplace(&variable, journal);
  }

 private:
  template <class Key, class Mapped>
  static Mapped FindOr(const std::unordered_map<Key, Mapped>& map, Key key) {
    const auto found = map.find(key);
    return found != map.end() ? found->second : Mapped();
  }

  int64_t next_ = 1;
  std::unordered_map<int64_t, const Source*> by_id_;
  std::unordered_map<const Source*, int64_t> by_source_;
  std::unordered_map<const Source*, Journal> journals_;
};

}  // namespace tensord::core
