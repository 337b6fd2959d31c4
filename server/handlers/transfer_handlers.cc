#include "server/handlers/transfer_handlers.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/borrower.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/session/models/states.h"
#include "core/session/run_computation.h"
#include "server/handlers/call.h"
#include "server/handlers/evaluation.h"
#include "server/handlers/incoming_upload.h"
#include "server/handlers/room_to_hold.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {
namespace {

using core::DType;
using core::InvalidArgument;
using core::Scope;
using core::Tensor;

// The `data` of an upload's messages as one run of bytes.
class Incoming {
 public:
  // Gives the next message's data, valid until the one after; or nothing after the last.
  using Next = core::FunctionRef<std::optional<std::string_view>()>;

  explicit Incoming(Next next, std::string_view first = {}) : next_(next), unread_(first) {}

  void Fill(Tensor& tensor) {
    for (int64_t done = 0; done < tensor.bytes();) {
      if (!HasMore()) {
        throw InvalidArgument("the upload ended {} bytes early, and changed nothing", tensor.bytes() - done);
      }
      const int64_t count = std::min<int64_t>(std::ssize(unread_), tensor.bytes() - done);
      std::memcpy(tensor.mutable_data() + done, unread_.data(), count);
      unread_.remove_prefix(count);
      done += count;
    }
  }

  // The first of these waits for the last message, and the second looks only at the current one.
  void ExpectEnd() {
    HasMore();
    ExpectEndOfMessage();
  }
  void ExpectEndOfMessage() const {
    if (unread_.empty()) return;
    throw InvalidArgument("the upload has more bytes than its header describes, and changed nothing");
  }

 private:
  bool HasMore() {
    while (unread_.empty()) {
      const std::optional<std::string_view> data = next_();
      if (!data) return false;
      unread_ = *data;
    }
    return true;
  }

  Next next_;
  std::string_view unread_;
};

Tensor ReceiveStrings(const core::Ints& sizes, int64_t bytes, Incoming& incoming, core::MemoryBudget& memory) {
  Tensor packed = Tensor::WhenItFits(memory, DType::kUInt8, {bytes});
  incoming.Fill(packed);
  incoming.ExpectEndOfMessage();
  const std::string_view received(packed.elements<char>().data(), bytes);
  Tensor strings;
  core::Borrower::WithRoom(memory, bytes, [&] { strings = Tensor::FromPacked(memory, sizes, received); });
  return strings;
}

core::AnyTensor ReceiveTensor(const v1::TensorHeader& header, DType dtype, Incoming& incoming,
                              core::MemoryBudget& memory) {
  const core::Ints sizes = DecodeSizes(header.shape());
  const int64_t stored = header.stored_count();
  if (header.sparse() ? stored < 0 || stored > core::ElementCount(sizes) : stored != 0) {
    throw InvalidArgument(
        "stored_count is {}; it must be 0 for a dense tensor, and at most the element count for a sparse one", stored);
  }
  if (IsString(dtype) ? header.byte_count() < 0 : header.byte_count() != 0) {
    throw InvalidArgument("byte_count is {} for a tensor of {}; it must be the size of strings, and 0 for numbers",
                          header.byte_count(), dtype);
  }
  if (header.sparse()) CheckCanBeSparse(dtype);
  if (IsString(dtype)) return ReceiveStrings(sizes, header.byte_count(), incoming, memory);
  const core::Ints coordinate_sizes{stored, std::ssize(sizes)};
  core::CheckSizes(core::ToShape(coordinate_sizes));
  Tensor coordinates = Tensor::WhenItFits(memory, DType::kInt64, coordinate_sizes);
  Tensor elements = Tensor::WhenItFits(memory, dtype, header.sparse() ? core::Ints{stored} : sizes);
  incoming.Fill(coordinates);
  incoming.Fill(elements);
  incoming.ExpectEndOfMessage();
  CheckElements(elements);
  if (!header.sparse()) return elements;
  return core::SparseTensor::FromCoordinates(memory, sizes, coordinates.elements<int64_t>(), elements);
}

void SendBytes(const Tensor& tensor, Sender<v1::DownloadResponse> send) {
  for (int64_t done = 0; done < tensor.bytes(); done += kChunkBytes) {
    v1::DownloadResponse chunk;
    chunk.mutable_data()->assign(reinterpret_cast<const char*>(tensor.data()) + done,
                                 std::min(kChunkBytes, tensor.bytes() - done));
    send(std::move(chunk));
  }
}

void SendTensor(const core::AnyTensor& value, core::MemoryBudget& memory, Sender<v1::DownloadResponse> send) {
  const core::TensorType type = TypeOf(value);
  const auto* sparse = std::get_if<core::SparseTensor>(&value);
  v1::DownloadResponse first;
  v1::TensorHeader& header = *first.mutable_header();
  header.set_dtype(ToString(type.dtype));
  for (const core::Dim size : type.shape) header.add_shape(size.value());
  header.set_sparse(type.sparse);
  header.set_stored_count(sparse != nullptr ? sparse->values.count() : 0);
  if (IsString(type.dtype)) header.set_byte_count(BytesOf(value));
  send(std::move(first));

  if (sparse != nullptr) {
    Tensor coordinates(memory, DType::kInt64, {sparse->values.count(), std::ssize(sparse->sizes)});
    sparse->WriteCoordinates(coordinates.mutable_elements<int64_t>().data());
    SendBytes(coordinates, send);
  }
  SendBytes(sparse != nullptr ? sparse->values : std::get<Tensor>(value), send);
}

// The header need not be valid.
int64_t RoughBytes(const v1::TensorHeader& header, DType dtype) {
  if (IsString(dtype)) return std::clamp<int64_t>(header.byte_count(), 0, INT64_MAX / 2);
  const int64_t count = header.sparse() ? header.stored_count() : core::ElementCount(DecodeSizes(header.shape()));
  const int64_t element_bytes = SizeOf(dtype) + (header.sparse() ? header.shape_size() * SizeOf(DType::kInt64) : 0);
  return std::clamp<int64_t>(count, 0, INT64_MAX / 2 / element_bytes) * element_bytes;
}

// `request` has the header, and is then used for the messages that follow.
core::Handles::Owner HoldValue(const Call& call, core::Session& session, v1::HoldRequest& request,
                               Receiver<v1::HoldRequest> receive, bool is_first) {
  const auto check_no_names = [&] {
    if (!request.names().empty()) throw InvalidArgument("a message has both a value and names; send them apart");
  };
  const auto next = [&]() -> std::optional<std::string_view> {
    if (!receive(request) || request.has_tensor() || request.has_upkeep()) return std::nullopt;
    check_no_names();
    return request.data();
  };
  check_no_names();
  const v1::TensorHeader header = request.tensor();
  const DType dtype = DTypeOr(header.dtype(), session.Read(0, call.cancellation())->settings.floatx);
  core::MemoryBudget& memory = session.ResourcesFor(call.cancellation()).memory;
  if (is_first) AwaitRoomToHold(memory, RoughBytes(header, dtype), call.cancellation());
  Incoming incoming(next, request.data());
  return session.handles().Add(ReceiveTensor(header, dtype, incoming, memory), memory);
}

void KeepUp(core::Handles::Holder& holder, const v1::HoldRequest& request) {
  if (request.has_tensor() || !request.data().empty() || !request.names().empty()) {
    throw InvalidArgument("a message has both upkeep and a value or names; send them apart");
  }
  for (const std::string& handle : request.upkeep().release()) holder.Release(handle);
}

// No call can reach the values of a deleted session, so their stream must not keep them in memory.
void CheckNotDeleted(const Call& call, const std::string& name, const core::Session& session) {
  try {
    if (call.Acquire(name).get() == &session) return;
  } catch (const core::Error& error) {
    if (error.code() != core::Code::kNotFound) return;  // The values outlast an outage of the store.
  }
  throw core::NotFound("the session {} was deleted, and its values with it", core::Quoted(name));
}

// The names that one stream holds.
struct HeldByStream {
  HeldByStream(const Call& call, const std::string& session_name, const v1::HoldRequest& request)
      : session(call.AcquireToWrite(session_name)),
        claim(session->held_names(), {request.names().begin(), request.names().end()},
              session->ResourcesFor(call.cancellation()).memory) {}

  std::shared_ptr<core::Session> session;
  core::HeldNames::Claim claim;
};

}  // namespace

void Hold(const Call& call, Receiver<v1::HoldRequest> receive, Sender<v1::HoldResponse> send) {
  v1::HoldRequest request;
  if (!receive(request)) return;
  const std::string name = request.session();
  std::shared_ptr<core::Session> session;  // Of the values.
  std::shared_ptr<core::Handles::Holder> holder;
  bool has_values = false;
  std::unique_ptr<HeldByStream> names;
  const auto await_next = [&] {
    const core::Borrower::Pause pause;  // No call should wait for the values, which may be its own.
    return receive(request);
  };
  do {
    if (request.has_tensor() || request.has_upkeep()) {
      if (!session) {
        session = call.Acquire(name);
        holder = session->handles().AddHolder();
      }
      v1::HoldResponse response;
      if (request.has_upkeep()) {
        CheckNotDeleted(call, name, *session);
        KeepUp(*holder, request);
        response.set_holder(holder->id());
      } else {
        core::Handles::Owner value = HoldValue(call, *session, request, receive, !std::exchange(has_values, true));
        response.set_handle(value->handle);
        holder->Adopt(std::move(value));
      }
      send(std::move(response));
      continue;
    }
    if (!request.data().empty()) throw InvalidArgument("there is data outside any value; begin one with `tensor`");
    try {
      names = std::make_unique<HeldByStream>(call, name, request);
      names->session->RenewClaimedNames(call.cancellation());
    } catch (const core::Error& error) {
      // The claim protects the names while the store is away or full, and the next message tries again.
      const bool passes = error.code() == core::Code::kUnavailable || error.code() == core::Code::kResourceExhausted;
      if (!names || !passes) throw;
    }
  } while (await_next());
}

void Upload(const Call& call, Receiver<v1::UploadRequest> receive, v1::UploadResponse& response) {
  IncomingUpload upload(receive);
  const v1::UploadHeader& header = upload.header();

  // The bytes arrive before the write begins, so a slow client holds up nobody. Looking at the session first spares it
  // sending them in vain; a retry is let through, since its name is rightly taken by then.
  const std::shared_ptr<core::Session> session = call.Acquire(header.session());  // It must not expire meanwhile.
  DType dtype{};
  call.Read(header, [&](Scope& scope) {
    const core::State& state = scope.state();
    if (!header.assign() && header.request_id().empty()) state.CheckFree(header.name());
    dtype = DTypeOr(header.tensor().dtype(),
                    header.assign() ? scope.FindVariable(header.name()).type().dtype : state.settings.floatx);
  });
  const auto next = [&] { return upload.Next(); };
  Incoming incoming(next);
  const core::AnyTensor value =
      ReceiveTensor(header.tensor(), dtype, incoming, session->ResourcesFor(call.cancellation()).memory);
  incoming.ExpectEnd();

  call.Write(header, response, [&](Scope& scope, core::Editor& editor) {
    core::NamedTensor variable{header.name()};
    if (header.assign()) {
      variable.symbol = scope.FindVariable(header.name());
      AssignVariable(scope, editor, variable.symbol, scope.Constant(value));
    } else {
      variable = editor.CreateVariable(header.name(), value, !header.has_trainable() || header.trainable());
    }
    EncodeInfo(variable.name, variable.symbol, editor.state().generation, *response.mutable_tensor());
  });
}

void Download(const Call& call, const v1::DownloadRequest& request, Sender<v1::DownloadResponse> send) {
  // Only the results outlive the read, so a slow client keeps nothing else of the session in memory.
  std::vector<core::AnyTensor> values;
  call.Read(request, [&](Scope& scope) {
    DecodeFeeds(scope, request.feeds());
    RequestGraph graph(scope, request.nodes());
    const core::Computation computation = DecodeComputation(scope, graph, request.outputs(), {});
    CheckStateless(scope, computation.outputs, "the download");
    values = RunComputation(computation, scope, nullptr);
  });
  for (core::AnyTensor& value : values) SendTensor(std::exchange(value, {}), call.resources().memory, send);
}

}  // namespace tensord::server
