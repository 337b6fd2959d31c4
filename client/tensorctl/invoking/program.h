#pragma once

#include <functional>
#include <string_view>

#include "client/tensorctl/invoking/command_line.h"

namespace tensord::ctl {

// All flags and commands.
const Program& Tensorctl();

// A failure that needs no further message.
struct AlreadyReported {};

// Returns whether `work` succeeded and its output was written. If not, says why on standard error, after `context`.
bool ReportingErrors(std::string_view context, const std::function<void()>& work);

}  // namespace tensord::ctl
