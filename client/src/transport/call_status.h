#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/support/status.h>

#include <string_view>

#include "client/src/transport/access.h"
#include "tensord/timeout.h"

namespace tensord::internal {

// Throws the Error that a failed call's `status` stands for: an Outage or an Overload if another attempt may succeed.
// The last three arguments are for its message.
void CheckStatus(const grpc::Status& status, const grpc::ClientContext& context, std::string_view address,
                 Timeout timeout, const Access& access);

}  // namespace tensord::internal
