#pragma once

#include <csignal>
#include <string_view>

namespace tensord::server {

// Turns SIGTERM and SIGINT into something to wait for. Make it before any thread starts, since threads inherit it.
class StopSignals {
 public:
  StopSignals();

  // Blocks until one arrives, and names it. A second one ends the process at once.
  std::string_view Wait();

 private:
  sigset_t signals_{};
};

}  // namespace tensord::server
