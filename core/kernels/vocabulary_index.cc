#include "core/kernels/vocabulary_index.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/kernels/hashes.h"

namespace tensord::core {

std::string_view KeyAt(const Tensor& keys, int64_t index) {
  if (IsString(keys.dtype())) return keys.text(index);
  return {reinterpret_cast<const char*>(&keys.elements<int64_t>()[index]), sizeof(int64_t)};
}

VocabularyIndex::VocabularyIndex(const Context& context, const Tensor& vocabulary, bool lasting)
    : vocabulary_(vocabulary), cancellation_(context.cancellation) {
  constexpr int64_t kCostOfEntry = 64;  // Each misses the cache.
  const Recipe recipe{Recipe::Kind::kVocabularyIndex};
  const size_t size = std::bit_ceil<uint64_t>(2 * vocabulary.count());
  table_ = vocabulary.buffer().FindDerived(recipe).value_or(nullptr);
  if (table_) {
    slots_ = {reinterpret_cast<const int64_t*>(table_->data()), size};
    return;
  }

  auto table = std::make_shared<Buffer>(context.memory, static_cast<int64_t>(size * sizeof(int64_t)));
  const std::span slots(reinterpret_cast<int64_t*>(table->data()), size);
  slots_ = slots;
  std::ranges::fill(slots, -1);
  context.SerialFor(vocabulary.count(), kCostOfEntry, [&](int64_t begin, int64_t end) {
    for (int64_t place = begin; place < end; ++place) {
      if (int64_t& slot = slots[SlotOf(KeyAt(vocabulary, place))]; slot < 0) slot = place;
    }
  });
  table_ = std::move(table);
  if (lasting) vocabulary.buffer().KeepDerived(recipe, table_);
}

size_t VocabularyIndex::SlotOf(std::string_view key) const {
  const uint64_t hash = FarmFingerprint(key);
  for (size_t probe = 0;; ++probe) {
    cancellation_.CheckAtTimes(probe);  // Keys can be chosen to collide.
    const size_t slot = (hash + probe) & (slots_.size() - 1);
    if (slots_[slot] < 0 || KeyAt(vocabulary_, slots_[slot]) == key) return slot;
  }
}

}  // namespace tensord::core
