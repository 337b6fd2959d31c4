#include "server/stores/failures.h"

#include <atomic>

namespace tensord::server {
namespace {

std::atomic<std::int64_t> failures = 0;

}  // namespace

void FailStore(const core::Error& error) {
  ++failures;
  throw core::Error(error);
}

void FailTooLargeToStore() { throw core::ResourceExhausted("an op call or a name is over 1 GB, too large to store"); }

std::int64_t StoreFailures() { return failures; }

}  // namespace tensord::server
