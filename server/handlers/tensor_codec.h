#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/resources.h"
#include "core/ops/argument.h"
#include "core/session/scope.h"
#include "core/tensor/tensor.h"
#include "tensord/v1/tensor.pb.h"

// Between tensord.v1.Tensor and core's values. Bad messages throw core::Error(kInvalidArgument).
namespace tensord::server {

// `default_dtype` is for a message that names none.
core::AnyTensor Decode(const v1::Tensor& message, core::DType default_dtype, const core::Scope& scope);

// Throws unless bytes from a client are valid elements.
void CheckElements(const core::Tensor& tensor);

// A dtype field that may be empty.
core::DType DTypeOr(std::string_view name, core::DType fallback);
// That of a message, which its field or its strings may tell.
core::DType DTypeOr(const v1::Tensor& message, core::DType fallback);

// Throws if a tensor of that dtype cannot be sparse.
void CheckCanBeSparse(core::DType dtype);

// The default dtype for a message that is about to be cast to `target`: its numbers are read as they are written, so
// that they are rounded only once.
core::DType DTypeBeforeCast(const v1::Tensor& value, core::DType target);

// A shape in which -1 is an unknown size.
core::Shape DecodeShape(const google::protobuf::RepeatedField<int64_t>& sizes);
// The shape of a value, which has none.
core::Ints DecodeSizes(const google::protobuf::RepeatedField<int64_t>& sizes);

// That of a placeholder, from a message with a `dtype`, a `shape` and `sparse`.
core::TensorType DecodeType(const auto& message) {
  core::TensorType type{DTypeOr(message.dtype(), core::DType::kFloat32), DecodeShape(message.shape()),
                        message.sparse()};
  if (type.sparse) CheckCanBeSparse(type.dtype);
  return type;
}

// Fills the tensors of one response, and holds the memory that they take until it is destroyed.
class ValueEncoder {
 public:
  // Encode throws core::Error(kResourceExhausted) once the values take more than `max_bytes`, if that is not 0, or
  // more than a message can hold.
  ValueEncoder(bool raw, uint64_t max_bytes, const core::Resources& resources);

  // Throws now, before anything is computed, if the sizes that are known already show that Encode would.
  void Foresee(std::span<const core::Symbol> outputs) const;
  void Encode(const core::AnyTensor& value, v1::Tensor& message);

 private:
  int64_t LeastBytesPerElement(core::DType dtype) const;
  void CheckRoom(int64_t bytes) const;

  bool raw_;
  int64_t max_bytes_;
  int64_t bytes_ = 0;
  core::Resources resources_;
  core::Charge charge_;
};

void EncodeInfo(std::string_view name, const core::Symbol& tensor, uint64_t generation, v1::TensorInfo& info);

}  // namespace tensord::server
