#include "core/session/ledger.h"

#include <utility>

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerReceipt = 384;
constexpr std::chrono::seconds kShortestLifetime{30};

}  // namespace

std::optional<Receipt> Ledger::Find(std::string_view request_id) const {
  const std::lock_guard lock(mutex_);
  if (const auto series = series_by_id_.find(request_id); series != series_by_id_.end()) return series->second->receipt;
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
  std::optional<Entry> series;
  if (receipt.step) {
    const std::string& id = receipt.step->series_id;
    series = Entry{id, receipt.OfSeries(), now, charge(kBytesPerReceipt + id.size())};
  }
  Entry entry{std::string(request_id), std::move(receipt), now, charge(kBytesPerReceipt + request_id.size()),
              charge(long_answer)};

  const std::lock_guard lock(mutex_);
  Entry& added = entries_.emplace_back(std::move(entry));
  by_id_[added.request_id] = &added.receipt;
  if (long_answer > 0) with_long_answers_.push_back(&added);
  long_answer_bytes_ += long_answer;
  while (long_answer_bytes_ > kMostAnswerBytes) DropOldestAnswer();
  if (!series) return;
  ForgetSeries(series->request_id);
  const auto latest = series_.insert(series_.end(), *std::move(series));
  series_by_id_[latest->request_id] = latest;
}

void Ledger::ForgetSeries(std::string_view id) {
  if (const auto known = series_by_id_.extract(id)) series_.erase(known.mapped());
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
  const auto series_lifetime = [&]() -> Duration {
    return std::ssize(series_) * kBytesPerReceipt > room ? kShortestLifetime : Receipt::kSeriesLifetime;
  };
  while (!series_.empty() && now - series_.front().added >= series_lifetime()) ForgetSeries(series_.front().request_id);
}

}  // namespace tensord::core
