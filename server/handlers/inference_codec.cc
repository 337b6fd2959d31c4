#include "server/handlers/inference_codec.h"

#include <algorithm>
#include <array>
#include <concepts>
#include <cstring>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/element.h"
#include "core/tensor/strings.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {
namespace {

using core::DType;
using core::InvalidArgument;
using inference::InferTensorContents;

// By DType.
constexpr auto kDatatypes =
    std::to_array<std::string_view>({"BOOL", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64",
                                     "FP16", "BF16", "FP32", "FP64", "BYTES"});
static_assert(kDatatypes.size() == core::kDTypeTable.size());

// The field that carries elements of type T, and its name.
template <class T>
auto FieldFor(const InferTensorContents& contents) {
  if constexpr (std::same_as<T, bool>) {
    return std::pair(&contents.bool_contents(), "bool_contents");
  } else if constexpr (std::same_as<T, float>) {
    return std::pair(&contents.fp32_contents(), "fp32_contents");
  } else if constexpr (std::same_as<T, double>) {
    return std::pair(&contents.fp64_contents(), "fp64_contents");
  } else if constexpr (std::same_as<T, int64_t>) {
    return std::pair(&contents.int64_contents(), "int64_contents");
  } else if constexpr (std::same_as<T, uint64_t>) {
    return std::pair(&contents.uint64_contents(), "uint64_contents");
  } else if constexpr (std::signed_integral<T>) {
    return std::pair(&contents.int_contents(), "int_contents");
  } else {
    return std::pair(&contents.uint_contents(), "uint_contents");
  }
}

int64_t CountContents(const InferTensorContents& contents) {
  return int64_t{contents.bool_contents_size()} + contents.int_contents_size() + contents.int64_contents_size() +
         contents.uint_contents_size() + contents.uint64_contents_size() + contents.fp32_contents_size() +
         contents.fp64_contents_size() + contents.bytes_contents_size();
}

// `count` is that of `field`, the one for `dtype`.
void CheckContents(const InferTensorContents& contents, std::string_view field, int64_t count, DType dtype,
                   const core::Ints& sizes) {
  if (count != CountContents(contents)) {
    throw InvalidArgument("it has elements in a field that is not for {}; put them all in {}", DatatypeOf(dtype),
                          field);
  }
  if (const int64_t needed = core::ElementCount(sizes); count != needed) {
    throw InvalidArgument("the shape {} needs {} elements, but {} has {}; correct the shape or the elements",
                          core::ToString(sizes), needed, field, count);
  }
}

template <class T>
core::Tensor ReadTyped(const InferTensorContents& contents, DType dtype, core::Ints sizes, core::MemoryBudget& memory) {
  const auto [numbers, field] = FieldFor<T>(contents);
  CheckContents(contents, field, numbers->size(), dtype, sizes);
  if constexpr (sizeof(T) < sizeof(*numbers->data())) {
    const auto misfit = std::ranges::find_if_not(*numbers, [](auto number) { return std::in_range<T>(number); });
    if (misfit != numbers->end()) throw InvalidArgument("{} cannot hold {}", DatatypeOf(dtype), *misfit);
  }
  core::Tensor tensor(memory, dtype, std::move(sizes));
  std::ranges::transform(*numbers, tensor.mutable_elements<T>().begin(),
                         [](auto number) { return static_cast<T>(number); });
  return tensor;
}

core::Tensor ReadRaw(const std::string& raw, DType dtype, core::Ints sizes, core::MemoryBudget& memory) {
  if (IsString(dtype)) return core::Tensor::FromPacked(memory, std::move(sizes), raw);
  const int64_t needed = core::ElementCount(sizes);
  if (std::ssize(raw) % SizeOf(dtype) != 0 || std::ssize(raw) / SizeOf(dtype) != needed) {
    throw InvalidArgument(
        "the shape {} needs {} elements of {} bytes, but its raw_input_contents has {} bytes; correct the shape or the "
        "bytes",
        core::ToString(sizes), needed, SizeOf(dtype), raw.size());
  }
  core::Tensor tensor(memory, dtype, std::move(sizes));
  std::memcpy(tensor.mutable_data(), raw.data(), raw.size());
  CheckElements(tensor);
  return tensor;
}

void CheckDatatype(const std::string& given, DType wanted) {
  if (given == kDatatypes[static_cast<size_t>(wanted)]) return;
  throw InvalidArgument("its datatype is {}, but the model takes {}; convert it", core::Quoted(given),
                        DatatypeOf(wanted));
}

}  // namespace

std::string DatatypeOf(DType dtype) { return std::string(kDatatypes[static_cast<size_t>(dtype)]); }

void CheckParameters(const InferParameters& parameters) {
  for (const auto& [name, value] : parameters) {
    if (name.starts_with("shared_memory_")) {
      throw InvalidArgument("shared memory is not supported; leave out the shared_memory_* parameters");
    }
    if (name == "classification" && (!value.has_int64_param() || value.int64_param() != 0)) {
      throw InvalidArgument("classification is not supported; leave out that parameter, and rank the scores yourself");
    }
  }
}

core::Tensor DecodeInput(const InferInput& input, const std::string* raw, const core::TensorType& wanted,
                         const core::Resources& resources) {
  CheckParameters(input.parameters());
  CheckDatatype(input.datatype(), wanted.dtype);
  core::Ints sizes = DecodeSizes(input.shape());
  if (!MayEqual(core::ToShape(sizes), wanted.shape)) {
    throw InvalidArgument("its shape is {}, but the model takes {}; reshape it", core::ToString(sizes), wanted.shape);
  }
  if (raw != nullptr) {
    if (CountContents(input.contents()) == 0) return ReadRaw(*raw, wanted.dtype, std::move(sizes), resources.memory);
    throw InvalidArgument("it has contents, and the request has raw_input_contents; use one form for all the inputs");
  }
  if (IsString(wanted.dtype)) {
    const auto& strings = input.contents().bytes_contents();
    CheckContents(input.contents(), "bytes_contents", strings.size(), wanted.dtype, sizes);
    return PackStrings(strings, sizes, resources.memory, resources.cancellation);
  }
  return VisitElementType(wanted.dtype, [&]<class T>() -> core::Tensor {
    if constexpr (core::Half<T>) {
      throw InvalidArgument("contents has no field for {}; use raw_input_contents", input.datatype());
    } else {
      return ReadTyped<T>(input.contents(), wanted.dtype, std::move(sizes), resources.memory);
    }
  });
}

void EncodeMetadata(const std::string& name, const core::TensorType& type,
                    inference::ModelMetadataResponse::TensorMetadata& metadata) {
  metadata.set_name(name);
  metadata.set_datatype(DatatypeOf(type.dtype));
  for (const core::Dim size : type.shape) metadata.add_shape(size.value_or(-1));
}

}  // namespace tensord::server
