#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/tensorctl/completion/completion.h"

namespace tensord::ctl {

// For a `line` of the shell, up to the cursor. Files are listed among the candidates. `flags` lead to the session.
Completion CompleteLine(std::string_view line, const std::vector<std::string>& flags);

}  // namespace tensord::ctl
