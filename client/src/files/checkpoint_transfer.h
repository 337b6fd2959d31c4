#pragma once

#include <functional>
#include <optional>
#include <string>

#include "client/src/graph/term.h"
#include "tensord/checkpoint.h"
#include "tensord/v1/checkpoint_service.pb.h"

// The server only knows checkpoints among a session's files. These let its calls serve local ones too, by way of
// temporary files that are deleted again whatever happens. Errors and responses name the local files.
namespace tensord::internal {

struct CheckpointRoute {
  const RemoteSession& session;
  Storage storage = Storage::kLocal;
  ProgressCallback progress;
  std::optional<Timeout> timeout;
};

// Sends `request`, whose session is filled in here.
v1::SaveCheckpointResponse SaveCheckpoint(const CheckpointRoute& route, v1::SaveCheckpointRequest request);

// Calls `use` with the prefix under which the server has the checkpoint meanwhile, and with the one that `given` turned
// out to mean. An empty one stays empty.
void WithCheckpoint(const CheckpointRoute& route, const std::string& given,
                    const std::function<void(const std::string& on_server, const std::string& meant)>& use);

v1::ObjectMetadataResponse ReadMetadata(const CheckpointRoute& route, const std::string& prefix,
                                        bool entries_only = false);
v1::LatestCheckpointResponse FindLatest(const CheckpointRoute& route, const std::string& folder);

}  // namespace tensord::internal
