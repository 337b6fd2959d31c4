#include "core/base/memory_queue.h"

#include <algorithm>
#include <chrono>
#include <unordered_map>
#include <utility>

namespace tensord::core {
namespace {

// Fractions of a limit.
constexpr int64_t kMarginShare = 16;
constexpr int64_t kOvertakingShare = 64;  // So that modest calls do not queue behind a huge one.
// What a call needs is known only once its request is in, so requests must leave most of the room to the work.
constexpr int64_t kRequestsShare = 8;

constexpr std::chrono::milliseconds kLongestStandstill{250};
// One that runs may be about to end a pause, as a prediction does for the stream that holds its input.
constexpr std::chrono::seconds kLongestStandstillBesideRunners{20};

int64_t HeldBy(const MemoryQueue::Member& member) { return member.held.load(std::memory_order_relaxed); }

}  // namespace

// One pass over the waiters, in order.
class MemoryQueue::Round {
 public:
  // From best to worst.
  enum class Outlook : uint8_t {
    kFits,
    kCrowded,  // Too many requests are in already.
    kSoon,     // It fits once those that are running have ended.
    kStuck,    // It needs memory of those that wait or are paused.
    kNever,
  };

  explicit Round(const std::vector<Member*>& members) {
    for (const Member* member : members) Count(*member, member->state_ == Member::State::kRunning);
  }

  // Unless `waiter` fits, it bars the way of later ones.
  Outlook Consider(const Member& waiter) {
    Outlook worst = Outlook::kFits;
    for (const MemoryBudget* budget = waiter.budget_.get(); budget != nullptr; budget = budget->whole()) {
      Tally& tally = tallies_[budget];
      const Outlook outlook = OutlookIn(*budget, tally, waiter);
      worst = std::max(worst, outlook);
      if (outlook == Outlook::kNever) break;
      tally.bars_all |= outlook == Outlook::kSoon;
      tally.bars_requests |= outlook != Outlook::kFits;
      // An outer budget is not kept free for one that its own limit holds back.
      if (outlook != Outlook::kFits) break;
    }
    return worst;
  }

  // Notes its request as well.
  void CountAsRunning(Member& waiter) {
    for (const MemoryBudget* budget = waiter.budget_.get(); budget != nullptr; budget = budget->whole()) {
      tallies_[budget].standing -= HeldBy(waiter);
      tallies_[budget].requests -= waiter.request_;
    }
    waiter.request_ += waiter.wish_.request;
    Count(waiter, true);
  }

 private:
  // Of the members within one budget.
  struct Tally {
    int runners = 0;
    int64_t running = 0;   // What those hold.
    int64_t promised = 0;  // What they may yet take.
    int64_t standing = 0;  // What the others hold.
    int64_t requests = 0;
    int64_t largest_request = 0;
    bool bars_all = false;
    bool bars_requests = false;  // Calls that are in already may pass, since they give memory back by ending.
  };

  void Count(const Member& member, bool runs) {
    const int64_t held = HeldBy(member);
    for (const MemoryBudget* budget = member.budget_.get(); budget != nullptr; budget = budget->whole()) {
      Tally& tally = tallies_[budget];
      (runs ? tally.running : tally.standing) += held;
      tally.runners += runs ? 1 : 0;
      if (runs && member.is_promised_) tally.promised += std::max<int64_t>(member.wish_.level - held, 0);
      tally.requests += member.request_;
      tally.largest_request = std::max(tally.largest_request, member.request_);
    }
  }

  static Outlook OutlookIn(const MemoryBudget& budget, const Tally& tally, const Member& waiter) {
    const int64_t held = HeldBy(waiter);
    const int64_t room = std::min(budget.room(), INT64_MAX / 2);  // A budget without a limit would overflow the sums.
    const int64_t need = waiter.wish_.level - held;
    const int64_t lacking = need - room;
    if (lacking > tally.running + tally.standing - held) return Outlook::kNever;
    if (lacking > tally.running) return Outlook::kStuck;
    // No call waits for a margin that the end of the runners would not bring.
    const int64_t margin = std::min(budget.limit() / kMarginShare, (tally.running - lacking) / 2);
    if (tally.runners > 0 && lacking + tally.promised + margin > 0) return Outlook::kSoon;

    const int64_t request = waiter.request_ == 0 ? waiter.wish_.request : 0;
    if (request > 0) {
      const int64_t beside_largest = tally.requests + request - std::max(tally.largest_request, request);
      const int64_t share = room / kRequestsShare + (tally.running + tally.standing) / kRequestsShare;
      if (beside_largest > share) return Outlook::kCrowded;
    }
    if (need <= budget.limit() / kOvertakingShare) return Outlook::kFits;
    if (tally.bars_all) return Outlook::kSoon;
    return tally.bars_requests && request > 0 && held <= kSmallNeed ? Outlook::kCrowded : Outlook::kFits;
  }

  std::unordered_map<const MemoryBudget*, Tally> tallies_;
};

void MemoryQueue::Join(Member& member, std::shared_ptr<const MemoryBudget> budget) {
  const std::lock_guard lock(mutex_);
  if (!member.budget_) members_.push_back(&member);
  member.budget_.swap(budget);
}

void MemoryQueue::Leave(Member& member) {
  const std::lock_guard lock(mutex_);
  std::erase(members_, &member);
  Dispatch();
}

bool MemoryQueue::Await(Member& member, Wish wish, const Cancellation& cancellation, FunctionRef<void()> make_room) {
  std::unique_lock lock(mutex_);
  std::erase(members_, &member);
  members_.push_back(&member);
  member.wish_ = wish;
  member.is_promised_ = false;
  member.is_way_out_ = false;
  member.state_ = Member::State::kWaiting;
  ++waiting_;
  Dispatch();

  const auto is_released = [&] { return member.state_ == Member::State::kRunning; };
  if (is_released()) return member.is_promised_;
  TimePoint next_try = Now() + kLongestStandstill / 2;
  while (!member.released_.wait_for(lock, Cancellation::kPollInterval, is_released)) {
    // Memory also comes back without the queue hearing of it.
    if (Now() - last_dispatch_ >= Cancellation::kPollInterval) Dispatch();
    lock.unlock();
    try {
      cancellation.Check();
      if (Now() >= next_try) {
        make_room();
        next_try = Now() + kLongestStandstill / 2;
      }
    } catch (...) {
      lock.lock();
      if (!is_released()) --waiting_;
      member.state_ = Member::State::kRunning;
      throw;
    }
    lock.lock();
  }
  if (HeldBy(member) > kSmallNeed || member.request_ > 0) last_progress_ = Now();
  return member.is_promised_;
}

void MemoryQueue::Lower(Member& member, int64_t level) {
  const std::lock_guard lock(mutex_);
  member.wish_.level = std::min(member.wish_.level, level);
  Dispatch();
}

void MemoryQueue::ReleaseRequest(Member& member) {
  const std::lock_guard lock(mutex_);
  member.request_ = 0;
}

void MemoryQueue::SetPaused(Member& member, bool paused) {
  const std::lock_guard lock(mutex_);
  member.state_ = paused ? Member::State::kPaused : Member::State::kRunning;
  if (!paused && member.request_ > 0) last_progress_ = Now();
}

int64_t MemoryQueue::MostRoom(const Member& member, const MemoryBudget& budget) const {
  const std::lock_guard lock(mutex_);
  int64_t lasting = budget.used();
  for (const Member* other : members_) {
    if (other != &member && other->budget_->IsWithin(budget)) lasting -= HeldBy(*other);
  }
  return budget.limit() - std::max<int64_t>(lasting, 0);
}

bool MemoryQueue::HasOtherThan(const Member& member) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(members_, [&](const Member* each) { return each != &member; });
}

void MemoryQueue::Dispatch() {
  if (waiting() == 0) return;
  using enum Round::Outlook;
  Round round(members_);
  const auto release = [&](Member& waiter, bool is_promised) {
    waiter.state_ = Member::State::kRunning;
    waiter.is_promised_ = is_promised;
    --waiting_;
    round.CountAsRunning(waiter);
    waiter.released_.notify_one();
  };

  const TimePoint now = Now();
  Member* most_in_the_way = nullptr;
  Member* first_crowded = nullptr;
  for (Member* member : members_) {
    if (member->state_ == Member::State::kRunning) last_run_ = now;
    if (member->state_ != Member::State::kWaiting) continue;
    const Round::Outlook outlook = round.Consider(*member);
    if (outlook == kFits || outlook == kNever) release(*member, outlook == kFits);
    if (outlook == kStuck && (most_in_the_way == nullptr || HeldBy(*member) > HeldBy(*most_in_the_way))) {
      most_in_the_way = member;
    }
    if (outlook == kCrowded && first_crowded == nullptr) first_crowded = member;
    if (outlook == kSoon && HeldBy(*member) > kSmallNeed) last_progress_ = now;
  }

  // Calls that each wait for the others' memory would do so for ever.
  Member* const way_out = most_in_the_way != nullptr ? most_in_the_way : first_crowded;
  const bool was_idle = now - std::exchange(last_dispatch_, now) >= kLongestStandstill;
  if (way_out == nullptr || was_idle) last_progress_ = now;
  const bool has_runners = now - last_run_ < kLongestStandstill;
  if (now - last_progress_ < (has_runners ? kLongestStandstillBesideRunners : kLongestStandstill)) return;
  last_progress_ = now;
  way_out->is_way_out_ = true;
  release(*way_out, way_out == first_crowded);
}

}  // namespace tensord::core
