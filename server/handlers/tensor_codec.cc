#include "server/handlers/tensor_codec.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/source.h"
#include "core/tensor/element.h"
#include "core/tensor/strings.h"

namespace tensord::server {
namespace {

using core::DType;
using core::InvalidArgument;
using google::protobuf::RepeatedField;

static_assert(std::endian::native == std::endian::little, "`data` is copied as it is");

constexpr int64_t kLargestMessage = INT32_MAX;
constexpr int64_t kNumberBytes = 8;
constexpr int64_t kStringBytes = 64;  // What one takes in a message, beside its own.
constexpr int64_t kFramingBytes = 6;  // The most that a field's tag and length take.

// How many elements the message holds. Packed strings do not tell before they are read.
std::optional<int64_t> CountElements(const v1::Tensor& message, DType dtype) {
  const std::array<int64_t, 5> lengths{std::ssize(message.data()), message.values_size(), message.int_values_size(),
                                       message.uint_values_size(), message.string_values_size()};
  if (std::ranges::count(lengths, 0) < std::ssize(lengths) - 1) {
    throw InvalidArgument(
        "a tensor has elements in more than one of data, values, int_values, uint_values and string_values; use one");
  }
  const bool has_numbers = lengths[1] + lengths[2] + lengths[3] > 0;
  if (IsString(dtype) ? has_numbers : !message.string_values().empty()) {
    throw InvalidArgument("a tensor of {} has {} for elements; convert them, or correct the dtype", dtype,
                          has_numbers ? "numbers" : "strings");
  }
  if (message.data().empty()) return std::ranges::max(lengths);
  if (IsString(dtype)) return std::nullopt;
  if (lengths[0] % SizeOf(dtype) != 0) {
    throw InvalidArgument("data has {} bytes, which is not a multiple of the {} bytes of a {}", lengths[0],
                          SizeOf(dtype), dtype);
  }
  return lengths[0] / SizeOf(dtype);
}

template <class Number>
void ReadNumbers(const RepeatedField<Number>& numbers, const core::Cancellation& cancellation, core::Tensor& tensor) {
  if (!IsFloat(tensor.dtype())) {
    for (size_t done = 0; const core::Scalar number : numbers) {
      cancellation.CheckAtTimes(done++);
      if (!number.FitsIn(tensor.dtype())) {
        throw InvalidArgument("{} cannot hold {}; send it in another dtype and cast", tensor.dtype(),
                              number.ToString());
      }
    }
  }
  VisitElementType(tensor.dtype(), [&]<class T>() {
    std::ranges::transform(numbers, tensor.mutable_elements<T>().begin(),
                           [](Number number) { return core::Convert<T>(number); });
  });
}

core::Tensor ReadElements(const v1::Tensor& message, DType dtype, core::Ints sizes, const core::Resources& resources) {
  if (IsString(dtype)) {
    return message.data().empty()
               ? PackStrings(message.string_values(), sizes, resources.memory, resources.cancellation)
               : core::Tensor::FromPacked(resources.memory, std::move(sizes), message.data());
  }
  core::Tensor tensor(resources.memory, dtype, std::move(sizes));
  std::memcpy(tensor.mutable_data(), message.data().data(), message.data().size());
  ReadNumbers(message.values(), resources.cancellation, tensor);
  ReadNumbers(message.int_values(), resources.cancellation, tensor);
  ReadNumbers(message.uint_values(), resources.cancellation, tensor);
  CheckElements(tensor);
  return tensor;
}

const core::AnyTensor& ValueReferredTo(const v1::Tensor& message, const core::Scope& scope) {
  const bool is_held = !message.handle().empty();
  v1::Tensor reference_alone;
  is_held ? reference_alone.set_handle(message.handle()) : reference_alone.set_variable(message.variable());
  if (message.ByteSizeLong() != reference_alone.ByteSizeLong()) {
    throw InvalidArgument("a tensor that names a {} can have no other field", is_held ? "handle" : "variable");
  }
  if (is_held) return scope.ValueOfHandle(message.handle());
  return scope.state().ValueOf(*scope.FindVariable(message.variable()).source);
}

// Gives the first of `count` new numbers, which are not yet set.
template <class Number>
Number* Extend(RepeatedField<Number>& numbers, int64_t count) {
  numbers.Reserve(numbers.size() + static_cast<int>(count));
  return numbers.AddNAlreadyReserved(static_cast<int>(count));
}

template <class Number>
void WriteNumbers(const core::Tensor& tensor, RepeatedField<Number>& numbers) {
  VisitElementType(tensor.dtype(), [&]<class T>() {
    std::ranges::transform(tensor.elements<T>(), Extend(numbers, tensor.count()),
                           [](T element) { return core::Convert<Number>(element); });
  });
}

v1::TensorKind KindOf(const core::Source& source) {
  if (source.kind == core::Source::Kind::kVariable) return v1::TENSOR_KIND_VARIABLE;
  return source.kind == core::Source::Kind::kPlaceholder && !source.detached ? v1::TENSOR_KIND_PLACEHOLDER
                                                                             : v1::TENSOR_KIND_SYMBOLIC;
}

}  // namespace

DType DTypeOr(std::string_view name, DType fallback) {
  return name.empty() ? fallback : core::ParseDTypeOrString(name);
}

DType DTypeOr(const v1::Tensor& message, DType fallback) {
  return DTypeOr(message.dtype(), message.string_values().empty() ? fallback : DType::kString);
}

void CheckCanBeSparse(DType dtype) {
  if (IsString(dtype)) throw InvalidArgument("a tensor of strings cannot be sparse; give all of its elements");
}

DType DTypeBeforeCast(const v1::Tensor& value, DType target) {
  if (!value.values().empty()) return DType::kFloat64;
  if (!value.int_values().empty()) return DType::kInt64;
  return value.uint_values().empty() ? target : DType::kUInt64;
}

core::Shape DecodeShape(const RepeatedField<int64_t>& sizes) {
  core::CheckRank(sizes.size());
  core::Shape shape;
  for (const int64_t size : sizes) shape.push_back(size == -1 ? core::Dim::Unknown() : size);
  core::CheckSizes(shape);
  return shape;
}

core::Ints DecodeSizes(const RepeatedField<int64_t>& sizes) {
  const core::Shape shape = DecodeShape(sizes);
  if (!IsKnown(shape)) {
    throw InvalidArgument("a value cannot have an unknown size, but its shape is {}; give every size", shape);
  }
  return ToInts(shape);
}

void CheckElements(const core::Tensor& tensor) {
  if (tensor.dtype() == DType::kBool &&
      std::ranges::any_of(tensor.elements<uint8_t>(), [](uint8_t byte) { return byte > 1; })) {
    throw InvalidArgument("a bool in data must be the byte 0 or 1");
  }
}

core::AnyTensor Decode(const v1::Tensor& message, DType default_dtype, const core::Scope& scope) {
  if (!message.variable().empty() || !message.handle().empty()) return ValueReferredTo(message, scope);
  const core::Resources& resources = scope.resources();
  const DType dtype = DTypeOr(message, default_dtype);
  core::Ints sizes = DecodeSizes(message.shape());
  const int64_t count = CountElements(message, dtype).value_or(core::ElementCount(sizes));

  if (message.sparse()) {
    CheckCanBeSparse(dtype);
    return core::SparseTensor::FromCoordinates(resources.memory, std::move(sizes),
                                               {message.indices().data(), static_cast<size_t>(message.indices_size())},
                                               ReadElements(message, dtype, {count}, resources));
  }
  if (!message.indices().empty()) throw InvalidArgument("a tensor has indices but is not sparse; set sparse");
  if (const int64_t needed = core::ElementCount(sizes); count != needed) {
    const std::string in_bytes =
        message.data().empty() ? "" : fmt::format(" in {} bytes of data", message.data().size());
    throw InvalidArgument("{} {} needs {} elements, but {} are given{}; correct the shape, the dtype or the elements",
                          dtype, core::ToString(sizes), needed, count, in_bytes);
  }
  return ReadElements(message, dtype, std::move(sizes), resources);
}

ValueEncoder::ValueEncoder(bool raw, uint64_t max_bytes, const core::Resources& resources)
    : raw_(raw),
      max_bytes_(max_bytes == 0 ? kLargestMessage
                                : static_cast<int64_t>(std::min<uint64_t>(max_bytes, kLargestMessage))),
      resources_(resources),
      charge_(resources.memory) {}

void ValueEncoder::CheckRoom(int64_t bytes) const {
  if (bytes <= max_bytes_ - bytes_) return;
  throw core::ResourceExhausted(
      "the response would take {} or more, above its limit of {}, so the call changed nothing; use Download{}",
      core::FormatBytes(bytes_ + bytes), core::FormatBytes(max_bytes_),
      max_bytes_ < kLargestMessage ? ", or raise max_response_bytes" : "");
}

int64_t ValueEncoder::LeastBytesPerElement(DType dtype) const {
  if (raw_) return SizeOf(dtype);
  return IsFloat(dtype) ? kNumberBytes : 1;
}

void ValueEncoder::Foresee(std::span<const core::Symbol> outputs) const {
  int64_t bytes = 0;
  int64_t held = 0;
  for (const core::Symbol& output : outputs) {
    const auto& [dtype, shape, sparse] = output.type();
    const int64_t count = sparse ? 0 : ElementCount(shape).value_or(0);
    // What could not even be computed is better refused for its memory, which Download would not help.
    if (count > std::min(resources_.memory.TightestLimit(), INT64_MAX / 16) / SizeOf(dtype)) return;
    bytes += count * LeastBytesPerElement(dtype);
    CheckRoom(bytes);
    held += count * (raw_ ? SizeOf(dtype) : kNumberBytes);
  }
  core::Borrower::ExpectAnswer(2 * held);  // The message is there with the tensors, and then with its own bytes.
}

void ValueEncoder::Encode(const core::AnyTensor& value, v1::Tensor& message) {
  resources_.cancellation.Check();
  const auto* sparse = std::get_if<core::SparseTensor>(&value);
  const core::Tensor& elements = sparse != nullptr ? sparse->values : std::get<core::Tensor>(value);
  const core::Ints& sizes = sparse != nullptr ? sparse->sizes : elements.sizes();
  const DType dtype = elements.dtype();
  const int64_t index_count = sparse != nullptr ? elements.count() * std::ssize(sizes) : 0;

  const int64_t text_bytes = elements.bytes() - elements.count() * SizeOf(dtype);  // Only strings have any.
  CheckRoom(elements.count() * LeastBytesPerElement(dtype) + text_bytes + index_count);
  const int64_t held =
      raw_ ? elements.bytes() : text_bytes + elements.count() * (IsString(dtype) ? kStringBytes : kNumberBytes);
  charge_.Grow(held + index_count * kNumberBytes + int64_t{sizeof(v1::Tensor)});

  message.set_dtype(ToString(dtype));
  message.mutable_shape()->Assign(sizes.begin(), sizes.end());
  if (raw_) {
    message.mutable_data()->assign(reinterpret_cast<const char*>(elements.data()), elements.bytes());
  } else if (IsString(dtype)) {
    for (int64_t i = 0; i < elements.count(); ++i) {
      resources_.cancellation.CheckAtTimes(i);
      message.add_string_values()->assign(elements.text(i));
    }
  } else if (IsFloat(dtype)) {
    WriteNumbers(elements, *message.mutable_values());
  } else if (dtype == DType::kUInt64) {
    WriteNumbers(elements, *message.mutable_uint_values());
  } else {
    WriteNumbers(elements, *message.mutable_int_values());
  }
  if (sparse != nullptr) {
    message.set_sparse(true);
    sparse->WriteCoordinates(Extend(*message.mutable_indices(), index_count));
  }

  const int64_t encoded = static_cast<int64_t>(message.ByteSizeLong()) + kFramingBytes;
  CheckRoom(encoded);
  bytes_ += encoded;
}

void EncodeInfo(std::string_view name, const core::Symbol& tensor, uint64_t generation, v1::TensorInfo& info) {
  const auto& [dtype, shape, sparse] = tensor.type();
  info.set_name(std::string(name));
  info.set_dtype(ToString(dtype));
  for (const core::Dim size : shape) info.add_shape(size.value_or(-1));
  info.set_sparse(sparse);
  info.set_kind(KindOf(*tensor.source));
  info.set_trainable(tensor.source->trainable);
  info.set_generation(generation);
}

}  // namespace tensord::server
