#include "core/session/lifecycle_receipts.h"

#include <string>

#include "core/base/error.h"

namespace tensord::core {

std::optional<uint64_t> LifecycleReceipts::Recall(const LifecycleRequest& request, bool needs_store,
                                                  const Cancellation& cancellation) {
  constexpr int64_t kRoom = int64_t{8} << 20;  // Outside the budget, since deleting must work when that is full.
  if (request.id.empty()) return std::nullopt;
  ledger_.Expire(clock_(), kRoom);
  if (const std::optional<Receipt> receipt = ledger_.Find(request.Spelling())) return std::stoull(*receipt->answer);
  try {
    return store_ != nullptr ? store_->Recall(request, cancellation) : std::nullopt;
  } catch (const Error& error) {
    if (needs_store || error.code() != Code::kUnavailable) throw;
    return std::nullopt;
  }
}

void LifecycleReceipts::Remember(const LifecycleRequest& request, uint64_t generation) {
  if (request.id.empty() || ledger_.Find(request.Spelling())) return;
  ledger_.Add(request.Spelling(), {.answer = std::to_string(generation)}, clock_(), nullptr);
}

void LifecycleReceipts::TellStore(const LifecycleRequest& request, uint64_t generation,
                                  const Cancellation& cancellation) {
  try {
    if (store_ != nullptr && !request.id.empty()) store_->Remember(request, generation, cancellation);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): this server still remembers it.
  }
}

}  // namespace tensord::core
