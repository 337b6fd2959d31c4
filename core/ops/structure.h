#pragma once

#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/ops/arg.h"
#include "core/ops/argument.h"

// A structure is what control flow carries: a leaf, which is a tensor or a number; None; or a list of structures.
namespace tensord::core {

// Throws Error(kInvalidArgument), naming `what` it is, unless it is a structure.
void CheckStructure(const Argument& value, std::string_view what);

// The same unless the two structures are alike: their tensors may have equal types, and a number fits the tensor in its
// place. A list and a tuple are alike.
void CheckAlike(const Argument& value, std::string_view what, const Argument& model, std::string_view model_name);

std::vector<Argument> LeavesOf(const Argument& structure);
std::vector<Arg> LeavesOf(const Arg& structure);
Argument MapLeaves(const Argument& structure, FunctionRef<Argument(const Argument& leaf)> replace);

}  // namespace tensord::core
