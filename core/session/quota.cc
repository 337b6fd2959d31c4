#include "core/session/quota.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {

void CheckRoom(const Holdings& need, const Holdings& growth, const Holdings& most) {
  if (growth.sessions > 0 && need.sessions > most.sessions) {
    throw ResourceExhausted(
        "that would make {} sessions, above the limit of {}; delete some, or raise --max-tenant-sessions",
        need.sessions, most.sessions);
  }
  if (growth.names > 0 && need.names > most.names) {
    throw ResourceExhausted(
        "that would make {} names over all sessions, above the limit of {}; release some, or raise --max-tenant-names",
        need.names, most.names);
  }
  if (growth.bytes > 0 && need.bytes > most.bytes) {
    throw ResourceExhausted(
        "all sessions would then store {}, above the limit of {}; release tensors, delete files or sessions, or raise "
        "--max-tenant-stored-size",
        FormatBytes(need.bytes), FormatBytes(most.bytes));
  }
}

}  // namespace tensord::core
