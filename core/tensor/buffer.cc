#include "core/tensor/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <unordered_set>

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

// The buffers that have had copies. Its mutex comes before theirs.
struct Originals {
  std::mutex mutex;
  std::unordered_set<const Buffer*> buffers;
};

Originals& AllOriginals() {
  static auto* const originals = new Originals;  // Static objects may hold buffers.
  return *originals;
}

}  // namespace

int64_t Buffer::Footprint(int64_t size) { return std::min(size, INT64_MAX - kBookkeepingBytes) + kBookkeepingBytes; }

Buffer::Buffer(MemoryBudget& budget, int64_t size)
    : charge_(budget, Footprint(size)), data_(static_cast<std::byte*>(::operator new(size, kAlignment))) {
  AdviseHugePages(data_, size);
}

Buffer::~Buffer() {
  DropDerived();
  ::operator delete(data_, kAlignment);
}

std::optional<std::shared_ptr<const Buffer>> Buffer::FindDerived(const Ints& recipe) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [made_by, derived] : derived_) {
    if (made_by == recipe) return derived;
  }
  return std::nullopt;
}

void Buffer::KeepDerived(Ints recipe, std::shared_ptr<const Buffer> derived) const {
  if (derived) {
    const std::lock_guard lock(AllOriginals().mutex);
    AllOriginals().buffers.insert(this);
    is_listed_ = true;
  }
  const std::lock_guard lock(mutex_);
  std::erase_if(derived_, [&](const auto& kept) { return kept.first == recipe; });
  if (derived_.size() == kMostDerived) derived_.erase(derived_.begin());
  derived_.emplace_back(std::move(recipe), std::move(derived));
}

void Buffer::DropDerived() {
  if (std::exchange(is_listed_, false)) {
    const std::lock_guard lock(AllOriginals().mutex);
    AllOriginals().buffers.erase(this);
  }
  derived_.clear();
}

bool Buffer::ReclaimDerived(const MemoryBudget& budget) {
  Derived dropped;  // Freed outside the locks.
  auto& [mutex, buffers] = AllOriginals();
  const std::lock_guard listing(mutex);
  const auto found = std::ranges::find_if(buffers, [&](const Buffer* each) { return each->charge_.IsWithin(budget); });
  if (found == buffers.end()) return false;
  const std::lock_guard lock((*found)->mutex_);
  dropped.swap((*found)->derived_);
  buffers.erase(found);
  return true;
}

}  // namespace tensord::core
