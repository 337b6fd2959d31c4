#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/base/resources.h"
#include "core/ops/source.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// A feed overrides any symbol, and must fit its type.
using Feeds = std::unordered_map<SymbolKey, AnyTensor>;

// The op calls that some outputs need, in order, and the tensors that they start from. It has no values, so it serves
// every evaluation of those outputs with the same tensors fed. It is immutable, and borrows the graph.
class Outline {
 public:
  enum class Role : uint8_t { kFeed, kVariable, kConstant, kCall };

  // Each result takes the next number.
  struct Entry {
    SymbolKey symbol;  // For a call, its first result.
    Role role;
  };

  // Throws Error(kFailedPrecondition), naming them all, if placeholders are not fed.
  Outline(std::span<const Symbol> outputs, const Feeds& feeds, const Resources& resources);

  // It may be asked even after its graph has gone.
  bool Serves(std::span<const Symbol> outputs, const Feeds& feeds) const;

  const std::vector<Entry>& entries() const { return entries_; }
  // Those that need a value: all but the calls, and the calls that need entropy.
  const std::vector<Entry>& needs() const { return needs_; }
  int64_t NumberOf(const Symbol& symbol) const { return numbers_.at(symbol); }
  int64_t tensor_count() const { return tensor_count_; }
  // Equal for outlines that compute the same from their needs.
  const std::string& key() const { return key_; }

 private:
  // Numbers a symbol that needs no call, and returns false for any other.
  bool TakeLeaf(const Symbol& symbol, const Feeds& feeds, std::vector<const Source*>& unfed);
  void AddCall(const Source& call, const Feeds& feeds);

  Charge charge_;
  std::vector<std::pair<uint64_t, int64_t>> outputs_;  // By serial and index, since an address may be used again.
  std::vector<SymbolKey> fed_;
  std::vector<Entry> entries_;
  std::vector<Entry> needs_;
  std::unordered_map<SymbolKey, int64_t> numbers_;
  int64_t tensor_count_ = 0;
  std::string key_;
};

// Keeps the last outline of something that is evaluated again and again. Any thread may use it.
class OutlineCache {
 public:
  // The outline is charged to `owner`, and not to whoever happens to ask first.
  explicit OutlineCache(MemoryBudget& owner) : owner_(owner.Share()) {}

  std::shared_ptr<const Outline> Get(std::span<const Symbol> outputs, const Feeds& feeds, const Resources& resources);

 private:
  std::shared_ptr<MemoryBudget> owner_;
  std::mutex mutex_;
  std::shared_ptr<const Outline> last_;
};

inline void AppendToKey(int64_t number, std::string& key) {
  key.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

}  // namespace tensord::core
