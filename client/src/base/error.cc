#include "tensord/error.h"

#include <array>

namespace tensord {
namespace {

template <StatusCode... kTypedCodes>
void ThrowIfTyped(StatusCode code, const std::string& message) {
  ((code == kTypedCodes ? throw ErrorWithCode<kTypedCodes>(message) : void()), ...);
}

}  // namespace

std::string_view ToString(StatusCode code) {
  static constexpr std::array kNames{
      "OK",        "CANCELLED",       "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
      "NOT_FOUND", "ALREADY_EXISTS",  "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
      "ABORTED",   "OUT_OF_RANGE",    "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
      "DATA_LOSS", "UNAUTHENTICATED",
  };
  const auto number = static_cast<std::size_t>(code);
  return number < kNames.size() ? kNames.at(number) : "UNKNOWN";
}

void ThrowError(StatusCode code, const std::string& message) {
  using enum StatusCode;
  ThrowIfTyped<kCancelled, kInvalidArgument, kDeadlineExceeded, kNotFound, kAlreadyExists, kPermissionDenied,
               kResourceExhausted, kFailedPrecondition, kUnimplemented, kUnavailable, kUnauthenticated>(code, message);
  throw Error(code, message);
}

}  // namespace tensord
