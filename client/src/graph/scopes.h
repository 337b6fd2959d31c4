#pragma once

#include <vector>

#include "client/src/graph/term.h"
#include "tensord/object.h"

namespace tensord::internal {

// Those of `session` that capture dependencies on this thread, outermost first.
std::vector<Object> CapturingTemplates(const RemoteSession& session);

}  // namespace tensord::internal
