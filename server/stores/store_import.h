#pragma once

#include <cstdint>

#include "server/stores/database.h"

namespace tensord::server {

// Copies a whole store into a shared database, in one transaction, and gives the number of its sessions. Throws
// core::Error(kFailedPrecondition) if the target has sessions, other than default ones that were never written.
std::int64_t ImportStore(Database& source, Database& target);

}  // namespace tensord::server
