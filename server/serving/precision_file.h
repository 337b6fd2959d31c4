#pragma once

#include <filesystem>

#include "core/graph/settings.h"

namespace tensord::server {

// Reads a file that holds one word, such as `int8`. Throws core::Error, which names the file, and is kInvalidArgument
// unless another try may do better.
core::Precision ReadPrecisionFile(const std::filesystem::path& path);

}  // namespace tensord::server
