#pragma once

#include <string_view>

#include "core/models/files/archive_stream.h"

// HDF5 can crash on corrupt bytes, so these are only for the helper process. They throw Error(kInvalidArgument).
namespace tensord::core {

inline bool IsHdf5(std::string_view file) { return file.starts_with("\x89HDF\r\n\x1a\n"); }

// Sends all of a legacy .h5 model, or of a file of weights alone.
void SendH5File(std::string_view file, ArchiveSender& sender);

// Sends the datasets of the weights in a .keras file.
void SendKerasWeights(std::string_view file, ArchiveSender& sender);

}  // namespace tensord::core
