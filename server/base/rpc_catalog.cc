#include "server/base/rpc_catalog.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor_database.h>

#include <string>

namespace tensord::server {

namespace pb = google::protobuf;

std::vector<RpcInfo> ListRpcs() {
  // The generated pool cannot list its files, but the database behind it can.
  std::vector<std::string> file_names;
  pb::DescriptorPool::internal_generated_database()->FindAllFileNames(&file_names);

  std::vector<RpcInfo> rpcs;
  for (const std::string& file_name : file_names) {
    if (!file_name.starts_with("tensord/v1/") && !file_name.starts_with("inference/")) continue;
    const pb::FileDescriptor& file = *pb::DescriptorPool::generated_pool()->FindFileByName(file_name);
    for (int s = 0; s < file.service_count(); ++s) {
      const pb::ServiceDescriptor& service = *file.service(s);
      for (int m = 0; m < service.method_count(); ++m) {
        const pb::MethodDescriptor& method = *service.method(m);
        rpcs.push_back({.service = service.full_name(),
                        .method = method.name(),
                        .request = method.input_type(),
                        .response = method.output_type(),
                        .client_streams = method.client_streaming(),
                        .server_streams = method.server_streaming()});
      }
    }
  }
  return rpcs;
}

}  // namespace tensord::server
