#include "server/grpc/gated_service.h"

#include <fmt/core.h>
#include <grpcpp/support/method_handler.h>

#include <list>
#include <string>
#include <utility>

#include "server/grpc/call_metadata.h"
#include "server/grpc/grpc_transport.h"
#include "server/grpc/request_reader.h"
#include "server/handlers/services.h"

namespace tensord::server {
namespace {

// The classes of grpc::internal that this uses are those that generated services use.
class GatedHandler final : public grpc::internal::MethodHandler {
 public:
  GatedHandler(Method method, CallGate& gate, Watchdog& watchdog, std::chrono::milliseconds longest_silence)
      : method_(std::move(method)), gate_(gate), watchdog_(watchdog), longest_silence_(longest_silence) {}

  // The watch outlasts the gate, because sending the status can also block on a client that does not read. So does
  // the reader, whose last read may end only with the status.
  void RunHandler(const HandlerParameter& parameter) override {
    auto& context = static_cast<grpc::ServerContext&>(*parameter.server_context);
    Watchdog::Watch watch(watchdog_, context.c_call());
    RequestReader reader(context.c_call(), parameter.call->cq()->cq(), {longest_silence_, AsksToReadAhead(context)});
    const auto serve = [&](grpc::ServerContext* /*context*/, ByteStream* stream) {
      GrpcTransport transport({context, reader, *stream, watch});
      grpc::Status status = gate_.Serve(method_, transport);
      watch.Restart();
      watch.Switch(Watchdog::Activity::kTransferring);
      return status;
    };
    grpc::internal::TemplatedBidiStreamingHandler<ByteStream, /*WriteNeeded=*/false>(serve).RunHandler(parameter);
  }

 private:
  const Method method_;
  CallGate& gate_;
  Watchdog& watchdog_;
  const std::chrono::milliseconds longest_silence_;
};

class GatedService final : public grpc::Service {
 public:
  GatedService(CallGate& gate, Watchdog& watchdog, std::chrono::milliseconds longest_silence) {
    for (Method& method : ListMethods()) {
      const std::string& path = paths_.emplace_back(fmt::format("/{}/{}", method.rpc.service, method.rpc.method));
      AddMethod(
          new grpc::internal::RpcServiceMethod(path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING,
                                               new GatedHandler(std::move(method), gate, watchdog, longest_silence)));
    }
  }

 private:
  std::list<std::string> paths_;  // gRPC keeps pointers to them.
};

}  // namespace

std::unique_ptr<grpc::Service> MakeGatedService(CallGate& gate, Watchdog& watchdog,
                                                std::chrono::milliseconds longest_silence) {
  return std::make_unique<GatedService>(gate, watchdog, longest_silence);
}

}  // namespace tensord::server
