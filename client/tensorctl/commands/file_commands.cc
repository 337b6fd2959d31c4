// The commands for FileService.

#include <filesystem>

#include "client/src/files/file_transfer.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/text/progress_display.h"
#include "client/tensorctl/text/table.h"

namespace tensord::ctl {
namespace {

namespace fs = std::filesystem;

Row Cells(const v1::FileEntry& file) { return {file.name(), std::to_string(file.size())}; }

v1::UploadFileResponse SendFile(const Invocation& in, const fs::path& path) {
  internal::FileReader file(path);
  ProgressDisplay display("uploading");
  internal::ProgressMeter meter(display.callback());
  meter.Expect(file.size());
  return internal::UploadFile(in.session(), file, in.Get("--as", path.filename().string()), meter);
}

v1::DownloadFileResponse FetchFile(const Invocation& in, const std::string& name) {
  const fs::path last_part = fs::path(name).filename();
  fs::path path = in.Get("--out", last_part.string());
  if (in.Has("--out") && fs::is_directory(path)) path /= last_part;
  internal::CheckWritable(path);
  ProgressDisplay display("downloading");
  internal::ProgressMeter meter(display.callback());
  internal::FileDownload download(in.session(), name, meter);
  internal::FileWriter file(path);
  download.CopyTo(file);
  file.Commit();
  v1::DownloadFileResponse first;
  *first.mutable_file() = download.info();
  return first;
}

void UploadFile(const Invocation& in) { in.Print(Table({Cells(in.Shown(SendFile(in, in.Get("FILE"))).file())})); }

void DownloadFile(const Invocation& in) { in.Shown(FetchFile(in, in.Get("NAME"))); }

void ListFiles(const Invocation& in) {
  v1::ListFilesRequest request;
  request.set_prefix(in.Get("PREFIX"));
  const auto response = in.Call<v1::ListFilesResponse>(request);
  std::vector<Row> rows;
  for (const v1::FileEntry& file : response.files()) rows.push_back(Cells(file));
  in.Print(Table(rows));
}

void DeleteFiles(const Invocation& in) {
  v1::DeleteFilesRequest request;
  for (const std::string& name : in.GetAll("NAME")) request.add_names(name);
  request.set_allow_missing(in.Has("--allow-missing"));
  in.Call<v1::DeleteFilesResponse>(request);
}

}  // namespace

CommandGroup FileCommands() {
  return {"file",
          "Upload, download, list and delete the session's files",
          {
              {"upload",
               "Copy a local file to the session, in place of any of that name",
               {{"FILE", "The local file", Occurs::kOnce},
                {.name = "--as", .help = "Default: the last part of FILE", .value = "NAME"}},
               UploadFile},
              {"download",
               "Copy a file of the session to this machine",
               {{"NAME", "The session's file", Occurs::kOnce},
                {.name = "--out", .help = "A file or a folder. Default: the last part of NAME", .value = "FILE"}},
               DownloadFile},
              {"list", "List names and sizes", {{"PREFIX", "Only names that start with this"}}, ListFiles},
              {"delete",
               "Delete files, all or none",
               {{"NAME", "What to delete", Occurs::kAtLeastOnce}, {"--allow-missing", "Pass over unknown names"}},
               DeleteFiles},
          }};
}

}  // namespace tensord::ctl
