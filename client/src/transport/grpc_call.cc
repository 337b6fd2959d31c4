#include "client/src/transport/grpc_call.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>

#include <stdexcept>

#include "client/src/transport/message_sizes.h"
#include "common/ascii.h"
#include "tensord/error.h"

namespace tensord::internal {

using google::protobuf::Message;

std::string PathOfMethod(const Message& request, const Message& response) {
  const google::protobuf::FileDescriptor& file = *request.GetDescriptor()->file();
  for (int s = 0; s < file.service_count(); ++s) {
    const google::protobuf::ServiceDescriptor& service = *file.service(s);
    for (int m = 0; m < service.method_count(); ++m) {
      const google::protobuf::MethodDescriptor& method = *service.method(m);
      if (method.input_type() == request.GetDescriptor() && method.output_type() == response.GetDescriptor()) {
        return fmt::format("/{}/{}", service.full_name(), method.name());
      }
    }
  }
  throw std::logic_error(fmt::format("no RPC turns {} into {}", request.GetTypeName(), response.GetTypeName()));
}

void CheckSize(const Message& request) {
  if (const std::size_t size = request.ByteSizeLong(); size > kLargestMessage) {
    throw ResourceExhaustedError(fmt::format("a request holds less than 2 GiB, not {} bytes; send less at once", size));
  }
}

// gRPC takes the clock's last moment for no deadline.
std::chrono::system_clock::time_point DeadlineAfter(Timeout timeout) {
  using Clock = std::chrono::system_clock;
  return timeout <= kLongestTimeout ? Clock::now() + timeout : Clock::time_point::max();
}

// gRPC aborts on metadata that is not printable. No session has such a name, and the server will say so.
void Route(grpc::ClientContext& context, std::string_view session) {
  constexpr std::size_t kLongestName = 128;
  if (IsPrintableWord(session, kLongestName)) context.AddMetadata("tensord-session", std::string(session));
}

}  // namespace tensord::internal
