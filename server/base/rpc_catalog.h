#pragma once

#include <string_view>
#include <vector>

namespace google::protobuf {
class Descriptor;
}  // namespace google::protobuf

namespace tensord::server {

// The views stay valid for the life of the process.
struct RpcInfo {
  std::string_view service;  // "tensord.v1.TensorService"
  std::string_view method;   // "Eval"
  const google::protobuf::Descriptor* request = nullptr;
  const google::protobuf::Descriptor* response = nullptr;
  bool client_streams = false;
  bool server_streams = false;
};

// Every RPC of the packages tensord.v1 and inference that is linked into this program, read from its descriptors.
std::vector<RpcInfo> ListRpcs();

}  // namespace tensord::server
