#include "tests/access/any_rpc.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/text_format.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <filesystem>
#include <map>
#include <ostream>
#include <stdexcept>

#include "tensord/error.h"
#include "tests/support/eventually.h"
#include "tests/support/proto_text.h"

namespace tensord::testing {
namespace {

namespace pb = google::protobuf;

const pb::DescriptorPool& Pool() { return *pb::DescriptorPool::generated_pool(); }

const std::map<std::string, const pb::MethodDescriptor*>& Methods() {
  static const auto methods = [] {
    std::map<std::string, const pb::MethodDescriptor*> found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator("proto")) {
      if (entry.path().extension() != ".proto") continue;
      const pb::FileDescriptor* file = Pool().FindFileByName(entry.path().lexically_relative("proto").string());
      if (file == nullptr) throw std::logic_error(entry.path().string() + " is not linked into this test");
      for (int s = 0; s < file->service_count(); ++s) {
        const pb::ServiceDescriptor& service = *file->service(s);
        for (int m = 0; m < service.method_count(); ++m) found.emplace(service.method(m)->name(), service.method(m));
      }
    }
    return found;
  }();
  return methods;
}

std::unique_ptr<pb::Message> NewMessage(const pb::Descriptor* type) {
  return std::unique_ptr<pb::Message>(pb::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

// All callers share one connection, as they would behind a proxy.
std::shared_ptr<grpc::Channel> ChannelTo(const std::string& address) {
  static auto* const channels = new std::map<std::string, std::shared_ptr<grpc::Channel>>();  // gRPC ends first.
  std::shared_ptr<grpc::Channel>& channel = (*channels)[address];
  if (!channel || channel->GetState(/*try_to_connect=*/false) != GRPC_CHANNEL_READY) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    channel = grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  }
  return channel;
}

// Takes a leading `session: 'NAME'` out of `request`, and gives the rest.
std::string MoveSession(const std::string& request, Metadata& metadata) {
  const std::string start = "session: '";
  if (!request.starts_with(start)) return request;
  const std::size_t end = request.find('\'', start.size());
  metadata.emplace_back("tensord-session", request.substr(start.size(), end - start.size()));
  return request.substr(end + 1);
}

}  // namespace

std::vector<std::string> AllRpcNames() {
  std::vector<std::string> names;
  for (const auto& [name, method] : Methods()) names.push_back(name);
  return names;
}

std::ostream& operator<<(std::ostream& out, const Answer& answer) { return out << answer.code << ": " << answer.text; }

struct AnyRpc::State {
  // Waits for the one operation in progress, and returns whether it succeeded.
  bool Await() {
    void* tag = nullptr;
    bool succeeded = false;
    queue.Next(&tag, &succeeded);
    return succeeded;
  }

  const pb::MethodDescriptor* method = nullptr;
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<pb::Message, pb::Message>> call;
};

AnyRpc::AnyRpc(const std::string& address, const std::string& name, const Metadata& metadata)
    : state_(std::make_unique<State>()) {
  state_->method = name == "Check" ? Pool().FindMethodByName("grpc.health.v1.Health.Check") : Methods().at(name);
  state_->context.set_deadline(std::chrono::system_clock::now() + kPatience);
  for (const auto& [key, value] : metadata) state_->context.AddMetadata(key, value);

  grpc::TemplatedGenericStub<pb::Message, pb::Message> stub(ChannelTo(address));
  const std::string path = "/" + std::string(state_->method->service()->full_name()) + "/" + name;
  state_->call = stub.PrepareCall(&state_->context, path, &state_->queue);
  state_->call->StartCall(this);
  state_->Await();
}

AnyRpc::~AnyRpc() = default;

void AnyRpc::Write(const std::string& request) {
  const auto message = NewMessage(state_->method->input_type());
  if (!pb::TextFormat::ParseFromString(request, message.get())) {
    throw std::invalid_argument("not a " + std::string(message->GetTypeName()) + ": " + request);
  }
  state_->call->Write(*message, this);
  state_->Await();
}

std::optional<std::string> AnyRpc::Read() {
  const auto message = NewMessage(state_->method->output_type());
  state_->call->Read(message.get(), this);
  if (!state_->Await()) return std::nullopt;
  return TextOf(*message);
}

Answer AnyRpc::Finish() {
  state_->call->WritesDone(this);
  state_->Await();
  std::string responses;
  while (const auto response = Read()) responses += *response;
  grpc::Status status;
  state_->call->Finish(&status, this);
  state_->Await();
  return {.code = std::string(ToString(static_cast<StatusCode>(status.error_code()))),
          .text = responses + status.error_message()};
}

Answer Visitor::Try(const std::string& name, const std::string& request) const {
  Metadata sent = metadata;
  const bool has_no_session_field = name != "Check" && Methods().at(name)->file()->package() == "inference";
  const std::string rest = has_no_session_field ? MoveSession(request, sent) : request;
  AnyRpc rpc(address, name, sent);
  rpc.Write(rest);
  return rpc.Finish();
}

std::string Visitor::operator()(const std::string& name, const std::string& request) const {
  Answer answer = Try(name, request);
  if (answer.code != "OK") throw std::runtime_error(name + " { " + request + " } failed: " + answer.text);
  return std::move(answer.text);
}

}  // namespace tensord::testing
