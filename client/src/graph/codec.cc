#include "client/src/graph/codec.h"

#include <utility>

#include "client/src/base/random_name.h"

namespace tensord::internal {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;
using std::chrono::seconds;

constexpr std::string_view kSessionNamePrefix = "session-";

std::vector<std::int64_t> ToVector(const google::protobuf::RepeatedField<std::int64_t>& numbers) {
  return {numbers.begin(), numbers.end()};
}

TensorKind KindOf(v1::TensorKind kind) {
  if (kind == v1::TENSOR_KIND_VARIABLE) return TensorKind::kVariable;
  return kind == v1::TENSOR_KIND_PLACEHOLDER ? TensorKind::kPlaceholder : TensorKind::kSymbolic;
}

}  // namespace

v1::Tensor Encode(const Array& array) {
  v1::Tensor tensor;
  tensor.set_dtype(std::string(ToString(array.dtype())));
  tensor.mutable_shape()->Add(array.shape().begin(), array.shape().end());
  tensor.set_data(std::string(array.bytes()));
  tensor.set_sparse(array.sparse());
  tensor.mutable_indices()->Add(array.indices().begin(), array.indices().end());
  return tensor;
}

v1::CreateSessionRequest Encode(const SessionOptions& options) {
  v1::CreateSessionRequest request;
  request.set_session(options.name.empty() ? RandomName(kSessionNamePrefix) : options.name);
  request.set_ephemeral(options.ephemeral);
  if (const auto& idle = options.idle_timeout) {
    request.mutable_idle_timeout()->set_seconds(*idle / seconds(1));
    request.mutable_idle_timeout()->set_nanos(static_cast<std::int32_t>(nanoseconds(*idle % seconds(1)).count()));
  }
  return request;
}

Array Decode(v1::Tensor& tensor) {
  const DType dtype = ParseDType(tensor.dtype());
  std::string bytes = std::move(*tensor.mutable_data());
  if (!tensor.sparse()) return {dtype, ToVector(tensor.shape()), std::move(bytes)};
  const auto count = static_cast<std::int64_t>(bytes.size() / ItemSize(dtype));
  return Array::Sparse(ToVector(tensor.shape()), ToVector(tensor.indices()), Array(dtype, {count}, std::move(bytes)));
}

TensorInfo Decode(const v1::TensorInfo& info) {
  return {.name = info.name(),
          .dtype = ParseDType(info.dtype()),
          .shape = ToVector(info.shape()),
          .sparse = info.sparse(),
          .kind = KindOf(info.kind()),
          .trainable = info.trainable()};
}

SessionInfo Decode(const v1::SessionInfo& info) {
  const milliseconds idle = seconds(info.idle_timeout().seconds()) +
                            std::chrono::ceil<milliseconds>(nanoseconds(info.idle_timeout().nanos()));
  return {.name = info.name(),
          .generation = info.generation(),
          .ephemeral = info.ephemeral(),
          .idle_timeout = info.has_idle_timeout() ? std::optional(idle) : std::nullopt,
          .name_count = info.name_count(),
          .variable_count = info.variable_count(),
          .variable_bytes = info.variable_bytes(),
          .file_count = info.file_count(),
          .file_bytes = info.file_bytes()};
}

OpInfo Decode(const v1::OpInfo& info) {
  return {.name = info.name(), .signature = info.signature(), .summary = info.summary(), .family = info.family()};
}

FunctionInfo Decode(const v1::FunctionInfo& info) {
  return {.name = info.name(),
          .inputs = DecodeAll(info.inputs()),
          .outputs = DecodeAll(info.outputs()),
          .updates = {info.updates().begin(), info.updates().end()}};
}

PlanStep Decode(const v1::PlanStep& step) {
  return {.work = step.work(),
          .time = std::chrono::duration<double>(step.seconds()),
          .bytes_read = step.bytes_read(),
          .bytes_written = step.bytes_written()};
}

Explanation Decode(const v1::ExplainResponse& response) {
  return {.text = response.text(),
          .graphviz = response.graphviz(),
          .steps = DecodeAll(response.steps()),
          .truncated = response.truncated()};
}

}  // namespace tensord::internal
