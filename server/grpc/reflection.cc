#include "server/grpc/reflection.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "grpc/health/v1/health.pb.h"
#include "grpc/reflection/v1alpha/reflection.pb.h"
#include "server/base/rpc_catalog.h"

namespace tensord::server {
namespace {

namespace pb = google::protobuf;
using grpc::reflection::v1::ServerReflectionRequest;
using grpc::reflection::v1::ServerReflectionResponse;

const pb::DescriptorPool& Pool() { return *pb::DescriptorPool::generated_pool(); }

template <class Descriptor>
const Descriptor& Found(const Descriptor* descriptor, const std::string& name) {
  if (descriptor != nullptr) return *descriptor;
  throw core::NotFound("the server's API has no {}; list its services", core::Quoted(name));
}

std::set<std::string> ListServices() {
  std::set<std::string> names;
  for (const RpcInfo& rpc : ListRpcs()) names.emplace(rpc.service);
  for (const pb::Descriptor* request :
       {grpc::health::v1::HealthCheckRequest::descriptor(), ServerReflectionRequest::descriptor(),
        grpc::reflection::v1alpha::ServerReflectionRequest::descriptor()}) {
    names.emplace(request->file()->service(0)->full_name());
  }
  return names;
}

// Adds `file`, and then all that it imports.
void Describe(const pb::FileDescriptor& file, ServerReflectionResponse& response) {
  std::vector files{&file};
  for (std::size_t next = 0; next < files.size(); ++next) {
    pb::FileDescriptorProto described;
    files[next]->CopyTo(&described);
    response.mutable_file_descriptor_response()->add_file_descriptor_proto(described.SerializeAsString());
    for (int i = 0; i < files[next]->dependency_count(); ++i) {
      const pb::FileDescriptor* imported = files[next]->dependency(i);
      if (std::ranges::find(files, imported) == files.end()) files.push_back(imported);
    }
  }
}

void Fill(const ServerReflectionRequest& request, ServerReflectionResponse& response) {
  switch (request.message_request_case()) {
    case ServerReflectionRequest::kListServices:
      for (const std::string& name : ListServices()) {
        response.mutable_list_services_response()->add_service()->set_name(name);
      }
      return;
    case ServerReflectionRequest::kFileByFilename: {
      const std::string& name = request.file_by_filename();
      return Describe(Found(Pool().FindFileByName(name), name), response);
    }
    case ServerReflectionRequest::kFileContainingSymbol: {
      const std::string& name = request.file_containing_symbol();
      return Describe(Found(Pool().FindFileContainingSymbol(name), name), response);
    }
    // The API has no extensions.
    case ServerReflectionRequest::kFileContainingExtension:
      throw core::NotFound("the server's API has no extensions");
    case ServerReflectionRequest::kAllExtensionNumbersOfType: {
      const std::string& name = request.all_extension_numbers_of_type();
      Found(Pool().FindMessageTypeByName(name), name);
      return response.mutable_all_extension_numbers_response()->set_base_type_name(name);
    }
    default:
      throw core::InvalidArgument("the request asks for nothing; set one field of message_request");
  }
}

}  // namespace

ServerReflectionResponse Reflect(const ServerReflectionRequest& request) {
  ServerReflectionResponse response;
  response.set_valid_host(request.host());
  *response.mutable_original_request() = request;
  try {
    Fill(request, response);
  } catch (const core::Error& error) {
    response.mutable_error_response()->set_error_code(static_cast<int>(error.code()));
    response.mutable_error_response()->set_error_message(error.what());
  }
  return response;
}

}  // namespace tensord::server
