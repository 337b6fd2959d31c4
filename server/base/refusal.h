#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "core/base/clock.h"
#include "core/base/error.h"

namespace tensord::server {

// The label of tensord_refused_calls_total.
enum class RefusalReason : std::uint8_t {
  kUnauthenticated,
  kPermissionDenied,
  kCalls,
  kTenantCalls,
  kStreams,
  kTenantStreams,
  kMessageSize,
  kMessageMemory,
  kShutdown,
};

// An error that turns a call away for the server's sake, whatever the call asked for.
class Refusal : public core::Error {
 public:
  Refusal(RefusalReason reason, core::Error error, std::optional<std::chrono::milliseconds> retry_after = {})
      : core::Error(std::move(error)), reason_(reason), retry_after_(retry_after) {}

  RefusalReason reason() const { return reason_; }
  // Given only if nothing of the call has run, so that even a write may be sent again.
  std::optional<std::chrono::milliseconds> retry_after() const { return retry_after_; }

 private:
  RefusalReason reason_;
  std::optional<std::chrono::milliseconds> retry_after_;
};

}  // namespace tensord::server
