#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/clock.h"
#include "core/base/function_ref.h"
#include "server/access/caller.h"
#include "server/base/rpc_catalog.h"
#include "server/handlers/exchange.h"

namespace tensord::server {

class Authenticator;
class MessageMeter;

// One call as its protocol hands it to the gate. The views last as long as it does.
class Transport {
 public:
  virtual ~Transport() = default;

  // Who calls, and for which tenant. Throws core::Error.
  virtual Caller Identify(const Authenticator& authenticator) const = 0;
  virtual std::string Peer() const = 0;
  // Empty unless the call gives a valid one.
  virtual std::string_view Traceparent() const = 0;
  virtual std::string_view Session() const = 0;

  // The client's, or the clock's last moment.
  virtual core::TimePoint Deadline(core::TimePoint now) const = 0;
  // Whether the client has gone, or the server cuts the call short, as when its own limit on the time has passed.
  virtual bool IsAbandoned() const = 0;
  // These throw the error that says so.
  virtual void FailIfCutShort() const = 0;
  virtual void FailIfStopping() const = 0;

  // Borrows everything. `check_caller` throws if the caller may no longer go on; a stream asks it for each message.
  virtual std::unique_ptr<Exchange> Open(const RpcInfo& rpc, MessageMeter& meter,
                                         core::FunctionRef<void()> check_caller) = 0;
  // Tells the client the call's request id, which it returns, and when to try again.
  virtual std::string Conclude(std::optional<std::chrono::milliseconds> retry_after) = 0;
};

}  // namespace tensord::server
