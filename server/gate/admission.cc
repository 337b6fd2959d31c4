#include "server/gate/admission.h"

#include <chrono>
#include <string_view>

#include "core/base/random_bits.h"
#include "server/base/refusal.h"

namespace tensord::server {
namespace {

// The hints differ, so that clients that were refused together do not come back together.
std::chrono::milliseconds RetryHint() {
  constexpr int kShortest = 50;
  constexpr int kSpread = 100;
  return std::chrono::milliseconds(kShortest + core::RandomBits() % kSpread);
}

Refusal NoRoom(Admission::Kind kind, bool for_tenant, int limit) {
  using enum RefusalReason;
  const bool calls = kind == Admission::Kind::kCalls;
  const RefusalReason of_server = calls ? kCalls : kStreams;
  const RefusalReason of_tenant = calls ? kTenantCalls : kTenantStreams;
  const std::chrono::milliseconds hint = RetryHint();
  return {for_tenant ? of_tenant : of_server,
          core::ResourceExhausted(
              "overloaded: {0} would have {1} {2} at once, above its limit of {3}, so the call did not start; "
              "retry in {4} ms, or raise --max-{5}{2}",
              for_tenant ? "this tenant" : "the server", limit + 1, calls ? "calls" : "streams", limit, hint.count(),
              for_tenant ? "tenant-" : ""),
          hint};
}

}  // namespace

Admission::Place::Place(Admission& admission, const std::string& tenant) : admission_(admission) {
  const PlaceLimits& limits = admission.limits_;
  std::unique_lock lock(admission.mutex_);
  const bool server_has_room = admission.taken_ < limits.server;
  if (server_has_room) {
    tenant_ = admission.by_tenant_.try_emplace(tenant).first;
    if (tenant_->second < limits.tenant) {
      ++tenant_->second;
      ++admission.taken_;
      return;
    }
  }
  lock.unlock();
  throw NoRoom(admission.kind_, server_has_room, server_has_room ? limits.tenant : limits.server);
}

Admission::Place::~Place() {
  const std::scoped_lock lock(admission_.mutex_);
  --admission_.taken_;
  if (--tenant_->second == 0) admission_.by_tenant_.erase(tenant_);
}

int Admission::taken() const {
  const std::scoped_lock lock(mutex_);
  return taken_;
}

}  // namespace tensord::server
