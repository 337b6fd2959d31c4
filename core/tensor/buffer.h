#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/memory_budget.h"
#include "core/tensor/shape.h"

namespace tensord::core {

// A run of bytes within a buffer.
struct Extent {
  int64_t offset;
  int64_t length;
};
using Extents = std::vector<Extent>;

// Identifies something that is made from a buffer's bytes. The kind says what type it has.
struct Recipe {
  enum class Kind : uint8_t { kOriginal, kPackedFactor, kWinogradKernel, kVocabularyIndex, kSteadyResults };

  Kind kind;
  Ints details;

  bool operator==(const Recipe&) const = default;
};

// Uninitialised bytes, aligned for any vector unit and charged to a budget. Whoever makes a buffer fills it; once it is
// shared it never changes, and any thread may read it.
class Buffer {
 public:
  // Throws Error(kResourceExhausted).
  Buffer(MemoryBudget& budget, int64_t size);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  // What one of `size` bytes is charged.
  static int64_t Footprint(int64_t size);

  std::byte* data() { return data_; }
  const std::byte* data() const { return data_; }

  // Equal only for one buffer with the same contents, even after it has gone.
  uint64_t serial() const { return serial_; }

  // A buffer keeps a few things that are made from its bytes, such as packed weights, which so last just as long as
  // the value. Null can be kept too, to note the recipe.
  template <class T = Buffer>
  std::optional<std::shared_ptr<const T>> FindDerived(const Recipe& recipe) const {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(derived_, recipe, &Derived::value_type::first);
    return found != derived_.end() ? std::optional(std::static_pointer_cast<const T>(found->second)) : std::nullopt;
  }
  void KeepDerived(Recipe recipe, std::shared_ptr<const void> derived) const;
  // For a sole owner that is about to overwrite the bytes.
  void Reuse();

  // A copy of `original` whose maker will write only within `changes`. It keeps `original` as something derived, and
  // its own next revision is made in those bytes if nothing else has them by then. So a large value that changes a
  // little at a time takes turns in two buffers, and is never copied whole. `copy` does that where it cannot be helped.
  static std::shared_ptr<Buffer> Revise(MemoryBudget& budget, std::shared_ptr<Buffer> original, int64_t size,
                                        Extents changes, FunctionRef<void(std::byte* to)> copy);
  // Where it may differ from `original`, if it is a revision of that. Otherwise null.
  const Extents* ChangesSince(const Buffer& original) const {
    return original.serial_ == original_serial_ ? &changes_ : nullptr;
  }

  // Drops the copies of one buffer that is charged to `budget`, and says whether any had some.
  static bool ReclaimDerived(const MemoryBudget& budget);

 private:
  using Derived = std::vector<std::pair<Recipe, std::shared_ptr<const void>>>;

  void DropDerived();
  std::shared_ptr<Buffer> TakeOriginalIfUnused() const;

  Charge charge_;
  std::byte* data_;
  uint64_t serial_;
  uint64_t original_serial_ = 0;
  Extents changes_;
  Charge changes_charge_;
  mutable std::mutex mutex_;
  mutable Derived derived_;
  mutable bool is_listed_ = false;  // For ReclaimDerived to find. Only KeepDerived and a sole owner look at it.
};

}  // namespace tensord::core
