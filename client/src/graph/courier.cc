#include "client/src/graph/courier.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "client/src/graph/codec.h"
#include "client/src/graph/transfer.h"
#include "client/src/transport/message_sizes.h"
#include "tensord/error.h"

namespace tensord::internal {
namespace {

// With the request's other fields, this stays within the 4 MiB that gRPC accepts by default.
constexpr std::size_t kLargestInlineValue = (std::size_t{4} << 20) - 1024;
// A smaller array takes hardly more room in a request than its handle would.
constexpr std::size_t kSmallestStaged = 256;
constexpr std::size_t kLargestInlineResponse = std::size_t{64} << 20;
// A call misses what was staged if the server has restarted, or if it reached another replica. A balancer that takes
// turns soon comes back to the right one, so not every miss is worth staging again.
constexpr int kMissesPerStaging = 8;
constexpr int kMostMisses = 16 * kMissesPerStaging;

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
  const bool is_path = request.function().ends_with(']');
  node.set_op(is_path ? "__call__" : request.function());
  if (is_path) node.add_args()->set_expression(request.function());
  const bool as_list = route.is_model && request.args_size() > 1;
  auto& args = as_list ? *node.add_args()->mutable_list()->mutable_items() : *node.mutable_args();
  for (const v1::Tensor& value : request.args()) *args.Add()->mutable_tensor() = value;
  for (const auto& [name, value] : request.kwargs()) *(*node.mutable_kwargs())[name].mutable_tensor() = value;
  return download;
}

}  // namespace

Courier::~Courier() {
  if (staging_) staging_->CloseQuietly(kLongestCleanUp);
}

void Courier::Deliver(std::size_t room, const std::function<void()>& send) {
  Pack(room);
  for (int misses = 0;;) {
    try {
      return send();
    } catch (const Overload&) {
      throw;
    } catch (const ResourceExhaustedError& error) {
      if (room == 0 || !MayFitIfStaged(error)) throw;
      room = 0;
      Pack(room);
    } catch (const NotFoundError& error) {
      if (!IsAboutAHandle(error) || misses == kMostMisses) throw;
      if (misses++ % kMissesPerStaging == 0) Pack(room);
    }
  }
}

// The smallest arrays go inline first, so that the fewest are staged.
void Courier::Pack(std::size_t room) {
  std::ranges::stable_sort(parcels_, {}, [](const Parcel& parcel) { return BytesOf(parcel.value); });
  std::size_t total = 0;
  for (auto parcel = parcels_.begin(); parcel != parcels_.end(); ++parcel) {
    total += BytesOf(parcel->value);
    if (total > room && BytesOf(parcel->value) >= kSmallestStaged) return Stage({parcel, parcels_.end()});
    *parcel->slot = Encode(parcel->value);
  }
}

void Courier::Stage(std::span<const Parcel> parcels) {
  // There may be no room for both.
  if (const auto earlier = std::move(staging_)) earlier->CloseQuietly(kLongestCleanUp);
  transport_.Retry(Effect::kNone, options_, [&] {
    auto stream = std::make_unique<Stream>(transport_, v1::HoldRequest(), v1::HoldResponse(), options_);
    std::map<const char*, std::string> handles;  // By the address of the elements, which copies of an array share.
    for (const auto& [value, slot] : parcels) {
      std::string& handle = handles[value.bytes().data()];
      if (handle.empty()) handle = Hold(*stream, options_.session, value);
      *slot = v1::Tensor();
      slot->set_handle(handle);
    }
    staging_ = std::move(stream);
  });
}

// A server needs room for three copies of what comes inline, and for one of what is staged.
bool Courier::MayFitIfStaged(const ResourceExhaustedError& error) const {
  const bool lacks_memory = std::string_view(error.what()).find("out of memory") != std::string_view::npos;
  return std::ranges::any_of(parcels_, [&](const Parcel& parcel) {
    return IsRequestTooLarge(error) || (lacks_memory && parcel.slot->data().size() > kLargestInlineValue);
  });
}

bool Courier::IsAboutAHandle(const Error& error) const {
  return std::ranges::any_of(parcels_, [message = std::string_view(error.what())](const Parcel& parcel) {
    return !parcel.slot->handle().empty() && message.find(parcel.slot->handle()) != std::string_view::npos;
  });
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
  const bool can_download = request.raw() && !route.has_updates && !request.has_keep();
  request.set_max_response_bytes(can_download ? kLargestInlineResponse : kLargestMessage);
  Deliver([&] {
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
