#pragma once

#include <cstdint>

#include "server/stores/database.h"

namespace tensord::server {

// A CRC32C of some columns, with their types and lengths. It is part of the store's format.
std::int64_t RowChecksum(SqlValues values);

}  // namespace tensord::server
