#include "client/src/files/file_transfer.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "tensord/error.h"

namespace tensord::internal {
namespace {

std::size_t HashOf(const v1::DownloadFileResponse& part) { return std::hash<std::string>()(part.data()); }

}  // namespace

v1::UploadFileResponse UploadFile(const RemoteSession& session, FileReader& file, const std::string& name,
                                  ProgressMeter& meter, std::optional<Timeout> timeout) {
  v1::UploadFileRequest first;
  first.mutable_header()->set_name(name);
  return StreamFile<v1::UploadFileResponse>(session, std::move(first), file, meter, timeout);
}

FileDownload::FileDownload(const RemoteSession& session, const std::string& name, ProgressMeter& meter,
                           std::optional<Timeout> timeout)
    : transport_(*session.transport), options_(OptionsFor(session, timeout)), meter_(meter) {
  transport_.Retry(Effect::kNone, options_, [&] { info_ = Open(name); });
  meter_.Expect(info_.size());
}

void FileDownload::CopyTo(FileWriter& file) {
  meter_.Advance(0);
  std::int64_t received = 0;
  bool is_repeat = false;
  transport_.Retry(Effect::kNone, options_, [&] {
    if (std::exchange(is_repeat, true)) Resume();
    for (v1::DownloadFileResponse part; stream_->Read(part);) {
      file.Append(part.data());
      copied_.push_back(HashOf(part));
      received += std::ssize(part.data());
      meter_.Advance(std::ssize(part.data()));
    }
  });
  if (received != info_.size()) {
    ThrowError(StatusCode::kDataLoss, fmt::format("the download of '{}' gave {} of {} bytes; try again", info_.name(),
                                                  received, info_.size()));
  }
}

v1::FileEntry FileDownload::Open(const std::string& name) {
  v1::DownloadFileRequest request;
  request.set_session(std::string(options_.session));
  request.set_name(name);
  v1::DownloadFileResponse first;
  stream_.reset();
  stream_ = std::make_unique<Stream>(transport_, request, first, options_);
  stream_->WriteLast(request);
  stream_->ReadAnswer(first);
  return first.file();
}

void FileDownload::Resume() {
  v1::DownloadFileResponse part;
  const auto comes_again = [&](std::size_t hash) { return stream_->Read(part) && HashOf(part) == hash; };
  if (Open(info_.name()).size() != info_.size() || !std::ranges::all_of(copied_, comes_again)) {
    ThrowError(StatusCode::kAborted,
               fmt::format("'{}' was replaced while its download was cut off; try again", info_.name()));
  }
}

}  // namespace tensord::internal
