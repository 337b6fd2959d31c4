#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "core/base/function_ref.h"

namespace tensord::core {

// Counts the bytes in use against a limit. Any thread may use it. A charge never waits; see Borrower for how calls do.
class MemoryBudget : public std::enable_shared_from_this<MemoryBudget> {
 public:
  // Tries to free `bytes` that are charged to `budget` and can be made again, and says whether it freed any. It runs
  // inside any charge, and so may take only locks under which nothing is charged.
  using Reclaimer = std::function<bool(const MemoryBudget& budget, int64_t bytes)>;

  // Hears what one thread charges to any budget.
  class Observer {
   public:
    virtual ~Observer() = default;
    virtual void OnTaken(MemoryBudget& budget, int64_t bytes) = 0;
    virtual void OnGivenBack(int64_t bytes) = 0;
    virtual void OnShortage(MemoryBudget& budget, int64_t bytes) = 0;
  };
  // Sets the calling thread's observer, which may be null.
  static void Observe(Observer* observer);

  // It must outlive its parts and every Charge against it or them. `flag` is the literal that messages name.
  explicit MemoryBudget(int64_t limit, std::string_view flag = "--memory-limit");
  // Use MakePart.
  MemoryBudget(int64_t limit, std::string_view flag, std::shared_ptr<MemoryBudget> whole);

  // A budget whose bytes count here as well. Its charges keep it alive, since a value can outlive its session.
  std::shared_ptr<MemoryBudget> MakePart(int64_t limit, std::string_view flag);

  int64_t limit() const { return limit_; }
  // Its own, or that of a budget that it is part of.
  int64_t TightestLimit() const { return whole_ ? std::min(limit_, whole_->TightestLimit()) : limit_; }
  int64_t used() const { return used_.load(std::memory_order_relaxed); }
  int64_t room() const { return limit_ - used(); }
  // Null unless it is a part.
  MemoryBudget* whole() const { return whole_.get(); }
  // Owns a part, and borrows any other budget.
  std::shared_ptr<MemoryBudget> Share() { return {weak_from_this().lock(), this}; }
  // Whether its bytes count there.
  bool IsWithin(const MemoryBudget& other) const { return this == &other || (whole_ && whole_->IsWithin(other)); }

  // Whether a cache may take `bytes` more. Caches stay out of the upper half of a budget, which is for requests.
  bool CanSpare(int64_t bytes) const { return bytes <= limit_ / 2 - used() && (!whole_ || whole_->CanSpare(bytes)); }

  // A budget and all its parts have one reclaimer, which a charge that finds no room tries before it fails.
  void ReclaimWith(Reclaimer reclaimer);
  // Asks it until nothing is `lacking`, and says whether it got there.
  bool Reclaim(FunctionRef<int64_t()> lacking);
  // They also have one watcher. It is called whenever a thread has charged another mebibyte or more, and before it
  // allocates that. Set it before any other thread uses the budget.
  void WatchGrowth(std::function<void()> watcher);

 private:
  friend class Charge;
  struct Common;

  void Take(int64_t bytes);
  // From this budget alone.
  bool TryToTake(int64_t bytes);
  [[noreturn]] void FailToTake(int64_t bytes, const MemoryBudget& full) const;
  void GiveBack(int64_t bytes);

  int64_t limit_;
  std::string_view flag_;
  std::shared_ptr<MemoryBudget> whole_;
  std::shared_ptr<Common> common_;
  std::atomic<int64_t> used_ = 0;
};

// Bytes held against a budget, and given back on destruction. Take it before allocating what it stands for.
class Charge {
 public:
  Charge() = default;
  // Throws Error(kResourceExhausted) if the budget has no room, as does Grow.
  explicit Charge(MemoryBudget& budget, int64_t bytes = 0);

  Charge(Charge&& other) noexcept : budget_(std::move(other.budget_)), bytes_(std::exchange(other.bytes_, 0)) {}
  Charge& operator=(Charge&& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge();

  void Grow(int64_t bytes);
  int64_t bytes() const { return bytes_; }
  bool IsWithin(const MemoryBudget& budget) const { return budget_ && budget_->IsWithin(budget); }

 private:
  std::shared_ptr<MemoryBudget> budget_;
  int64_t bytes_ = 0;
};

}  // namespace tensord::core
