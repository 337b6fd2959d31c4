#pragma once

#include "client/src/transport/remote_session.h"

namespace tensord::ctl {

// An ephemeral session of a command's own, which the destructor deletes. If the process is killed, it expires.
class ScratchSession {
 public:
  // On the same server as `other`.
  explicit ScratchSession(const internal::RemoteSession& other);
  ScratchSession(const ScratchSession&) = delete;
  ScratchSession& operator=(const ScratchSession&) = delete;
  ~ScratchSession();

  const internal::RemoteSession& remote() const { return remote_; }

 private:
  internal::RemoteSession remote_;
};

}  // namespace tensord::ctl
