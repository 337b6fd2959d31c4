#pragma once

#include "core/session/session_info.h"
#include "core/session/state.h"

namespace tensord::core {

// It takes time for each restore that the session remembers, and none for anything else that it holds.
Summary Summarize(const State& state);

}  // namespace tensord::core
