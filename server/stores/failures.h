#pragma once

#include <cstdint>

#include "core/base/error.h"

namespace tensord::server {

// Throws `error`, for which the disk or the database is to blame, and counts it.
[[noreturn]] void FailStore(const core::Error& error);

// For a row that is too large for the database. The call is to blame.
[[noreturn]] void FailTooLargeToStore();

// How often FailStore has been called in this process.
std::int64_t StoreFailures();

}  // namespace tensord::server
