#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/memory_budget.h"
#include "core/tensor/shape.h"

namespace tensord::core {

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

  // A buffer keeps a few rearranged copies of its bytes, such as packed weights, which so last just as long as the
  // value that they were made from. `recipe` identifies the rearrangement. Null can be kept too, to note the recipe.
  std::optional<std::shared_ptr<const Buffer>> FindDerived(const Ints& recipe) const;
  void KeepDerived(Ints recipe, std::shared_ptr<const Buffer> derived) const;
  // For a sole owner that is about to overwrite the bytes.
  void DropDerived();
  // Drops the copies of one buffer that is charged to `budget`, and says whether any had some.
  static bool ReclaimDerived(const MemoryBudget& budget);

 private:
  using Derived = std::vector<std::pair<Ints, std::shared_ptr<const Buffer>>>;

  Charge charge_;
  std::byte* data_;
  mutable std::mutex mutex_;
  mutable Derived derived_;
  mutable bool is_listed_ = false;  // For ReclaimDerived to find. Only KeepDerived and a sole owner look at it.
};

}  // namespace tensord::core
