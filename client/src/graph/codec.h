#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/src/base/refuse.h"
#include "tensord/array.h"
#include "tensord/client.h"
#include "tensord/explanation.h"
#include "tensord/function.h"
#include "tensord/session.h"
#include "tensord/tensor.h"
#include "tensord/v1/session_service.pb.h"
#include "tensord/v1/tensor_service.pb.h"

// Between the library's types and the messages of the API.
namespace tensord::internal {

v1::Tensor Encode(const Array& array);
// Picks a name if `options` has none, so that even this first call can be routed by it.
v1::CreateSessionRequest Encode(const SessionOptions& options);

// Takes the elements out of `tensor`, which must have been asked for raw.
Array Decode(v1::Tensor& tensor);
TensorInfo Decode(const v1::TensorInfo& info);
SessionInfo Decode(const v1::SessionInfo& info);
OpInfo Decode(const v1::OpInfo& info);
FunctionInfo Decode(const v1::FunctionInfo& info);
PlanStep Decode(const v1::PlanStep& step);
Explanation Decode(const v1::ExplainResponse& response);

// Decodes each message of a repeated field.
template <class Messages>
auto DecodeAll(Messages& messages) {
  std::vector<decltype(Decode(*messages.begin()))> decoded;
  decoded.reserve(messages.size());
  for (auto& message : messages) decoded.push_back(Decode(message));
  return decoded;
}

// Adds to a map field, which would otherwise keep only the last of two values for `name`.
template <class Map>
auto& NewEntry(Map& map, const std::string& name, std::string_view verb) {
  if (map.contains(name)) Refuse("'{}' is {} twice; give it one value", name, verb);
  return map[name];
}

}  // namespace tensord::internal
