#include "server/handlers/transfer_handlers.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "core/base/error.h"
#include "core/session/models/states.h"
#include "core/session/run_computation.h"
#include "server/handlers/call.h"
#include "server/handlers/evaluation.h"
#include "server/handlers/incoming_upload.h"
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
  explicit Incoming(IncomingUpload<v1::UploadRequest>& upload) : upload_(upload) {}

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

  void ExpectEnd() {
    if (HasMore()) throw InvalidArgument("the upload has more bytes than its header describes, and changed nothing");
  }

 private:
  bool HasMore() {
    while (unread_.empty()) {
      const std::optional<std::string_view> data = upload_.Next();
      if (!data) return false;
      unread_ = *data;
    }
    return true;
  }

  IncomingUpload<v1::UploadRequest>& upload_;
  std::string_view unread_;
};

core::AnyTensor ReceiveTensor(const v1::TensorHeader& header, DType dtype, Incoming& incoming,
                              core::MemoryBudget& memory) {
  const core::Ints sizes = DecodeSizes(header.shape());
  const int64_t stored = header.stored_count();
  if (header.sparse() ? stored < 0 || stored > core::ElementCount(sizes) : stored != 0) {
    throw InvalidArgument(
        "stored_count is {}; it must be 0 for a dense tensor, and at most the element count for a sparse one", stored);
  }
  const core::Ints coordinate_sizes{stored, std::ssize(sizes)};
  core::CheckSizes(core::ToShape(coordinate_sizes));
  Tensor coordinates = Tensor::WhenItFits(memory, DType::kInt64, coordinate_sizes);
  Tensor elements = Tensor::WhenItFits(memory, dtype, header.sparse() ? core::Ints{stored} : sizes);
  incoming.Fill(coordinates);
  incoming.Fill(elements);
  incoming.ExpectEnd();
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
  send(std::move(first));

  if (sparse != nullptr) {
    Tensor coordinates(memory, DType::kInt64, {sparse->values.count(), std::ssize(sparse->sizes)});
    sparse->WriteCoordinates(coordinates.mutable_elements<int64_t>().data());
    SendBytes(coordinates, send);
  }
  SendBytes(sparse != nullptr ? sparse->values : std::get<Tensor>(value), send);
}

}  // namespace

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
  Incoming incoming(upload);
  const core::AnyTensor value =
      ReceiveTensor(header.tensor(), dtype, incoming, session->ResourcesFor(call.cancellation()).memory);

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
