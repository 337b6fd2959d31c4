#pragma once

namespace tensord::server {

// Raises the limit on open files as far as the system allows. From then on, a connection that would take one of the
// last descriptors is closed at once: the store needs some, and gRPC never accepts again once it has run out.
void GuardDescriptors();

}  // namespace tensord::server
