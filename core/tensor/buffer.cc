#include "core/tensor/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <new>
#include <unordered_set>

namespace tensord::core {
namespace {

constexpr std::align_val_t kAlignment{64};
constexpr int64_t kBookkeepingBytes = 256;
constexpr int64_t kMostDerivedOfAKind = 4;

uint64_t NextBufferSerial() {
  static std::atomic<uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

Recipe RecipeOfOriginal() { return {Recipe::Kind::kOriginal}; }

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
    : charge_(budget, Footprint(size)),
      data_(static_cast<std::byte*>(::operator new(size, kAlignment))),
      serial_(NextBufferSerial()) {
  AdviseHugePages(data_, size);
}

Buffer::~Buffer() {
  DropDerived();
  ::operator delete(data_, kAlignment);
}

void Buffer::KeepDerived(Recipe recipe, std::shared_ptr<const void> derived) const {
  if (derived) {
    const std::lock_guard lock(AllOriginals().mutex);
    AllOriginals().buffers.insert(this);
    is_listed_ = true;
  }
  std::shared_ptr<const void> replaced;  // Freed outside the lock.
  const std::lock_guard lock(mutex_);
  auto place = std::ranges::find(derived_, recipe, &Derived::value_type::first);
  const auto is_alike = [&](const Derived::value_type& each) { return each.first.kind == recipe.kind; };
  if (place == derived_.end() && std::ranges::count_if(derived_, is_alike) == kMostDerivedOfAKind) {
    place = std::ranges::find_if(derived_, is_alike);
  }
  if (place != derived_.end()) {
    replaced = std::move(place->second);
    derived_.erase(place);
  }
  derived_.emplace_back(std::move(recipe), std::move(derived));
}

void Buffer::Reuse() {
  DropDerived();
  serial_ = NextBufferSerial();
  original_serial_ = 0;
}

std::shared_ptr<Buffer> Buffer::TakeOriginalIfUnused() const {
  std::shared_ptr<const void> original;  // Freed outside the lock.
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(derived_, RecipeOfOriginal(), &Derived::value_type::first);
  if (found == derived_.end()) return nullptr;
  original = std::move(found->second);
  derived_.erase(found);
  // Nobody can come by a new reference now. Dropping `original` on return orders the others' reads before our writes.
  if (original.use_count() > 1) return nullptr;
  return std::const_pointer_cast<Buffer>(std::static_pointer_cast<const Buffer>(original));
}

std::shared_ptr<Buffer> Buffer::Revise(MemoryBudget& budget, std::shared_ptr<Buffer> original, int64_t size,
                                       Extents changes, FunctionRef<void(std::byte*)> copy) {
  std::shared_ptr<Buffer> revision = original->TakeOriginalIfUnused();
  if (revision && revision->charge_.IsWithin(budget)) {
    revision->Reuse();
    for (const auto& [offset, length] : original->changes_) {
      std::copy_n(original->data_ + offset, length, revision->data_ + offset);
    }
  } else {
    revision = std::make_shared<Buffer>(budget, size);
    copy(revision->data_);
  }
  revision->original_serial_ = original->serial_;
  revision->changes_charge_ = Charge(budget, std::ssize(changes) * int64_t{sizeof(Extent)});
  revision->changes_ = std::move(changes);
  if (budget.CanSpare(0)) revision->KeepDerived(RecipeOfOriginal(), std::move(original));
  return revision;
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
