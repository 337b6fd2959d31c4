#pragma once

#include "core/base/resources.h"
#include "core/models/files/archive.h"
#include "core/models/files/model_file.h"

namespace tensord::core {

// As ReadArchive, but it also takes a file of weights alone, as `save_weights` writes. That has no config, and its
// weights are where a whole model's file of its kind has them.
Archive ReadWeightsArchive(const ModelFile& file, const Resources& resources);

}  // namespace tensord::core
