#pragma once

#include <string>

#include "tests/support/file_descriptor.h"

namespace tensord::testing {

// A free loopback port for a server that cannot pick its own, or that must come back on the same one. The system gives
// it to nobody else while this lasts, and a server that sets SO_REUSEADDR can listen on it.
class ReservedPort {
 public:
  ReservedPort();

  const std::string& number() const { return number_; }
  // HOST:PORT.
  std::string address() const { return "127.0.0.1:" + number_; }

 private:
  FileDescriptor socket_;
  std::string number_;
};

}  // namespace tensord::testing
