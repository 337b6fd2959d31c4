#include "core/session/ledger.h"

#include <utility>

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerReceipt = 384;
constexpr std::chrono::seconds kShortestLifetime{30};

}  // namespace

std::optional<Receipt> Ledger::Find(std::string_view request_id) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(request_id);
  return found == by_id_.end() ? std::nullopt : std::optional(*found->second);
}

void Ledger::Add(std::string_view request_id, Receipt receipt, TimePoint now, MemoryBudget* memory) {
  constexpr size_t kLongestShortAnswer = 128;  // It counts as part of the entry.
  constexpr size_t kMostAnswerBytes = size_t{4} << 20U;
  const size_t long_answer =
      receipt.answer && receipt.answer->size() > kLongestShortAnswer ? receipt.answer->size() : 0;
  const auto charge = [&](size_t bytes) {
    return memory != nullptr ? Charge(*memory, static_cast<int64_t>(bytes)) : Charge();
  };
  Entry entry{std::string(request_id), std::move(receipt), now, charge(kBytesPerReceipt + request_id.size()),
              charge(long_answer)};

  const std::lock_guard lock(mutex_);
  Entry& added = entries_.emplace_back(std::move(entry));
  by_id_[added.request_id] = &added.receipt;
  if (long_answer > 0) with_long_answers_.push_back(&added);
  long_answer_bytes_ += long_answer;
  while (long_answer_bytes_ > kMostAnswerBytes) DropOldestAnswer();
}

void Ledger::DropOldestAnswer() {
  Entry& entry = *with_long_answers_.front();
  with_long_answers_.pop_front();
  long_answer_bytes_ -= entry.receipt.answer->size();
  entry.receipt.answer.reset();
  entry.answer_charge = {};
}

void Ledger::Expire(TimePoint now, int64_t room) {
  const std::lock_guard lock(mutex_);
  const auto lifetime = [&]() -> Duration {
    return std::ssize(entries_) * kBytesPerReceipt > room ? kShortestLifetime : Receipt::kLifetime;
  };
  while (!entries_.empty() && now - entries_.front().added >= lifetime()) {
    if (!with_long_answers_.empty() && with_long_answers_.front() == &entries_.front()) DropOldestAnswer();
    by_id_.erase(entries_.front().request_id);
    entries_.pop_front();
  }
}

}  // namespace tensord::core
