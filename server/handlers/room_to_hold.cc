#include "server/handlers/room_to_hold.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/base/borrower.h"
#include "core/base/clock.h"

namespace tensord::server {
namespace {

bool IsCrowded(const core::MemoryBudget& memory, int64_t bytes, bool wants_room_for_work) {
  for (const core::MemoryBudget* budget = &memory; budget != nullptr; budget = budget->whole()) {
    const int64_t room = budget->room();
    const int64_t most_room = core::Borrower::RoomIfAlone(*budget);
    const int64_t for_work = wants_room_for_work ? std::min(budget->limit() / 4, most_room - bytes) : 0;
    const bool others_hold_much = most_room - room > budget->limit() / 16;
    if (others_hold_much && bytes <= most_room && bytes + for_work > room) return true;
  }
  return false;
}

}  // namespace

void AwaitRoomToHold(const core::MemoryBudget& memory, int64_t bytes, const core::Cancellation& cancellation) {
  // A long training run may hold its data for hours, and what is left may well be enough.
  const core::TimePoint patience_ends = core::Now() + std::chrono::seconds(20);
  while (IsCrowded(memory, bytes, core::Now() < patience_ends)) {
    std::this_thread::sleep_for(core::Cancellation::kPollInterval);
    cancellation.Check();
  }
}

}  // namespace tensord::server
