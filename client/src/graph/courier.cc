#include "client/src/graph/courier.h"

#include <algorithm>
#include <exception>
#include <string_view>
#include <utility>

#include "client/src/base/random_name.h"
#include "client/src/graph/codec.h"
#include "client/src/graph/transfer.h"
#include "client/src/transport/message_sizes.h"
#include "tensord/error.h"

namespace tensord::internal {
namespace {

// With the request's other fields, this stays within the 4 MiB that gRPC accepts by default.
constexpr std::size_t kLargestInlineValue = (std::size_t{4} << 20) - 1024;
// A smaller array takes hardly more room in a request than its name would.
constexpr std::size_t kSmallestStaged = 256;
constexpr std::size_t kLargestInlineResponse = std::size_t{64} << 20;
constexpr std::string_view kStagedPrefix = "_tensord_staged_";

std::size_t BytesOf(const Array& array) { return array.bytes().size() + array.indices().size() * sizeof(std::int64_t); }

// Only its words tell this refusal from a lack of memory.
bool IsRequestTooLarge(const ResourceExhaustedError& error) {
  return std::string_view(error.what()).find("message larger than max") != std::string_view::npos;
}

v1::UploadHeader HeaderFor(const auto& request) {
  v1::UploadHeader header;
  header.set_session(request.session());
  header.set_generation(request.generation());
  header.set_name(request.name());
  return header;
}

v1::DownloadRequest AsDownload(const v1::EvalRequest& request, const CallRoute& /*route*/) {
  v1::DownloadRequest download;
  *download.mutable_outputs() = request.outputs();
  *download.mutable_feeds() = request.feeds();
  *download.mutable_nodes() = request.nodes();
  return download;
}

v1::DownloadRequest AsDownload(const v1::CallRequest& request, const CallRoute& route) {
  v1::DownloadRequest download;
  v1::Node& node = *download.add_nodes();
  node.set_op(request.function());
  const bool as_list = route.is_model && request.args_size() > 1;
  auto& args = as_list ? *node.add_args()->mutable_list()->mutable_items() : *node.mutable_args();
  for (const v1::Tensor& value : request.args()) *args.Add()->mutable_tensor() = value;
  for (const auto& [name, value] : request.kwargs()) *(*node.mutable_kwargs())[name].mutable_tensor() = value;
  return download;
}

}  // namespace

Courier::~Courier() {
  CallOptions options = options_;
  options.timeout = std::max(options_.timeout.value_or(transport_.timeout()), kLongestCleanUp);
  for (const auto& [elements, name] : staged_) {
    try {
      v1::ReleaseRequest request;
      request.set_session(std::string(options.session));
      request.add_names(name);
      transport_.Call<v1::ReleaseResponse>(request, options);
    } catch (const NotFoundError&) {
      continue;  // Its upload failed, or the session was cleared.
    } catch (const std::exception&) {
      return;  // The server is out of reach, and there is no one to tell.
    }
  }
}

void Courier::Deliver(std::uint64_t generation, std::size_t room, const std::function<void()>& send) {
  Pack(generation, room);
  try {
    send();
  } catch (const ResourceExhaustedError& error) {
    if (parcels_.empty() || !IsRequestTooLarge(error)) throw;
    Pack(generation, 0);
    send();
  }
}

// The smallest arrays go inline first, so that the fewest are staged.
void Courier::Pack(std::uint64_t generation, std::size_t room) {
  std::ranges::stable_sort(parcels_, {}, [](const Parcel& parcel) { return BytesOf(parcel.value); });
  std::size_t total = 0;
  for (const auto& [value, slot] : parcels_) {
    total += BytesOf(value);
    if (total <= room || BytesOf(value) < kSmallestStaged) {
      *slot = Encode(value);
    } else {
      *slot = v1::Tensor();
      slot->set_variable(Stage(value, generation));
    }
  }
}

const std::string& Courier::Stage(const Array& value, std::uint64_t generation) {
  const auto [entry, is_new] = staged_.try_emplace(value.bytes().data(), RandomName(kStagedPrefix));
  if (is_new) {
    v1::UploadHeader header;
    header.set_session(std::string(options_.session));
    header.set_generation(generation);
    header.set_name(entry->second);
    header.set_trainable(false);
    Upload(transport_, std::move(header), value, options_);
  }
  return entry->second;
}

template <class Request>
const Array* Courier::LargeValue(const Request& request) const {
  const bool large = request.has_value() && BytesOf(parcels_.front().value) > kLargestInlineValue;
  return large ? &parcels_.front().value : nullptr;
}

void Courier::Send(v1::CreateVariableRequest& request, v1::CreateVariableResponse& response) {
  const Array* value = LargeValue(request);
  // Upload does not cast, so a value of another dtype is staged.
  if (value != nullptr && (request.dtype().empty() || request.dtype() == ToString(value->dtype()))) {
    v1::UploadHeader header = HeaderFor(request);
    header.set_trainable(request.trainable());
    *response.mutable_tensor() = Upload(transport_, std::move(header), *value, options_);
  } else {
    SendWithin(value != nullptr ? 0 : kMostInline, request, response);
  }
}

void Courier::Send(v1::AssignRequest& request, v1::AssignResponse& response) {
  if (const Array* value = LargeValue(request)) {
    v1::UploadHeader header = HeaderFor(request);
    header.set_assign(true);
    Upload(transport_, std::move(header), *value, options_);
  } else {
    SendWithin(kMostInline, request, response);
  }
}

// The server refuses a response for its size before it computes, wherever the shapes tell that size.
template <class Request, class Response, class Exchange>
void Courier::Compute(Request& request, Response& response, const CallRoute& route, const Exchange& exchange) {
  const bool can_download = request.raw() && !route.has_updates;
  request.set_max_response_bytes(can_download ? kLargestInlineResponse : kLargestMessage);
  Deliver(request.generation(), [&] {
    try {
      response = exchange();
    } catch (const Overload&) {
      throw;
    } catch (const ResourceExhaustedError& error) {
      if (!can_download || IsRequestTooLarge(error)) throw;
      v1::DownloadRequest download = AsDownload(request, route);
      download.set_session(request.session());
      download.set_generation(request.generation());
      *response.mutable_values() = Download(transport_, download, options_);
    }
  });
}

void Courier::Send(v1::EvalRequest& request, v1::EvalResponse& response) {
  Compute(request, response, {.has_updates = !request.updates().empty()},
          [&] { return transport_.Call<v1::EvalResponse>(request, options_); });
}

void Courier::Send(v1::CallRequest& request, v1::CallResponse& response, const CallRoute& route) {
  CallOptions options = options_;
  options.reads_only = !route.has_updates;
  Compute(request, response, route, [&] {
    if (route.stream == nullptr) return transport_.Call<v1::CallResponse>(request, options);
    const Effect effect = transport_.Identify(request, options);
    v1::CallStreamRequest question;
    v1::CallStreamResponse answer;
    *question.mutable_call() = request;
    transport_.Retry(effect, options, [&] {
      // The stream is handed back only if it survives the call.
      std::unique_ptr<Stream> stream = std::move(*route.stream);
      if (!stream) stream = std::make_unique<Stream>(transport_, question, answer, options);
      stream->Write(question);
      stream->ReadAnswer(answer);
      *route.stream = std::move(stream);
    });
    return std::move(*answer.mutable_result());
  });
}

}  // namespace tensord::internal
