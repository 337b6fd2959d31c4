#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/models/files/archive_stream.h"

namespace tensord::core {

inline bool IsZip(std::string_view file) { return file.starts_with("PK"); }

// Sends all of a .keras model, asking `reserve` before it inflates so many bytes. Only for the helper process. Throws
// Error(kInvalidArgument).
void SendKerasModel(std::string_view file, ArchiveSender& sender, FunctionRef<void(int64_t)> reserve);

}  // namespace tensord::core
