// A stock gRPC server that answers an Eval with its feed. It prints its address on standard error.

#include <absl/synchronization/mutex.h>
#include <grpcpp/grpcpp.h>

#include <iostream>
#include <string>

#include "tensord/v1/tensor_service.grpc.pb.h"

namespace tensord::bench {
namespace {

class Echo : public v1::TensorService::Service {
 public:
  grpc::Status Eval(grpc::ServerContext* /*context*/, const v1::EvalRequest* request,
                    v1::EvalResponse* response) override {
    *response->add_values() = request->feeds().at("x");
    return grpc::Status::OK;
  }
};

}  // namespace
}  // namespace tensord::bench

int main() {
  tensord::bench::Echo echo;
  int port = 0;
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);  // As tensord does.
  grpc::ServerBuilder builder;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  const auto server = builder.SetMaxReceiveMessageSize(-1).RegisterService(&echo).BuildAndStart();
  std::cerr << "127.0.0.1:" + std::to_string(port);
  server->Wait();
}
