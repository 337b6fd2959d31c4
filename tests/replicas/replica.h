#pragma once

#include <string>
#include <vector>

#include "tensord/tensord.h"
#include "tests/support/http.h"
#include "tests/support/server_process.h"

namespace tensord::testing {

// A server on a PostgreSQL database, and a client of it that retries nothing.
struct Replica {
  explicit Replica(const std::string& url, std::vector<std::string> flags = {})
      : server((flags.push_back("--store=" + url), flags)),
        client(server.address(), {.retry = {.max_wait = Timeout::zero()}}),
        session(client.DefaultSession()) {}

  // The default session.
  const Session* operator->() const { return &session; }
  int StatusOf(const std::string& page) const { return HttpGet(server.metrics_address(), page).status; }

  ServerProcess server;
  Client client;
  Session session;
};

}  // namespace tensord::testing
