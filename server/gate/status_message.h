#pragma once

#include <string>
#include <string_view>

namespace tensord::server {

// Cuts `message` short, between characters, if it would not reach a stock client. gRPC sends it percent-encoded in the
// trailers, and a client that gets more than 8 KiB of those drops the status and reports an error of its own.
std::string FitStatusMessage(std::string_view message);

}  // namespace tensord::server
