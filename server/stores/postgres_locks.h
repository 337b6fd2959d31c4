#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "core/base/cancellation.h"
#include "server/stores/database.h"
#include "server/stores/postgres_pool.h"

namespace tensord::server {

// The locks of all this server's writers, as advisory locks of one connection that is in no transaction. So a long
// write holds back no vacuum, and holds no connection of its own. Any thread may use it.
//
// A thread of its own has the connection, and never waits there for a lock: it tries again. A server that waits holds
// a second lock meanwhile, which the present holder would need to take the first again, so that none is starved.
class PostgresLocks {
 public:
  // Borrows `pool`. Both must outlive the locks.
  explicit PostgresLocks(PostgresPool& pool);

  std::unique_ptr<Database::WriterLock> Take(std::int64_t session, const core::Cancellation& cancellation);

 private:
  struct Claim;
  class Held;
  using Claims = std::vector<std::shared_ptr<Claim>>;

  void Keep(const std::stop_token& stop);
  // One round trip. Says whether any claim still waits.
  bool Exchange(const Claims& live, const Claims& dropped, const core::Cancellation& stopping);
  // All locks go with it.
  void LoseConnection(const Claims& live);

  PostgresPool& pool_;
  PostgresPool::Loan connection_;  // While there are claims. This and the next belong to the thread.
  std::int64_t token_ = 0;         // A lock that it holds throughout, which shows other connections that it is alive.

  std::mutex mutex_;
  Claims claims_;  // The oldest first.
  bool has_news_ = false;
  std::condition_variable_any news_;
  std::condition_variable settled_;
  std::jthread keeper_;
};

}  // namespace tensord::server
