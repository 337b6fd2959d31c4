#include "client/src/graph/transfer.h"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "client/src/transport/message_sizes.h"
#include "client/src/transport/stream.h"
#include "client/src/values/byte_size.h"
#include "tensord/error.h"

namespace tensord::internal {
namespace {

void FillHeader(const Array& value, v1::TensorHeader& header) {
  header.set_dtype(std::string(ToString(value.dtype())));
  header.mutable_shape()->Add(value.shape().begin(), value.shape().end());
  header.set_sparse(value.sparse());
  header.set_stored_count(value.sparse() ? value.size() : 0);
  if (value.dtype() == DType::kString) header.set_byte_count(std::ssize(value.bytes()));
}

template <class Request>
void WriteChunks(const Array& value, Stream& stream) {
  const std::span indices(value.indices());
  const std::string_view index_bytes(reinterpret_cast<const char*>(indices.data()), indices.size_bytes());
  Request chunk;
  for (const std::string_view bytes : {index_bytes, std::string_view(value.bytes())}) {
    for (std::size_t start = 0; start < bytes.size(); start += kChunkBytes) {
      chunk.mutable_data()->assign(bytes.substr(start, kChunkBytes));
      stream.Write(chunk);
    }
  }
}

[[noreturn]] void FailGarbled() { ThrowError(StatusCode::kDataLoss, "the download does not match its headers"); }

std::string ReadChunks(std::size_t size, Stream& stream) {
  std::string bytes;
  bytes.reserve(size);
  for (v1::DownloadResponse chunk; bytes.size() < size; bytes += chunk.data()) {
    if (!stream.Read(chunk) || chunk.has_header()) FailGarbled();
  }
  if (bytes.size() != size) FailGarbled();
  return bytes;
}

v1::Tensor ReadTensor(const v1::TensorHeader& header, Stream& stream) {
  const Shape stored =
      header.sparse() ? Shape{header.stored_count()} : Shape(header.shape().begin(), header.shape().end());
  const std::size_t index_bytes = ByteSize(DType::kInt64, {header.stored_count(), header.shape_size()});
  const DType dtype = ParseDType(header.dtype());
  const std::size_t element_bytes =
      dtype == DType::kString ? ByteSize(DType::kUInt8, {header.byte_count()}) : ByteSize(dtype, stored);
  std::string bytes = ReadChunks(index_bytes + element_bytes, stream);

  v1::Tensor tensor;
  tensor.set_dtype(header.dtype());
  *tensor.mutable_shape() = header.shape();
  tensor.set_sparse(header.sparse());
  const auto index_count = static_cast<int>(index_bytes / sizeof(std::int64_t));
  tensor.mutable_indices()->Reserve(index_count);
  bytes.copy(reinterpret_cast<char*>(tensor.mutable_indices()->AddNAlreadyReserved(index_count)), index_bytes);
  tensor.set_data(std::move(bytes.erase(0, index_bytes)));
  return tensor;
}

}  // namespace

v1::TensorInfo Upload(const Transport& transport, v1::UploadHeader header, const Array& value,
                      const CallOptions& options) {
  FillHeader(value, *header.mutable_tensor());
  const Effect effect = transport.Identify(header, options);
  v1::UploadRequest first;
  *first.mutable_header() = std::move(header);

  v1::UploadResponse response;
  transport.Retry(effect, options, [&] {
    Stream stream(transport, first, response, options);
    stream.Write(first);
    WriteChunks<v1::UploadRequest>(value, stream);
    v1::UploadRequest last;
    last.set_finish(true);
    stream.WriteLast(last);
    stream.ReadAnswer(response);
    stream.Finish();
  });
  return response.tensor();
}

std::string Hold(Stream& stream, std::string_view session, const Array& value) {
  v1::HoldRequest first;
  first.set_session(std::string(session));
  FillHeader(value, *first.mutable_tensor());
  stream.Write(first);
  WriteChunks<v1::HoldRequest>(value, stream);
  v1::HoldResponse response;
  stream.ReadAnswer(response);
  return response.handle();
}

google::protobuf::RepeatedPtrField<v1::Tensor> Download(const Transport& transport, const v1::DownloadRequest& request,
                                                        const CallOptions& options) {
  google::protobuf::RepeatedPtrField<v1::Tensor> values;
  transport.Retry(Effect::kNone, options, [&] {
    values.Clear();  // All come from one version of the session.
    v1::DownloadResponse part;
    Stream stream(transport, request, part, options);
    stream.WriteLast(request);
    while (stream.Read(part)) {
      if (!part.has_header()) FailGarbled();
      values.Add(ReadTensor(part.header(), stream));
    }
  });
  return values;
}

}  // namespace tensord::internal
