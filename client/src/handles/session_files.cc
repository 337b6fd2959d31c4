// A session's calls of FileService.

#include "client/src/files/file_transfer.h"
#include "client/src/graph/session_call.h"
#include "tensord/session.h"

namespace tensord {
namespace {

FileInfo DecodeFile(const v1::FileEntry& info) { return {.name = info.name(), .size = info.size()}; }

}  // namespace

FileInfo Session::UploadFile(const std::filesystem::path& path, std::string_view name,
                             const ProgressCallback& progress) const {
  internal::FileReader file(path);
  internal::ProgressMeter meter(progress);
  meter.Expect(file.size());
  return DecodeFile(internal::UploadFile(*remote_, file, std::string(name), meter, timeout_).file());
}

FileInfo Session::DownloadFile(std::string_view name, const std::filesystem::path& path,
                               const ProgressCallback& progress) const {
  internal::ProgressMeter meter(progress);
  internal::FileDownload download(*remote_, std::string(name), meter, timeout_);
  internal::FileWriter file(path);
  download.CopyTo(file);
  file.Commit();
  return DecodeFile(download.info());
}

std::vector<FileInfo> Session::ListFiles(std::string_view prefix) const {
  Call<v1::ListFilesRequest> call(*this);
  call->set_prefix(std::string(prefix));
  const auto response = call.Send<v1::ListFilesResponse>();
  std::vector<FileInfo> files;
  for (const v1::FileEntry& info : response.files()) files.push_back(DecodeFile(info));
  return files;
}

void Session::DeleteFiles(const std::vector<std::string>& names) const {
  Call<v1::DeleteFilesRequest> call(*this);
  call->mutable_names()->Add(names.begin(), names.end());
  call.Send<v1::DeleteFilesResponse>();
}

}  // namespace tensord
