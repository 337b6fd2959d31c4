#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/base/flag_values.h"

struct mg_context;

namespace tensord::server {

// Serves /metrics, /healthz and /readyz over HTTP from construction on. It has threads of its own, so it answers
// however busy the engine is.
class StatusPages {
 public:
  // Called on those threads, several at once.
  struct Sources {
    std::function<std::string()> metrics;
    std::function<bool()> ready;
  };

  // Throws std::runtime_error if it cannot listen.
  StatusPages(Address address, Sources sources);
  StatusPages(const StatusPages&) = delete;
  StatusPages& operator=(const StatusPages&) = delete;

  // With the port that was picked, if any was asked for.
  const Address& address() const { return address_; }

 private:
  Address address_;
  Sources sources_;
  std::unique_ptr<mg_context, void (*)(mg_context*)> http_;
};

}  // namespace tensord::server
