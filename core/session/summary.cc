#include "core/session/summary.h"

namespace tensord::core {
namespace {

int64_t StoredBytes(const State& state) {
  constexpr int64_t kBytesPerEntry = 256;
  int64_t entries = state.names.size() + state.uids.size() + state.files.by_name().size() +
                    state.objects.by_id().size() + state.objects.edges().size() + state.objects.slots().size() +
                    state.loads.matches().size();
  int64_t bytes = state.variable_bytes + state.graph_bytes + state.files.bytes();
  // A restore that waits keeps its checkpoint, whatever becomes of the files.
  state.loads.by_id().VisitAfter(kNoObject, [&](ObjectId, const Load& load) {
    entries += load.manifest->size();
    if (!load.bundle) return true;
    for (const std::shared_ptr<const Blob>& blob : load.bundle->blobs()) bytes += blob->size();
    return true;
  });
  return bytes + entries * kBytesPerEntry;
}

}  // namespace

Summary Summarize(const State& state) {
  return {.generation = state.generation,
          .names = state.names.size(),
          .variables = state.variable_count,
          .variable_bytes = state.variable_bytes,
          .files = state.files.by_name().size(),
          .file_bytes = state.files.bytes(),
          .stored_bytes = StoredBytes(state)};
}

}  // namespace tensord::core
