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

std::int64_t StoreFailures() { return failures; }

}  // namespace tensord::server
