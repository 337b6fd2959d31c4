#include "core/tensor/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace tensord::core {
namespace {

constexpr std::align_val_t kAlignment{64};
constexpr int64_t kBookkeepingBytes = 256;
constexpr size_t kMostDerived = 2;  // Weights as they are, and transposed for the gradient.

// Huge pages spare a large buffer most of its page faults and TLB misses.
void AdviseHugePages(void* data, size_t size) {
  constexpr size_t kHugePage = size_t{2} << 20U;
  if (size >= 2 * kHugePage && std::align(kHugePage, kHugePage, data, size) != nullptr) {
    madvise(data, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace

Buffer::Buffer(MemoryBudget& budget, int64_t size)
    : charge_(budget, std::min(size, INT64_MAX - kBookkeepingBytes) + kBookkeepingBytes),
      data_(static_cast<std::byte*>(::operator new(size, kAlignment))) {
  AdviseHugePages(data_, size);
}

Buffer::~Buffer() { ::operator delete(data_, kAlignment); }

std::optional<std::shared_ptr<const Buffer>> Buffer::FindDerived(const Ints& recipe) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [made_by, derived] : derived_) {
    if (made_by == recipe) return derived;
  }
  return std::nullopt;
}

void Buffer::KeepDerived(Ints recipe, std::shared_ptr<const Buffer> derived) const {
  const std::lock_guard lock(mutex_);
  std::erase_if(derived_, [&](const auto& kept) { return kept.first == recipe; });
  if (derived_.size() == kMostDerived) derived_.erase(derived_.begin());
  derived_.emplace_back(std::move(recipe), std::move(derived));
}

}  // namespace tensord::core
