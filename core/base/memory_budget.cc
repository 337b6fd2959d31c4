#include "core/base/memory_budget.h"

#include <absl/cleanup/cleanup.h>

#include <mutex>

#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {
namespace {

thread_local MemoryBudget::Observer* thread_observer = nullptr;

}  // namespace

struct MemoryBudget::Common {
  std::function<void()> growth_watcher;
  std::mutex reclaiming;  // So that a charge does not fail while another thread frees the last thing that can go.
  Reclaimer reclaimer;
};

MemoryBudget::MemoryBudget(int64_t limit, std::string_view flag)
    : limit_(limit), flag_(flag), common_(std::make_shared<Common>()) {}

MemoryBudget::MemoryBudget(int64_t limit, std::string_view flag, std::shared_ptr<MemoryBudget> whole)
    : limit_(limit), flag_(flag), whole_(std::move(whole)), common_(whole_->common_) {}

std::shared_ptr<MemoryBudget> MemoryBudget::MakePart(int64_t limit, std::string_view flag) {
  return std::make_shared<MemoryBudget>(limit, flag, Share());
}

void MemoryBudget::Observe(Observer* observer) { thread_observer = observer; }

void MemoryBudget::ReclaimWith(Reclaimer reclaimer) {
  const std::lock_guard lock(common_->reclaiming);
  common_->reclaimer = std::move(reclaimer);
}

void MemoryBudget::WatchGrowth(std::function<void()> watcher) { common_->growth_watcher = std::move(watcher); }

void MemoryBudget::Take(int64_t bytes) {
  for (MemoryBudget* budget = this; budget != nullptr; budget = budget->whole_.get()) {
    const auto lacking = [&] { return budget->TryToTake(bytes) ? 0 : std::max<int64_t>(bytes - budget->room(), 1); };
    if (lacking() == 0 || (bytes <= TightestLimit() && budget->Reclaim(lacking))) continue;
    for (MemoryBudget* taken = this; taken != budget; taken = taken->whole_.get()) taken->used_ -= bytes;
    if (thread_observer != nullptr) thread_observer->OnShortage(*this, bytes);
    FailToTake(bytes, *budget);
  }
  if (thread_observer != nullptr) thread_observer->OnTaken(*this, bytes);

  constexpr int64_t kGrowthStep = int64_t{1} << 20;
  thread_local int64_t unwatched = 0;
  unwatched += bytes;
  if (unwatched < kGrowthStep) return;
  unwatched = 0;
  if (common_->growth_watcher) common_->growth_watcher();
}

bool MemoryBudget::TryToTake(int64_t bytes) {
  for (int64_t before = used(); bytes <= limit_ - before;) {
    if (used_.compare_exchange_weak(before, before + bytes)) return true;
  }
  return false;
}

bool MemoryBudget::Reclaim(FunctionRef<int64_t()> lacking) {
  // What the thread frees here is not its own.
  const absl::Cleanup resume = [observer = std::exchange(thread_observer, nullptr)] { thread_observer = observer; };
  const std::lock_guard lock(common_->reclaiming);
  for (int64_t bytes = 0; (bytes = lacking()) > 0;) {
    if (!common_->reclaimer || !common_->reclaimer(*this, bytes)) return false;
  }
  return true;
}

void MemoryBudget::FailToTake(int64_t bytes, const MemoryBudget& full) const {
  // What others hold is not the caller's to know.
  const bool is_shared = &full != this && !full.whole_;
  throw ResourceExhausted(
      "out of memory: {} more is needed, and {} of the {} limit is in use{}; use smaller tensors, release some, or "
      "raise {}",
      FormatBytes(bytes), FormatBytes(is_shared ? used() : full.used()), FormatBytes(full.limit_),
      is_shared ? " here, apart from other sessions" : "", full.flag_);
}

void MemoryBudget::GiveBack(int64_t bytes) {
  for (MemoryBudget* budget = this; budget != nullptr; budget = budget->whole_.get()) budget->used_ -= bytes;
  if (thread_observer != nullptr) thread_observer->OnGivenBack(bytes);
}

Charge::Charge(MemoryBudget& budget, int64_t bytes) : budget_(budget.Share()) { Grow(bytes); }

Charge::~Charge() {
  if (bytes_ != 0) budget_->GiveBack(bytes_);
}

void Charge::Grow(int64_t bytes) {
  if (bytes == 0) return;
  budget_->Take(bytes);
  bytes_ += bytes;
}

}  // namespace tensord::core
