#pragma once

#include <cstdint>
#include <vector>

#include "core/base/function_ref.h"
#include "core/ops/argument.h"
#include "core/session/records/records.pb.h"

// Arguments as records hold them: one message for each, and after it one for each thing in it.
namespace tensord::core {

using ArgumentMessages = google::protobuf::RepeatedPtrField<records::Argument>;

// How tensors and subgraphs are referred to, which depends on where the arguments are.
struct ReferenceEncoding {
  FunctionRef<void(const Symbol&, records::Symbol&)> tensor;
  FunctionRef<int64_t(const Subgraph&)> subgraph;
};
struct ReferenceDecoding {
  FunctionRef<Symbol(const records::Symbol&)> tensor;
  FunctionRef<Argument(int64_t subgraph, std::vector<Argument> captures)> function;
};

void AppendArgument(const Argument& argument, const ReferenceEncoding& references, ArgumentMessages& messages);
// Throws Error(kDataLoss).
std::vector<Argument> DecodeArguments(const ArgumentMessages& messages, const ReferenceDecoding& references);

}  // namespace tensord::core
