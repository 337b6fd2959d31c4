#pragma once

#include <deque>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/base/clock.h"
#include "core/base/memory_budget.h"
#include "core/session/receipt.h"

namespace tensord::core {

// The receipts of a session in memory, by request id. Any thread may call any method.
class Ledger {
 public:
  std::optional<Receipt> Find(std::string_view request_id) const;
  // The id must be new. Throws, and keeps nothing, if `memory` is short; with none, nothing is charged.
  // Only the newest answers are kept, so that a busy client does not fill the memory with them.
  void Add(std::string_view request_id, Receipt receipt, TimePoint now, MemoryBudget* memory);
  // While they take more than `room`, receipts go as soon as no retry is likely, and not after their full lifetime.
  void Expire(TimePoint now, int64_t room);

 private:
  struct Entry {
    std::string request_id;
    Receipt receipt;
    TimePoint added;
    Charge charge;
    Charge answer_charge;
  };

  // These need `mutex_`.
  void DropOldestAnswer();
  void ForgetSeries(std::string_view id);

  mutable std::mutex mutex_;
  std::deque<Entry> entries_;  // The oldest comes first.
  std::unordered_map<std::string_view, const Receipt*> by_id_;
  std::deque<Entry*> with_long_answers_;  // Likewise.
  size_t long_answer_bytes_ = 0;
  std::list<Entry> series_;  // The one whose last step is oldest comes first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> series_by_id_;
};

}  // namespace tensord::core
