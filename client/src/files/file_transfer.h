#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/src/base/file.h"
#include "client/src/graph/term.h"
#include "client/src/transport/message_sizes.h"
#include "client/src/transport/stream.h"
#include "client/src/transport/transport.h"
#include "tensord/error.h"
#include "tensord/files.h"
#include "tensord/v1/file_service.pb.h"

// Between local files and a session's, one chunk at a time.
namespace tensord::internal {

// Adds up the chunks of a transfer for a callback, which may be empty.
class ProgressMeter {
 public:
  explicit ProgressMeter(ProgressCallback callback) : callback_(std::move(callback)) {}

  // Announce every file before the first chunk of any, so that the total stays the same.
  void Expect(std::int64_t bytes) { progress_.total_bytes += bytes; }
  void Advance(std::int64_t bytes) {
    progress_.done_bytes += bytes;
    if (callback_) callback_(progress_);
  }

 private:
  ProgressCallback callback_;
  Progress progress_;
};

// For an RPC that takes a header, which is in `first`, then chunks of `data`, then `finish`.
template <class Response, class Request>
Response StreamFile(const RemoteSession& session, Request first, FileReader& file, ProgressMeter& meter,
                    std::optional<Timeout> timeout) {
  const CallOptions options = OptionsFor(session, timeout);
  first.mutable_header()->set_session(session.name);
  Response response;
  std::int64_t read = 0;
  std::int64_t reported = 0;  // Progress does not go back when the upload starts over.
  session.transport->Retry(session.transport->Identify(*first.mutable_header(), options), options, [&] {
    if (std::exchange(read, 0) > 0 && !file.Rewind()) {
      throw UnavailableError("the upload was cut off, and a pipe cannot be read again");
    }
    Stream stream(*session.transport, first, response, options);
    stream.Write(first);
    meter.Advance(0);
    Request message;
    for (message.set_data(file.Read(kChunkBytes)); !message.data().empty(); message.set_data(file.Read(kChunkBytes))) {
      read += std::ssize(message.data());
      stream.Write(message);
      if (read > reported) meter.Advance(read - std::exchange(reported, read));
    }
    message.set_finish(true);
    stream.WriteLast(message);
    stream.ReadAnswer(response);
    stream.Finish();
  });
  return response;
}

v1::UploadFileResponse UploadFile(const RemoteSession& session, FileReader& file, const std::string& name,
                                  ProgressMeter& meter, std::optional<Timeout> timeout = {});

// Holds one version of a session's file, from construction on. After a broken connection it goes on where it was,
// provided that the file still has the same size and beginning.
class FileDownload {
 public:
  // Borrows `session` and `meter`, and tells that the size.
  FileDownload(const RemoteSession& session, const std::string& name, ProgressMeter& meter,
               std::optional<Timeout> timeout = {});

  const v1::FileEntry& info() const { return info_; }
  // The caller commits `file`.
  void CopyTo(FileWriter& file);

 private:
  v1::FileEntry Open(const std::string& name);
  // Opens the file again, and skips the chunks that were already copied.
  void Resume();

  const Transport& transport_;
  CallOptions options_;
  ProgressMeter& meter_;
  std::unique_ptr<Stream> stream_;
  v1::FileEntry info_;
  std::vector<std::size_t> copied_;  // The hash of each chunk.
};

}  // namespace tensord::internal
