#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/cancellation.h"
#include "core/base/memory_budget.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Makes a tensor of strings, one after another. Borrows its arguments; one thread uses it.
class StringPacker {
 public:
  StringPacker(MemoryBudget& memory, const Cancellation& cancellation)
      : memory_(memory), cancellation_(cancellation), charge_(memory) {}

  // Throws if memory is short, or if the call is cancelled.
  void Add(std::string_view text);
  int64_t count() const { return count_; }
  // `sizes` has room for just the strings that were added.
  Tensor Finish(Ints sizes) const;

 private:
  MemoryBudget& memory_;
  const Cancellation& cancellation_;
  Charge charge_;
  std::string packed_;
  int64_t count_ = 0;
};

// A tensor of the strings in a range, which has as many as `sizes` needs.
template <class Strings>
Tensor PackStrings(const Strings& strings, const Ints& sizes, MemoryBudget& memory, const Cancellation& cancellation) {
  StringPacker packer(memory, cancellation);
  for (const auto& text : strings) packer.Add(text);
  return packer.Finish(sizes);
}

}  // namespace tensord::core
