#include "client/src/transport/call_status.h"

#include <fmt/format.h>

#include <charconv>
#include <optional>
#include <string>

#include "client/src/transport/backoff.h"
#include "client/src/transport/grpc_call.h"

namespace tensord::internal {
namespace {

// The failures that gRPC itself reports do not say what to do.
std::string Explain(const grpc::Status& status, std::string_view address, Timeout timeout, const Access& access) {
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE) {
    if (const std::string_view advice = access.AdviceOn(status.error_message()); !advice.empty()) {
      return fmt::format("no connection to {}: {} ({})", address, advice, status.error_message());
    }
    return fmt::format("no tensord is serving at {}; check the address and that it is running ({})", address,
                       status.error_message());
  }
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED && timeout <= kLongestTimeout) {
    return fmt::format("{} did not answer within {} ms; raise the timeout or ask for less ({})", address,
                       timeout.count(), status.error_message());
  }
  if (status.error_code() == grpc::StatusCode::UNIMPLEMENTED && status.error_message().empty()) {
    return fmt::format("the server at {} lacks this call; check that it is a tensord as new as this client", address);
  }
  return status.error_message();
}

// A proxy that loses its server resets the stream, as does a server whose buffers are full. gRPC reports that under
// other codes than UNAVAILABLE.
bool IsBrokenStream(const grpc::Status& status) {
  const grpc::StatusCode code = status.error_code();
  if (code != grpc::INTERNAL && code != grpc::UNKNOWN && code != grpc::CANCELLED && code != grpc::RESOURCE_EXHAUSTED) {
    return false;
  }
  const std::string message = status.error_message();
  // So gRPC answers a call that reaches a server just as it stops.
  if (code == grpc::CANCELLED && message == "CANCELLED") return true;
  return message.starts_with("Received RST_STREAM") || message.starts_with("Stream removed");
}

std::optional<Timeout> RetryHintOf(const grpc::ClientContext& context) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto found = trailers.find("grpc-retry-pushback-ms");
  if (found == trailers.end()) return std::nullopt;
  unsigned milliseconds = 0;
  const auto [end, error] = std::from_chars(found->second.begin(), found->second.end(), milliseconds);
  if (error != std::errc() || end != found->second.end()) return std::nullopt;
  return Timeout(milliseconds);
}

}  // namespace

void CheckStatus(const grpc::Status& status, const grpc::ClientContext& context, std::string_view address,
                 Timeout timeout, const Access& access) {
  if (status.ok()) return;
  if (IsBrokenStream(status)) {
    throw Outage(fmt::format("the connection to {} broke during the call ({})", address, status.error_message()), {});
  }
  // A server whose store is away has explained that itself.
  const bool explained =
      status.error_code() == grpc::UNAVAILABLE && context.GetServerTrailingMetadata().contains("x-request-id");
  const std::string message = explained ? status.error_message() : Explain(status, address, timeout, access);
  const Setback setback{RetryHintOf(context)};
  if (status.error_code() == grpc::UNAVAILABLE) throw Outage(message, setback);
  if (status.error_code() == grpc::RESOURCE_EXHAUSTED && setback.retry_after) throw Overload(message, setback);
  ThrowError(static_cast<StatusCode>(status.error_code()), message);
}

}  // namespace tensord::internal
