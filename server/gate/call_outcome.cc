#include "server/gate/call_outcome.h"

#include <exception>
#include <new>

#include "core/base/error.h"
#include "server/gate/status_message.h"

namespace tensord::server {
namespace {

using core::Code;

// A client gives up at its own deadline, which is earlier than our copy by the request's time in transit and by gRPC's
// rounding. A cancellation this close to the deadline is taken to be that.
constexpr std::chrono::milliseconds kDeadlineSkew{20};

grpc::Status StatusOf(Code code, const core::Error& error) {
  return {static_cast<grpc::StatusCode>(code), FitStatusMessage(error.what())};
}

Outcome OutcomeOf(const core::Error& error, core::TimePoint deadline) {
  const bool timed_out = error.code() == Code::kCancelled && core::Now() + kDeadlineSkew >= deadline;
  Outcome outcome{.status = StatusOf(timed_out ? Code::kDeadlineExceeded : error.code(), error)};
  if (error.code() == Code::kUnauthenticated) outcome.refusal = RefusalReason::kUnauthenticated;
  if (error.code() == Code::kPermissionDenied) outcome.refusal = RefusalReason::kPermissionDenied;
  if (error.code() == Code::kUnavailable) outcome.level = LogLevel::kError;
  // What is damaged may be the store, or only a file that the client sent.
  if (error.code() == Code::kDataLoss) outcome.level = LogLevel::kWarning;
  return outcome;
}

Outcome Internal(const char* cause) {
  return {.status = {grpc::INTERNAL, "tensord failed unexpectedly, which is a bug; the server's log has the details"},
          .level = LogLevel::kError,
          .cause = cause};
}

}  // namespace

Outcome OutcomeOfCurrentException(core::TimePoint deadline) {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return {
        .status = StatusOf(refusal.code(), refusal), .refusal = refusal.reason(), .retry_after = refusal.retry_after()};
  } catch (const core::Error& error) {
    return OutcomeOf(error, deadline);
  } catch (const std::bad_alloc&) {
    return {.status = {grpc::RESOURCE_EXHAUSTED,
                       "the server's machine is out of memory; use smaller tensors or release some"},
            .level = LogLevel::kError,
            .cause = "the system refused memory that --memory-limit allows; lower the limit"};
  } catch (const std::exception& error) {
    return Internal(error.what());
  } catch (...) {
    return Internal("an exception of unknown type");
  }
}

}  // namespace tensord::server
