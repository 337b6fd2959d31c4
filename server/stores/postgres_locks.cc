#include "server/stores/postgres_locks.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <functional>
#include <optional>
#include <unordered_set>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/error.h"
#include "core/base/random_bits.h"
#include "server/stores/failures.h"
#include "server/stores/schema.h"

namespace tensord::server {
namespace {

// These are the results of kAdvance.
enum class LockStage : std::uint8_t { kOutside, kNextInLine, kHolding };

// $1 is the session, whose negative is the lock of the next in line, and $2 the stage.
constexpr const char* kAdvance = R"sql(
SELECT CASE WHEN NOT CASE WHEN $2 = 1 THEN TRUE ELSE pg_try_advisory_lock(-$1) END THEN 0
            WHEN NOT pg_try_advisory_lock($1) THEN 1
            WHEN pg_advisory_unlock(-$1) THEN 2 END)sql";

core::Error LostLock() {
  return core::Unavailable(
      "this server lost its lock on the session in the PostgreSQL store, so the call changed nothing; send it again");
}

}  // namespace

struct PostgresLocks::Claim {
  std::int64_t session = 0;
  LockStage stage = LockStage::kOutside;  // It belongs to the thread. The rest needs the mutex.
  bool dropped = false;
  std::optional<std::int64_t> token;  // Once it is granted.
  std::optional<core::Error> failure;
};

class PostgresLocks::Held final : public Database::WriterLock {
 public:
  Held(PostgresLocks& locks, std::int64_t session)
      : locks_(locks), claim_(std::make_shared<Claim>(Claim{.session = session})) {
    const std::lock_guard lock(locks_.mutex_);
    locks_.claims_.push_back(claim_);
    Announce();
  }
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() override {
    const std::lock_guard lock(locks_.mutex_);
    claim_->dropped = true;
    Announce();
  }

  // Gives the token.
  std::int64_t Await(const core::Cancellation& cancellation) const {
    const auto is_settled = [&] { return claim_->token || claim_->failure; };
    const core::Borrower::Pause pause;
    std::unique_lock lock(locks_.mutex_);
    while (!locks_.settled_.wait_for(lock, core::Cancellation::kPollInterval, is_settled)) cancellation.Check();
    if (claim_->failure) FailStore(*claim_->failure);
    return *claim_->token;
  }

  void Confirm(Transaction& transaction) const override {
    transaction.QueryLater("SELECT pg_try_advisory_xact_lock_shared($1::int, $2::int)",
                           {kAliveLock, Await(core::Cancellation())}, [](const Row& row) {
                             if (row.Integer(0) != 0) FailStore(LostLock());
                           });
  }

 private:
  void Announce() {
    locks_.has_news_ = true;
    locks_.news_.notify_one();
  }

  PostgresLocks& locks_;
  std::shared_ptr<Claim> claim_;
};

PostgresLocks::PostgresLocks(PostgresPool& pool) : pool_(pool), keeper_(std::bind_front(&PostgresLocks::Keep, this)) {}

std::unique_ptr<Database::WriterLock> PostgresLocks::Take(std::int64_t session,
                                                          const core::Cancellation& cancellation) {
  auto held = std::make_unique<Held>(*this, session);
  held->Await(cancellation);
  return held;
}

void PostgresLocks::Keep(const std::stop_token& stop) {
  constexpr core::Duration kHeartbeat = std::chrono::seconds(1);  // The database ends a connection that falls silent.
  constexpr core::Duration kFirstRetry = std::chrono::microseconds(500);
  constexpr core::Duration kLastRetry = std::chrono::milliseconds(20);
  const core::Cancellation stopping(core::TimePoint::max(), [&] { return stop.stop_requested(); });
  for (core::Duration pause = kHeartbeat;;) {
    Claims live;
    Claims dropped;
    {
      std::unique_lock lock(mutex_);
      news_.wait_for(lock, stop, pause, [&] { return has_news_; });
      if (stop.stop_requested()) return;
      pause = std::exchange(has_news_, false) ? kFirstRetry : std::min(2 * pause, kLastRetry);
      for (const auto& claim : claims_) {
        if (!claim->failure) (claim->dropped ? dropped : live).push_back(claim);
      }
      claims_ = live;
    }
    const auto fail_all = [&](const core::Error& error) {
      LoseConnection(live);
      const std::lock_guard lock(mutex_);
      for (const auto& claim : live) claim->failure = error;
    };
    try {
      if (!Exchange(live, dropped, stopping)) pause = kHeartbeat;
    } catch (const core::Error& error) {
      fail_all(error);
    } catch (const std::exception&) {
      fail_all(LostLock());
    }
    settled_.notify_all();
  }
}

bool PostgresLocks::Exchange(const Claims& live, const Claims& dropped, const core::Cancellation& stopping) {
  const PostgresConnection::Patience patience{stopping};
  if (connection_ && connection_->HasHungUp()) {
    LoseConnection(live);
    return true;
  }
  if (!connection_) {
    if (live.empty()) return false;
    connection_ = pool_.Borrow(stopping);
    token_ = static_cast<std::int64_t>(core::RandomBits() >> 33U);
    connection_->Execute("SELECT pg_try_advisory_lock($1::int, $2::int)", {kAliveLock, token_}, patience);
  }
  if (live.empty()) {
    connection_->Execute("SELECT pg_advisory_unlock_all()", {}, patience);
    connection_->Finish(patience);
    connection_.reset();
    return false;
  }

  for (const auto& claim : dropped) {
    if (claim->stage == LockStage::kOutside) continue;
    connection_->Execute("SELECT pg_advisory_unlock($1)",
                         {claim->stage == LockStage::kHolding ? claim->session : -claim->session}, patience);
  }
  // A connection may take its own lock again, so only a session's oldest claim asks for it.
  std::unordered_set<std::int64_t> claimed;
  for (const auto& claim : live) {
    if (!claimed.insert(claim->session).second || claim->stage == LockStage::kHolding) continue;
    connection_->Execute(kAdvance, {claim->session, static_cast<std::int64_t>(claim->stage)}, patience,
                         [claim](const Row& row) { claim->stage = static_cast<LockStage>(row.Integer(0)); });
  }
  connection_->Execute("SELECT", {}, patience);  // At least the heartbeat.
  connection_->Finish(patience);

  const std::lock_guard lock(mutex_);
  for (const auto& claim : live) {
    if (claim->stage == LockStage::kHolding) claim->token = token_;
  }
  return std::ranges::any_of(live, [](const auto& claim) { return !claim->token; });
}

void PostgresLocks::LoseConnection(const Claims& live) {
  if (connection_) connection_->Abandon();
  connection_.reset();
  const std::lock_guard lock(mutex_);
  for (const auto& claim : live) {
    if (claim->token) claim->failure = LostLock();
    claim->stage = LockStage::kOutside;
  }
}

}  // namespace tensord::server
