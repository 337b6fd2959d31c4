#include "tests/end_to_end/object_api.h"

#include <fstream>
#include <iterator>

#include "tensord/v1/checkpoint_service.grpc.pb.h"
#include "tensord/v1/file_service.grpc.pb.h"
#include "tensord/v1/object_service.grpc.pb.h"
#include "tests/end_to_end/bind_rpc.h"

namespace tensord::testing {

ObjectApi::ObjectApi(const std::string& address) : channel_(OpenChannel(address)) {
  using Objects = v1::ObjectService::Stub;
  const auto objects = std::make_shared<Objects>(channel_);
  create_object = Bind(objects, &Objects::CreateObject);
  name_object = Bind(objects, &Objects::NameObject);
  describe_object = Bind(objects, &Objects::DescribeObject);
  attach = Bind(objects, &Objects::Attach);
  detach = Bind(objects, &Objects::Detach);
  add_variable = Bind(objects, &Objects::AddVariable);
  add_slot = Bind(objects, &Objects::AddSlot);
  list_objects = Bind(objects, &Objects::ListObjects);
  gather_initializers = Bind(objects, &Objects::GatherInitializers);
  run_initializers = Bind(objects, &Objects::RunInitializers);

  using Checkpoints = v1::CheckpointService::Stub;
  const auto checkpoints = std::make_shared<Checkpoints>(channel_);
  save_checkpoint = Bind(checkpoints, &Checkpoints::SaveCheckpoint);
  restore_checkpoint = Bind(checkpoints, &Checkpoints::RestoreCheckpoint);
  latest_checkpoint = Bind(checkpoints, &Checkpoints::LatestCheckpoint);
  object_metadata = Bind(checkpoints, &Checkpoints::ObjectMetadata);
  create_frozen_saver = Bind(checkpoints, &Checkpoints::CreateFrozenSaver);
  get_load_status = Bind(checkpoints, &Checkpoints::GetLoadStatus);
  assert_load = Bind(checkpoints, &Checkpoints::AssertLoad);
  expect_partial = Bind(checkpoints, &Checkpoints::ExpectPartial);
  initialize_or_restore = Bind(checkpoints, &Checkpoints::InitializeOrRestore);
  cancel_deferred_restores = Bind(checkpoints, &Checkpoints::CancelDeferredRestores);

  using Files = v1::FileService::Stub;
  const auto files = std::make_shared<Files>(channel_);
  list_files = Bind(files, &Files::ListFiles);
  delete_files = Bind(files, &Files::DeleteFiles);
}

std::string ObjectApi::Object(const std::string& path) const {
  const size_t slash = path.rfind('/');
  v1::CreateObjectRequest request;
  if (slash == std::string::npos) {
    request.set_name(path);
  } else {
    request.set_parent(Object(path.substr(0, slash)));
    request.set_edge(path.substr(slash + 1));
  }
  const Status status = create_object.Try(request);
  EXPECT_TRUE(status.ok() || status.code == grpc::ALREADY_EXISTS) << status;
  return request.parent().empty() ? path : request.parent() + "[\"" + request.edge() + "\"]";
}

v1::AddVariableResponse ObjectApi::Variable(const std::string& path, const std::string& fields) const {
  const size_t slash = path.rfind('/');
  auto request = Parse<v1::AddVariableRequest>(fields);
  request.set_parent(Object(path.substr(0, slash)));
  request.set_name(path.substr(slash + 1));
  return add_variable(request);
}

std::vector<std::string> ObjectApi::Listed(const std::string& root) const {
  v1::ListObjectsRequest request;
  request.set_root(root);
  std::vector<std::string> expressions;
  do {
    const v1::ListObjectsResponse page = list_objects(request);
    for (const v1::ObjectInfo& object : page.objects()) expressions.push_back(object.expression());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return expressions;
}

void ObjectApi::PutFile(const std::string& name, const std::string& contents) const {
  v1::UploadFileRequest request;
  request.mutable_header()->set_name(name);
  request.set_data(contents);
  request.set_finish(true);
  v1::FileService::Stub stub(channel_);
  grpc::ClientContext context;
  v1::UploadFileResponse response;
  const auto stream = stub.UploadFile(&context, &response);
  stream->WriteLast(request, {});
  ASSERT_TRUE(stream->Finish().ok());
}

void ObjectApi::PutCheckpoint(const std::filesystem::path& local_prefix, const std::string& prefix) const {
  for (const auto& file : std::filesystem::directory_iterator(local_prefix.parent_path())) {
    const std::string extension = file.path().extension();
    if (file.path().stem() == local_prefix.filename() && extension != ".json") {
      PutFile(prefix + extension, ContentsOf(file));
    }
  }
}

std::vector<std::string> ObjectApi::FileNames() const {
  const v1::ListFilesResponse listed = list_files();
  std::vector<std::string> names;
  for (const v1::FileEntry& file : listed.files()) names.push_back(file.name());
  return names;
}

void ObjectApi::DeleteAllFiles() const {
  v1::DeleteFilesRequest request;
  for (const std::string& name : FileNames()) request.add_names(name);
  if (!request.names().empty()) delete_files(request);
}

std::string ContentsOf(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

void ExpectNothingLeaks(const ServerProcess& server) {
  const Api api(server.address());
  v1::ReleaseRequest release;
  const v1::DescribeSessionResponse session = api.describe_session();
  for (const v1::TensorInfo& tensor : session.tensors()) release.add_names(tensor.name());
  release.mutable_names()->MergeFrom(session.objects());
  release.mutable_names()->MergeFrom(session.functions());
  api.release(release);
  api.reset_uids();
  ObjectApi(server.address()).DeleteAllFiles();
  EXPECT_EQ(api.describe_session().session().variable_count(), 0);
  if (server.Metric("tensord_plan_cache_entries") > 0) api.clear_session();  // Which drops its plans.
  EXPECT_EQ(server.Metric("tensord_memory_used_bytes"), 0);
}

}  // namespace tensord::testing
