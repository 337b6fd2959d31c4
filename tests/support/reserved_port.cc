#include "tests/support/reserved_port.h"

#include <netinet/in.h>
#include <sys/socket.h>

namespace tensord::testing {

ReservedPort::ReservedPort() : socket_(Checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  Checked(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
  Checked(getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  const int on = 1;
  Checked(setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)), "setsockopt");
  number_ = std::to_string(ntohs(address.sin_port));
}

}  // namespace tensord::testing
