#include <grpcpp/grpcpp.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "tensord/v1/tensor_service.grpc.pb.h"
#include "tests/bench/comparison.h"
#include "tests/support/server_process.h"

namespace tensord::bench {
namespace {

// A stock gRPC server in this process, which answers an Eval with its feed.
class EchoServer : private v1::TensorService::Service {
 public:
  EchoServer() {
    grpc::ServerBuilder builder;
    builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port_);
    server_ = builder.SetMaxReceiveMessageSize(-1).RegisterService(this).BuildAndStart();
  }

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

 private:
  grpc::Status Eval(grpc::ServerContext* /*context*/, const v1::EvalRequest* request,
                    v1::EvalResponse* response) override {
    *response->add_values() = request->feeds().at("x");
    return grpc::Status::OK;
  }

  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

std::function<void()> Caller(const std::string& address, const v1::EvalRequest& request) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  const std::shared_ptr stub =
      v1::TensorService::NewStub(grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  return [stub, &request] {
    grpc::ClientContext context;
    v1::EvalResponse response;
    const grpc::Status status = stub->Eval(&context, request, &response);
    if (!status.ok()) throw std::runtime_error(status.error_message());
    ExpectAgreement(static_cast<double>(response.values(0).data().size()),
                    static_cast<double>(request.feeds().at("x").data().size()));
  };
}

Figures InAndOut(int64_t floats, int rounds) {
  const testing::ServerProcess server({"--threads=1"});
  const EchoServer echo;
  v1::EvalRequest request;
  request.add_outputs("x * 2 + 1");
  request.set_raw(true);
  v1::Tensor& x = (*request.mutable_feeds())["x"];
  x.set_dtype("float32");
  x.add_shape(floats);
  x.mutable_data()->assign(floats * sizeof(float), '?');
  return Interleave(rounds, Caller(server.address(), request), Caller(echo.address(), request));
}

}  // namespace

std::vector<Comparison> WireComparisons() {
  return {
      {"small_call", "ms", "a bare echo server", 1.5, std::bind_front(InAndOut, 4, 20'001)},
      {"large_call", "ms", "a bare echo server", 1.2, std::bind_front(InAndOut, 1 << 22, 101)},
  };
}

}  // namespace tensord::bench
