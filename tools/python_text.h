#pragma once

#include <map>
#include <string>

#include "core/ops/registry.h"

namespace tensord::tools {

// The Python package `tensord.ops`: the text of each module, by the name of its file.
std::map<std::string, std::string> PythonModules(const core::OpMap& ops);

}  // namespace tensord::tools
