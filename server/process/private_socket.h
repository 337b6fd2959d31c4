#pragma once

#include <filesystem>

#include "core/models/files/descriptor.h"
#include "server/base/flag_values.h"

namespace tensord::server {

// Where a server with --private listens: in a new folder of TMPDIR that only this user can enter.
class PrivateSocket {
 public:
  // Throws std::system_error.
  PrivateSocket();
  PrivateSocket(const PrivateSocket&) = delete;
  PrivateSocket& operator=(const PrivateSocket&) = delete;
  // Removes the folder.
  ~PrivateSocket();

  Address address() const;

  // Prints two lines: the address, and the folder, which the owner removes if the server is killed.
  void Announce() const;

  // Removes the folder and ends the process, once no other process has a POSIX lock on standard input. Such a lock is
  // its owner's for exactly as long as that runs: forks do not inherit it, as they would a pipe, and it outlives the
  // thread that took it, as a parent's death signal does not. Call this once the socket exists.
  void EndWithOwner() const;

 private:
  std::filesystem::path folder_;
  core::Descriptor opened_folder_;
};

}  // namespace tensord::server
