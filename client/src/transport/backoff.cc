#include "client/src/transport/backoff.h"

#include <algorithm>
#include <random>

#include "client/src/base/refuse.h"

namespace tensord::internal {
namespace {

// Half the time for which a server remembers a request id.
constexpr std::chrono::minutes kLongestDoubt{5};
constexpr Timeout kLongestBackoff = std::chrono::hours(1);

// Clients that failed together should not come back together.
Timeout Jittered(Timeout bound) {
  std::random_device entropy;
  return bound - Timeout(std::uniform_int_distribution<Timeout::rep>(0, bound.count() / 2)(entropy));
}

}  // namespace

RetryPolicy Checked(const RetryPolicy& policy) {
  if (policy.max_wait < Timeout::zero()) {
    Refuse("the retry policy's max_wait is {} ms; give zero to turn retries off", policy.max_wait.count());
  }
  if (policy.initial_backoff <= Timeout::zero() || policy.max_backoff < policy.initial_backoff) {
    Refuse("the retry policy's backoff goes from {} to {} ms; start at 1 ms or more, and end no lower",
           policy.initial_backoff.count(), policy.max_backoff.count());
  }
  return policy;
}

Backoff::Backoff(const RetryPolicy& policy, Effect effect, Timeout timeout)
    : effect_(effect),
      wait_left_(std::min(policy.max_wait, timeout)),
      bound_(std::min(policy.initial_backoff, kLongestBackoff)),
      max_bound_(std::min(policy.max_backoff, kLongestBackoff)) {}

std::optional<Timeout> Backoff::PauseAfter(const Setback& setback) {
  const auto now = std::chrono::steady_clock::now();
  if (effect_ != Effect::kNone && !setback.retry_after && !doubted_since_) doubted_since_ = now;

  const Timeout least = setback.retry_after.value_or(Timeout::zero());
  if (wait_left_ <= least) return std::nullopt;
  const Timeout pause = std::clamp(Jittered(bound_), least, wait_left_);
  if (doubted_since_ && (effect_ == Effect::kEachTime || now + pause - *doubted_since_ > kLongestDoubt)) {
    return std::nullopt;
  }
  wait_left_ -= pause;
  bound_ = std::min(bound_ * 2, max_bound_);
  return pause;
}

}  // namespace tensord::internal
