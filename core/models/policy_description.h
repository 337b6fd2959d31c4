#pragma once

#include <string>
#include <string_view>

#include "core/models/json.h"
#include "core/tensor/dtype.h"

namespace tensord::core {

// A dtype policy, from any of the forms in which Keras serialises one.
struct PolicyDescription {
  // `path` is the layer's name after those of the layers around it, with slashes, by which a DTypePolicyMap finds it.
  // `floatx` stands in for a policy that has no name. Throws Error(kInvalidArgument).
  static PolicyDescription Read(const Json& policy, std::string_view path, DType floatx);

  std::string source;  // Such as "mixed_bfloat16".
  std::string mode;    // Of quantisation, such as "int8" or "int4/128". Empty if there is none.
};

}  // namespace tensord::core
