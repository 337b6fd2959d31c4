#pragma once

#include <cstdint>

#include "core/base/cancellation.h"
#include "core/base/memory_budget.h"

namespace tensord::server {

// Waits before a stream takes `bytes` for its first value, while other calls hold so much that it would not fit, or
// would leave no room for the calls that use such values. The memory queue cannot tell that: to it, a stream that holds
// a value stands still. Throws if cancelled.
void AwaitRoomToHold(const core::MemoryBudget& memory, std::int64_t bytes, const core::Cancellation& cancellation);

}  // namespace tensord::server
