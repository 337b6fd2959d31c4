#pragma once

#include <string>

#include "core/models/tracing.h"

namespace tensord::core {

// The table that Keras's `summary` prints, and the totals below it.
std::string SummarizeModel(Tracing& tracing, ObjectId model);

}  // namespace tensord::core
