#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "tensord/error.h"
#include "tensord/retry_policy.h"

namespace tensord::internal {

// What a request does to its session if it arrives more than once.
enum class Effect : std::uint8_t {
  kNone,      // A read.
  kOnce,      // A write under a request id.
  kEachTime,  // A write without one.
};

// Marks a failure that another attempt may not meet.
struct Setback {
  // Present if the server refused the call before it began.
  std::optional<Timeout> retry_after;
};

// To the library's user it is just the error of its code.
template <StatusCode kCode>
struct SetbackError : ErrorWithCode<kCode>, Setback {
  SetbackError(const std::string& message, Setback setback) : ErrorWithCode<kCode>(message), Setback(setback) {}
};

using Outage = SetbackError<StatusCode::kUnavailable>;
using Overload = SetbackError<StatusCode::kResourceExhausted>;

// Throws InvalidArgumentError unless Backoff can follow `policy`.
RetryPolicy Checked(const RetryPolicy& policy);

// Decides whether and when one call is attempted again.
class Backoff {
 public:
  Backoff(const RetryPolicy& policy, Effect effect, Timeout timeout);

  // Nothing if the call should give up.
  std::optional<Timeout> PauseAfter(const Setback& setback);

  // Whether a failed attempt may have changed the session.
  bool in_doubt() const { return doubted_since_.has_value(); }

 private:
  Effect effect_;
  Timeout wait_left_;
  Timeout bound_;
  Timeout max_bound_;
  std::optional<std::chrono::steady_clock::time_point> doubted_since_;
};

}  // namespace tensord::internal
