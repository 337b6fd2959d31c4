#pragma once

#include <functional>
#include <string>
#include <thread>

#include "core/base/cancellation.h"
#include "core/base/clock.h"

namespace tensord::server {

// Runs `task` every `period` on a new thread, until the thread is destroyed, which cancels it. What `task` throws is
// logged under `name`, but not again while it stays the same.
std::jthread RunPeriodically(std::string name, core::Duration period,
                             std::function<void(const core::Cancellation&)> task);

}  // namespace tensord::server
