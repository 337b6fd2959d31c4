#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/src/transport/name_keeper.h"
#include "client/src/transport/transport.h"

namespace tensord::internal {

// Where a session is.
struct RemoteSession {
  std::shared_ptr<const Transport> transport;
  std::string name;
  bool ephemeral = false;  // Known only to the client that created it.
  std::shared_ptr<NameKeeper> keeper = std::make_shared<NameKeeper>();
};

inline bool IsSameSession(const RemoteSession& a, const RemoteSession& b) {
  return &a == &b || (a.name == b.name && a.transport->SharesSessionsWith(*b.transport));
}

// Borrows `session`.
inline CallOptions OptionsFor(const RemoteSession& session, std::optional<Timeout> timeout) {
  return {.session = session.name, .timeout = timeout, .wants_id = !session.ephemeral};
}

}  // namespace tensord::internal
