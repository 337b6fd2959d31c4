#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/ops/function.h"
#include "core/session/scope.h"
#include "server/handlers/tensor_codec.h"

// The inputs and outputs of a function or a model, in requests and responses.
namespace tensord::server {

inline std::vector<core::NamedTensor> DecodeInputs(core::Scope& scope,
                                                   const google::protobuf::RepeatedPtrField<std::string>& names) {
  std::vector<core::NamedTensor> inputs;
  for (const std::string& name : names) {
    inputs.push_back({name, scope.OneTensor(scope.state().Find(name).Tensors(name))});
  }
  return inputs;
}

void EncodeSignature(const core::Function& function, uint64_t generation, auto& info) {
  for (const auto& [name, symbol] : function.inputs()) EncodeInfo(name, symbol, generation, *info.add_inputs());
  for (size_t i = 0; const core::Symbol& output : function.computation().outputs) {
    EncodeInfo(function.output_names()[i++], output, generation, *info.add_outputs());
  }
}

}  // namespace tensord::server
