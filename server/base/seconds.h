#pragma once

#include <chrono>

namespace tensord::server {

// A duration as responses, messages, metrics and the log give it.
inline double Seconds(std::chrono::duration<double> duration) { return duration.count(); }

}  // namespace tensord::server
