#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include <functional>
#include <memory>

#include "server/grpc/watchdog.h"

namespace tensord::server {

// Health and reflection, and the refusal of every method that the server lacks. gRPC's own would buffer a request of
// any size, from anyone.
class StandardServices : public grpc::CallbackGenericService {
 public:
  // Borrows `watchdog`, and must outlive the server. Health is what `ready` says, on whichever thread.
  static std::unique_ptr<StandardServices> Make(Watchdog& watchdog, std::function<bool()> ready);

  // Tells the watchers of health of any change, which otherwise takes a moment.
  virtual void PublishHealth() = 0;
};

}  // namespace tensord::server
