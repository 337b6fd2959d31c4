#pragma once

#include "tensord/function.h"
#include "tensord/handle.h"

namespace tensord::internal {

struct RemoteFunction {
  TermPtr name;  // Ties the function to a session and a generation.
  FunctionInfo info;
  bool is_model = false;  // As in CallRoute.
};

}  // namespace tensord::internal
