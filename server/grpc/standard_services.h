#pragma once

#include <grpcpp/impl/service_type.h>

#include <functional>
#include <memory>

#include "server/grpc/watchdog.h"

namespace tensord::server {

// Health and reflection, as callback methods. gRPC's own would buffer a request of any size, from anyone.
class StandardServices : public grpc::Service {
 public:
  // Borrows `watchdog`, which must outlive the server. Health is what `ready` says, on whichever thread.
  static std::shared_ptr<StandardServices> Make(Watchdog& watchdog, std::function<bool()> ready);

  // Tells the watchers of health of any change, which otherwise takes a moment.
  virtual void PublishHealth() = 0;
};

}  // namespace tensord::server
