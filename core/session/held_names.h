#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/memory_budget.h"
#include "core/session/editor.h"
#include "core/session/state.h"

namespace tensord::core {

// The names and directories of a session that last only while a client holds them: those that start with kHeldPrefix.
//
// They are part of the State, so that a client keeps them through a broken connection or a restart. Each therefore has
// a lease, by which any server can tell that its client has gone. The lease is the uid counter of that name, which
// holds its end in milliseconds since 1970. Any thread may call any method.
class HeldNames {
 public:
  // Says that a client of this server holds some names, which need not exist yet.
  class Claim {
   public:
    // Borrows `held`. Throws Error(kInvalidArgument) for a name that cannot be held.
    Claim(HeldNames& held, std::vector<std::string> names, MemoryBudget& memory);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    HeldNames& held_;
    std::vector<std::string> names_;
    Charge charge_;
  };

  // Those that are not claimed, and whose leases have ended.
  std::vector<std::string> Lapsed(const State& state) const;
  // Those that are claimed, and whose leases end soon.
  std::vector<std::string> Due(const State& state) const;

  // Every write begins with the first of these, and ends with the second, which also starts and drops leases.
  void DropLapsed(Editor& editor) const;
  void UpdateLeases(State& state) const;

 private:
  bool IsClaimed(std::string_view name) const;

  mutable std::mutex mutex_;
  std::multiset<std::string, std::less<>> claimed_;
};

}  // namespace tensord::core
