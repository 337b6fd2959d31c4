#pragma once

#include <string>

#include "core/base/resources.h"
#include "core/tensor/tensor.h"
#include "inference/inference.pb.h"

// Between the tensors of the Open Inference Protocol and core's. Bad messages throw core::Error(kInvalidArgument).
namespace tensord::server {

using InferInput = inference::ModelInferRequest::InferInputTensor;
using InferParameters = google::protobuf::Map<std::string, inference::InferParameter>;

// "FP32".
std::string DatatypeOf(core::DType dtype);

// Throws if a tensor's parameters ask for an extension, without which the answer would not be what was meant.
void CheckParameters(const InferParameters& parameters);

// The value for an input of type `wanted`. `raw` is its part of raw_input_contents, or null if the request has none.
core::Tensor DecodeInput(const InferInput& input, const std::string* raw, const core::TensorType& wanted,
                         const core::Resources& resources);

void EncodeMetadata(const std::string& name, const core::TensorType& type,
                    inference::ModelMetadataResponse::TensorMetadata& metadata);

}  // namespace tensord::server
