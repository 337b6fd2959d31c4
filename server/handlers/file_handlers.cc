#include "server/handlers/file_handlers.h"

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "server/handlers/call.h"
#include "server/handlers/incoming_upload.h"
#include "server/handlers/paging.h"

namespace tensord::server {
namespace {

using core::Blob;
using core::Files;
using core::Scope;

void EncodeFile(const std::string& name, const Blob& contents, v1::FileEntry& info) {
  info.set_name(name);
  info.set_size(contents.size());
}

}  // namespace

void UploadFile(const Call& call, Receiver<v1::UploadFileRequest> receive, v1::UploadFileResponse& response) {
  IncomingUpload upload(receive);
  const v1::UploadFileHeader& header = upload.header();
  core::CheckFileName(header.name());
  core::ExpiryAfter(header.ttl_seconds());  // To check it.

  // The bytes arrive before the write begins, so a slow client holds up nobody. Looking at the session first spares it
  // sending them in vain.
  const std::shared_ptr<core::Session> session = call.AcquireToWrite(header.session());
  if (header.request_id().empty()) session->Read(header.generation(), call.cancellation());
  const std::unique_ptr<core::BlobWriter> writer = session->NewBlob(call.cancellation());
  while (const auto data = upload.Next()) writer->Append(std::as_bytes(std::span(*data)));
  const std::shared_ptr<const Blob> contents = writer->Finish();

  call.WriteTo(*session, header, response, [&](Scope&, core::Editor& editor) {
    editor.files().DeleteExpired();
    editor.files().Put(header.name(), contents, editor.resources().memory, core::ExpiryAfter(header.ttl_seconds()));
    EncodeFile(header.name(), *contents, *response.mutable_file());
  });
}

void DownloadFile(const Call& call, const v1::DownloadFileRequest& request, Sender<v1::DownloadFileResponse> send) {
  // Only the file outlives the read, so a slow client keeps nothing else of the session in memory.
  std::shared_ptr<const Blob> contents;
  call.Read(request, [&](Scope& scope) { contents = scope.state().files.Find(request.name()); });
  v1::DownloadFileResponse first;
  EncodeFile(request.name(), *contents, *first.mutable_file());
  send(std::move(first));

  core::BlobReader reader(*contents, call.resources());
  for (int64_t done = 0; done < contents->size(); done += kChunkBytes) {
    v1::DownloadFileResponse part;
    std::string& chunk = *part.mutable_data();
    chunk.resize(std::min(kChunkBytes, contents->size() - done));
    reader.Read(done, std::as_writable_bytes(std::span(chunk)));
    send(std::move(part));
  }
}

void ListFiles(const Call& call, const v1::ListFilesRequest& request, v1::ListFilesResponse& response) {
  const int64_t page_size = PageSize(request.page_size(), kLargestPage);
  const std::string& prefix = request.prefix();
  const auto list = [&](const std::string& name, const Files::File& file) {
    if (!name.starts_with(prefix)) return false;
    if (response.files_size() == page_size) {
      response.set_next_page_token(response.files().rbegin()->name());
      return false;
    }
    EncodeFile(name, *file.contents, *response.add_files());
    return true;
  };
  call.Read(request, [&](Scope& scope) {
    const auto& files = scope.state().files.by_name();
    const Files::File* exact = request.page_token() < prefix ? files.Find(prefix) : nullptr;
    if (exact != nullptr) list(prefix, *exact);
    files.VisitAfter(std::max(prefix, request.page_token()), list);
  });
}

void DeleteFiles(const Call& call, const v1::DeleteFilesRequest& request, v1::DeleteFilesResponse& response) {
  call.Write(request, response, [&](Scope&, core::Editor& editor) {
    const Files before = editor.files();  // A name may be given twice.
    for (const std::string& name : request.names()) {
      call.resources().cancellation.Check();
      if (!request.allow_missing()) before.Find(name);
      if (editor.files().by_name().Find(name) != nullptr) editor.files().Delete(name);
    }
    editor.files().DeleteExpired();
  });
}

}  // namespace tensord::server
