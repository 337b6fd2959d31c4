#pragma once

#include <memory>

#include "core/session/store.h"
#include "server/config/options.h"

// Does what the flags about the store ask, and logs it.
namespace tensord::server {

// Null for the memory store.
std::unique_ptr<core::Store> OpenStore(const Options& options);

// For --import-from. Throws core::Error, having changed nothing.
void ImportIntoStore(const Options& options);

}  // namespace tensord::server
