#include <grpcpp/grpcpp.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "tensord/v1/tensor_service.grpc.pb.h"
#include "tests/bench/comparison.h"
#include "tests/support/eventually.h"
#include "tests/support/server_process.h"

namespace tensord::bench {
namespace {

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
  const testing::Subprocess echo({ECHO_SERVER_PATH});
  if (!testing::Eventually([&] { return !echo.err().empty(); })) {
    throw std::runtime_error("the echo server did not start");
  }
  v1::EvalRequest request;
  request.add_outputs("x * 2 + 1");
  request.set_raw(true);
  v1::Tensor& x = (*request.mutable_feeds())["x"];
  x.set_dtype("float32");
  x.add_shape(floats);
  x.mutable_data()->assign(floats * sizeof(float), '?');
  return Interleave(rounds, Caller(server.address(), request), Caller(echo.err(), request));
}

}  // namespace

std::vector<Comparison> WireComparisons() {
  return {
      {"small_call", "ms", "a bare echo server", 1.5, std::bind_front(InAndOut, 4, 20'001)},
      {"large_call", "ms", "a bare echo server", 1.2, std::bind_front(InAndOut, 1 << 22, 101)},
  };
}

}  // namespace tensord::bench
