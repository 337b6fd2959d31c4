#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace tensord {

// One of a session's files on the server.
struct FileInfo {
  std::string name;
  std::int64_t size;

  bool operator==(const FileInfo&) const = default;
};

// How far a transfer has come, over all of its files.
struct Progress {
  std::int64_t done_bytes = 0;
  std::int64_t total_bytes = 0;  // Zero if it is unknown, as while a pipe is read.
};

// Called on the transferring thread, at the start and after each chunk. To give up the transfer, throw.
using ProgressCallback = std::function<void(const Progress&)>;

}  // namespace tensord
