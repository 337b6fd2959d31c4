#include "client/src/files/checkpoint_transfer.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/src/files/file_transfer.h"
#include "client/src/files/local_checkpoint.h"
#include "client/src/files/state_file.h"
#include "client/src/graph/held_name.h"
#include "client/src/graph/session_call.h"

namespace tensord::internal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOnlyShard = ".data-00000-of-00001";

template <class Response, class Request>
Response Send(const CheckpointRoute& route, Request request) {
  return CallSession<Response>(route.session, std::move(request), route.timeout);
}

// A directory of its own among the session's files, for the stand-in of one local checkpoint.
class Staging {
 public:
  // Borrows `route`.
  Staging(const CheckpointRoute& route, std::string local_prefix)
      : route_(route),
        local_prefix_(std::move(local_prefix)),
        name_(route.session, ""),
        directory_(name_.text() + '/'),
        prefix_(directory_ + "ckpt") {}  // It is short, since errors cut what they quote.
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  ~Staging() {
    try {
      const CheckpointRoute patient{
          .session = route_.session,
          .timeout = std::max(route_.timeout.value_or(route_.session.transport->timeout()), kLongestCleanUp)};
      v1::ListFilesRequest list;
      list.set_prefix(directory_);
      const auto listed = Send<v1::ListFilesResponse>(patient, list);
      v1::DeleteFilesRequest request;
      for (const v1::FileEntry& file : listed.files()) request.add_names(file.name());
      if (!request.names().empty()) Send<v1::DeleteFilesResponse>(patient, request);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is no one to tell.
    }
  }

  const std::string& prefix() const { return prefix_; }

  // Puts the local prefix in place of the stand-in's.
  std::string Translated(std::string text) const {
    for (auto at = text.find(prefix_); at != std::string::npos; at = text.find(prefix_, at + local_prefix_.size())) {
      text.replace(at, prefix_.size(), local_prefix_);
    }
    return text;
  }

  void Run(const std::function<void()>& calls) const {
    try {
      calls();
    } catch (const Error& error) {
      const std::string_view message = error.what();
      const std::size_t shard = message.find(prefix_ + ".data-");
      if (error.code() == StatusCode::kNotFound && shard != std::string_view::npos) {
        throw NotFoundError(fmt::format("the checkpoint lacks its data file {}{}; put it beside the index",
                                        local_prefix_,
                                        message.substr(shard + prefix_.size(), std::string_view(kOnlyShard).size())));
      }
      ThrowError(error.code(), Translated(error.what()));
    }
  }

 private:
  const CheckpointRoute& route_;
  std::string local_prefix_;
  HeldName name_;
  std::string directory_;
  std::string prefix_;
};

void UploadCheckpoint(const CheckpointRoute& route, const std::string& from, const std::string& to) {
  // The two files that a save replaces are opened together, so that they are of one checkpoint.
  std::optional<FolderLock> lock(std::in_place, fs::path(from).parent_path());
  FinishCommit(from + kOnlyShard, from + kIndexSuffix);
  const std::vector<std::string> shards = ShardSuffixes(from);
  FileReader index(from + kIndexSuffix);
  std::optional<FileReader> shard;
  if (!shards.empty()) shard.emplace(from + shards.front());
  ProgressMeter meter(route.progress);
  meter.Expect(index.size());
  for (const std::string& suffix : shards) meter.Expect(FileReader(from + suffix).size());
  lock.reset();

  for (const std::string& suffix : shards) {
    if (suffix != shards.front()) shard.emplace(from + suffix);
    UploadFile(route.session, *shard, to + suffix, meter, route.timeout);
  }
  UploadFile(route.session, index, to + kIndexSuffix, meter, route.timeout);
}

// A numbered save uses up its number, so whatever can be known to fail should do so first.
void PrepareFolder(const v1::SaveCheckpointRequest& request) {
  const fs::path prefix(request.prefix());
  if (prefix.filename().empty() || prefix.filename() == "." || prefix.filename() == "..") {
    Refuse("'{}' is no prefix for a checkpoint's files; end it with a name, as in '{}'", request.prefix(),
           (prefix / "ckpt").string());
  }
  CreateFolder(prefix.parent_path());
  if (request.numbered()) {
    CheckWritable(prefix.parent_path() / kStateFileName);
    ReadStateFile(prefix.parent_path());
  } else {
    for (const char* suffix : {kOnlyShard, kIndexSuffix}) CheckWritable(request.prefix() + suffix);
  }
}

// Copies what `saved` describes to the local prefix `to`, and makes it describe that.
void DownloadCheckpoint(const CheckpointRoute& route, const v1::SaveCheckpointRequest& request, const std::string& to,
                        v1::SaveCheckpointResponse& saved) {
  ProgressMeter meter(route.progress);
  FileDownload data_download(route.session, saved.prefix() + kOnlyShard, meter, route.timeout);
  FileDownload index_download(route.session, saved.prefix() + kIndexSuffix, meter, route.timeout);
  FileWriter data(to + kOnlyShard);
  FileWriter index(to + kIndexSuffix);
  index_download.CopyTo(index);
  data_download.CopyTo(data);
  data.Sync();

  const fs::path folder = fs::path(to).parent_path();
  const FolderLock lock(folder);
  CommitInOrder(data, index);
  saved.set_prefix(to);
  saved.clear_written_files();
  for (const char* suffix : {kOnlyShard, kIndexSuffix}) saved.add_written_files(to + suffix);
  for (const std::string& suffix : ShardSuffixes(to)) {
    if (suffix != kOnlyShard) RemoveFile(*saved.add_deleted_files() = to + suffix);
  }
  if (!request.numbered()) return;
  const Dropped dropped = RecordLocalCheckpoint(to, request.max_to_keep());
  saved.add_written_files(folder / kStateFileName);
  saved.mutable_deleted_files()->Add(dropped.files.begin(), dropped.files.end());
  saved.mutable_dropped_prefixes()->Add(dropped.prefixes.begin(), dropped.prefixes.end());
}

}  // namespace

v1::SaveCheckpointResponse SaveCheckpoint(const CheckpointRoute& route, v1::SaveCheckpointRequest request) {
  if (route.storage == Storage::kSession) return Send<v1::SaveCheckpointResponse>(route, std::move(request));
  PrepareFolder(request);
  const Staging staging(route, request.prefix());
  request.set_prefix(staging.prefix());
  v1::SaveCheckpointResponse saved;
  staging.Run([&] {
    saved = Send<v1::SaveCheckpointResponse>(route, request);
    DownloadCheckpoint(route, request, staging.Translated(saved.prefix()), saved);
  });
  return saved;
}

void WithCheckpoint(const CheckpointRoute& route, const std::string& given,
                    const std::function<void(const std::string& on_server, const std::string& meant)>& use) {
  if (route.storage == Storage::kSession || given.empty()) return use(given, given);
  const std::string prefix = FindLocalCheckpoint(given);
  const Staging staging(route, prefix);
  staging.Run([&] {
    UploadCheckpoint(route, prefix, staging.prefix());
    use(staging.prefix(), prefix);
  });
}

v1::ObjectMetadataResponse ReadMetadata(const CheckpointRoute& route, const std::string& prefix, bool entries_only) {
  v1::ObjectMetadataResponse metadata;
  WithCheckpoint(route, prefix, [&](const std::string& on_server, const std::string& /*meant*/) {
    v1::ObjectMetadataRequest request;
    request.set_prefix(on_server);
    request.set_entries_only(entries_only);
    metadata = Send<v1::ObjectMetadataResponse>(route, request);
  });
  return metadata;
}

v1::LatestCheckpointResponse FindLatest(const CheckpointRoute& route, const std::string& folder) {
  if (route.storage == Storage::kSession) {
    v1::LatestCheckpointRequest request;
    request.set_directory(folder);
    return Send<v1::LatestCheckpointResponse>(route, request);
  }
  v1::LatestCheckpointResponse response;
  response.set_prefix(LatestLocalCheckpoint(folder));
  for (const CheckpointState::Kept& kept : ReadStateFile(folder).kept) {
    response.add_all_prefixes(folder / fs::path(kept.path).filename());
  }
  return response;
}

}  // namespace tensord::internal
