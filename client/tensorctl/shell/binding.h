#pragma once

#include <string>

#include "client/tensorctl/invoking/invocation.h"

namespace tensord::ctl {

// Does `target = expression`, where `target` is a name or the path of a variable, and shows any tensor that it makes.
//
// A variable is assigned if the value fits it. Otherwise the name gets a new tensor: a variable if it had one or if the
// expression reads no tensor, and else a definition. If the expression is at fault, the name keeps what it had.
void Bind(const Invocation& in, const std::string& target, const std::string& expression);

// Whether `name` is a tensor of the session, or a list of them.
bool HasTensor(const Invocation& in, const std::string& name);

}  // namespace tensord::ctl
