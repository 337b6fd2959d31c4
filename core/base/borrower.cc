#include "core/base/borrower.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <cassert>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "core/base/error.h"

namespace tensord::core {
namespace {

thread_local Borrower* current_borrower = nullptr;

// What the call could take if it were the only one.
int64_t MostRoomIn(const MemoryBudget& budget) {
  const int64_t own = Borrower::RoomIfAlone(budget);
  return budget.whole() != nullptr ? std::min(own, MostRoomIn(*budget.whole())) : own;
}

// Frees caches and idle sessions if that is the only way for `bytes` ever to fit. Says whether it was, and is enough.
bool ReclaimFor(MemoryBudget& budget, int64_t bytes) {
  if (bytes > budget.TightestLimit() || bytes <= MostRoomIn(budget)) return false;
  for (MemoryBudget* each = &budget; each != nullptr; each = each->whole()) {
    if (!each->Reclaim([&] { return bytes - Borrower::RoomIfAlone(*each); })) return false;
  }
  return true;
}

// Those that are in the way may run for hours, so a call that has had to wait takes the room of what is idle.
void ReclaimBesideOthers(MemoryBudget& budget, int64_t bytes) {
  constexpr int64_t kSpareShare = 8;  // More than the queue's margin.
  for (MemoryBudget* each = &budget; each != nullptr; each = each->whole()) {
    each->Reclaim([&] { return bytes + each->limit() / kSpareShare - each->room(); });
  }
}

}  // namespace

Borrower::Borrower(MemoryQueue& queue, const Cancellation& cancellation) : queue_(queue), cancellation_(cancellation) {
  assert(current_borrower == nullptr);
  current_borrower = this;
  MemoryBudget::Observe(this);
}

Borrower::~Borrower() {
  MemoryBudget::Observe(nullptr);
  current_borrower = nullptr;
  if (has_joined_) queue_.Leave(member_);
}

void Borrower::WithRoom(MemoryBudget& budget, int64_t bytes, FunctionRef<void()> work) {
  if (current_borrower == nullptr) return work();
  current_borrower->Run(budget, bytes, work);
}

// The queue takes the sessions that others are using for lasting memory, though they may soon be idle.
bool Borrower::MayFitOnceOthersEnd(const MemoryBudget& budget, int64_t bytes) const {
  return bytes <= budget.TightestLimit() && !member_.is_way_out() && queue_.HasOtherThan(member_);
}

// An enclosing WithRoom may still get the room by letting go of what this one cannot, so only the outermost lingers.
void Borrower::AwaitOrRefuse(MemoryBudget& budget, int64_t least, bool has_run_short) {
  constexpr std::chrono::seconds kLongestLinger{2};
  for (std::optional<TimePoint> end; !Await(budget, {std::max(work_level_, message_level_)}, has_run_short);) {
    if (!end) end = Now() + kLongestLinger;
    if (depth_ > 1 || Now() >= *end || least <= MostRoomIn(budget) || !MayFitOnceOthersEnd(budget, least)) {
      const Charge trial(budget, least);
      return;
    }
    const Pause pause;
    std::this_thread::sleep_for(Cancellation::kPollInterval);
    cancellation_.Check();
  }
}

void Borrower::Run(MemoryBudget& budget, int64_t bytes, FunctionRef<void()> work) {
  const int64_t commits = commits_;
  const int64_t outer_level = work_level_;
  ++depth_;
  const absl::Cleanup restore = [&] {
    --depth_;
    work_level_ = outer_level;
    Lower(std::max(work_level_, message_level_));
  };

  std::shared_ptr<MemoryBudget> short_budget;
  int doubtful_runs_left = 4;
  for (int64_t wanted = bytes;;) {
    MemoryBudget& from = short_budget ? *short_budget : budget;
    work_level_ = std::max(outer_level, LevelWith(wanted));
    AwaitOrRefuse(from, bytes, short_budget != nullptr);
    Shortage earlier = std::exchange(shortage_, {});  // Its error may still be on its way out.
    try {
      work();
      shortage_ = std::move(earlier);
      return;
    } catch (const Error& error) {
      if (error.code() != Code::kResourceExhausted || !shortage_.budget || commits != commits_) throw;
      if (shortage_.is_doubtful && (depth_ > 1 || doubtful_runs_left == 0)) throw;
      if (shortage_.is_doubtful) --doubtful_runs_left;
    }
    cancellation_.Check();
    short_budget = std::move(shortage_.budget);
    bytes = std::max<int64_t>(shortage_.level - held(), 0);
    // The work may not have been near its peak.
    const int64_t spare = MostRoomIn(*short_budget) - bytes;
    wanted = bytes + std::clamp<int64_t>(spare / 2, 0, bytes);
  }
}

void Borrower::NoteHandedOver(int64_t bytes) {
  if (current_borrower != nullptr) current_borrower->OnGivenBack(bytes);
}

void Borrower::NoteCommit() {
  if (current_borrower != nullptr) ++current_borrower->commits_;
}

void Borrower::AwaitRequest(MemoryBudget& budget, int64_t size) {
  ReleaseRequest();
  Borrower* const self = current_borrower;
  if (self == nullptr || size <= MemoryQueue::kSmallNeed / 2) return;
  self->has_request_ = true;
  self->message_level_ = self->LevelWith(2 * size);
  self->Await(budget, {self->message_level_, size});
}

void Borrower::ReleaseRequest() {
  Borrower* const self = current_borrower;
  if (self != nullptr && std::exchange(self->has_request_, false)) self->queue_.ReleaseRequest(self->member_);
}

void Borrower::AwaitLoad(MemoryBudget& budget, int64_t size) {
  Borrower* const self = current_borrower;
  if (self == nullptr || size <= MemoryQueue::kSmallNeed) return;
  self->has_request_ = true;
  self->Await(budget, {self->LevelWith(size), size});
}

void Borrower::ExpectAnswer(int64_t bytes) {
  if (Borrower* const self = current_borrower) self->message_level_ = self->LevelWith(bytes);
}

int64_t Borrower::RoomIfAlone(const MemoryBudget& budget) {
  const Borrower* const self = current_borrower;
  return self != nullptr ? self->queue_.MostRoom(self->member_, budget) : budget.room();
}

Borrower::Pause::Pause() {
  Borrower* const self = current_borrower;
  if (self == nullptr || !self->has_joined_) return;
  self->Lower(0);  // Others may take the room meanwhile, so it has to be asked for again.
  self->queue_.SetPaused(self->member_, true);
}

Borrower::Pause::~Pause() {
  Borrower* const self = current_borrower;
  if (self != nullptr && self->has_joined_) self->queue_.SetPaused(self->member_, false);
}

void Borrower::OnTaken(MemoryBudget& budget, int64_t bytes) {
  member_.held.store(held() + bytes, std::memory_order_relaxed);
  if (!has_joined_ && held() > MemoryQueue::kSmallNeed) Join(budget);
}

// A write frees what it replaces, which the call never took.
void Borrower::OnGivenBack(int64_t bytes) {
  member_.held.store(std::max<int64_t>(held() - bytes, 0), std::memory_order_relaxed);
}

void Borrower::OnShortage(MemoryBudget& budget, int64_t bytes) {
  const bool fits_alone = bytes <= MostRoomIn(budget);
  shortage_ = {};
  if (fits_alone || MayFitOnceOthersEnd(budget, bytes)) shortage_ = {budget.Share(), LevelWith(bytes), !fits_alone};
}

int64_t Borrower::LevelWith(int64_t bytes) const {
  constexpr int64_t kBeyondAnyMachine = INT64_MAX / 4;
  return held() + std::min(bytes, kBeyondAnyMachine);
}

void Borrower::Join(MemoryBudget& budget) {
  has_joined_ = true;
  queue_.Join(member_, budget.Share());
}

bool Borrower::Await(MemoryBudget& budget, MemoryQueue::Wish wish, bool has_run_short) {
  const bool is_needless = wish.level <= promised_level_ || wish.level - held() <= MemoryQueue::kSmallNeed;
  if (is_needless && wish.request == 0 && !has_run_short) return true;
  Join(budget);
  promised_level_ = 0;
  const auto make_room = [&] { ReclaimBesideOthers(budget, wish.level - held()); };
  while (!queue_.Await(member_, wish, cancellation_, make_room)) {
    // Several that are let go together all find that nothing is lacking once one of them has reclaimed.
    const int64_t bytes = wish.level - held();
    if (!ReclaimFor(budget, bytes) && (member_.is_way_out() || bytes > MostRoomIn(budget))) return false;
  }
  promised_level_ = wish.level;
  return true;
}

void Borrower::Lower(int64_t level) {
  if (level >= promised_level_) return;
  promised_level_ = level;
  queue_.Lower(member_, level);
}

}  // namespace tensord::core
