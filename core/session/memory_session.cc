#include "core/session/memory_session.h"

#include <utility>

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerSession = 2048;

}  // namespace

class MemorySession::MemoryTransaction final : public Transaction {
 public:
  MemoryTransaction(MemorySession& session, const WriteRequest& request) : session_(session), request_(request) {}

  std::optional<Receipt> FindReceipt(std::string_view request_id) override { return session_.ledger_.Find(request_id); }

  std::shared_ptr<const State> Base() override { return session_.cached(); }

  void Commit(Change change) override {
    if (change.receipt) {
      // Releasing and clearing are the remedy for full memory, and so must not need any.
      MemoryBudget* memory = !session_.memory().CanSpare(0) && change.growth.bytes < 0 ? nullptr : &session_.memory();
      session_.ledger_.Add(request_.request_id, *std::move(change.receipt), session_.clock_(), memory);
    }
    session_.holdings_.Set(change.summary.holdings());
    session_.Publish(std::move(change.state));
  }

 private:
  MemorySession& session_;
  const WriteRequest& request_;
};

MemorySession::MemorySession(const SessionInfo& info, Tenant& tenant, Engine& engine, const Clock& clock)
    : Session(info, tenant, engine),
      charge_(tenant.memory(), info.key.name == kDefaultSession ? 0 : kBytesPerSession),
      clock_(clock),
      holdings_(tenant) {
  holdings_.Set(info.summary.holdings());
  Publish(std::make_shared<const State>(State{.generation = info.summary.generation}));
}

std::unique_ptr<Session::Transaction> MemorySession::Begin(const WriteRequest& request,
                                                           const Cancellation& /*cancellation*/) {
  return std::make_unique<MemoryTransaction>(*this, request);
}

}  // namespace tensord::core
