#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "core/kernels/context.h"
#include "core/tensor/buffer.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// The bytes of an element of strings or of int64.
std::string_view KeyAt(const Tensor& keys, int64_t index);

// A hash table over a vector of strings or of int64, which it borrows. Any thread may search it.
class VocabularyIndex {
 public:
  // If the vocabulary is `lasting`, the table hangs on its buffer and so is made only once.
  VocabularyIndex(const Context& context, const Tensor& vocabulary, bool lasting);

  // The first place of `key` in the vocabulary, or -1.
  int64_t Find(std::string_view key) const { return slots_[SlotOf(key)]; }

 private:
  // The one that has its place, or else the empty one that would.
  size_t SlotOf(std::string_view key) const;

  const Tensor& vocabulary_;
  const Cancellation& cancellation_;
  std::shared_ptr<const Buffer> table_;
  std::span<const int64_t> slots_;
};

}  // namespace tensord::core
