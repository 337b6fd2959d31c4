#pragma once

#include <cstdint>

#include "core/models/files/archive.h"

namespace tensord::core {

struct Hdf5Image {
  Tensor bytes;  // The file, and then some unused room.
  int64_t size = 0;
};

// An HDF5 file of the archive's datasets. Any thread may call it.
Hdf5Image WriteHdf5(const Archive& archive, const Resources& resources);

}  // namespace tensord::core
