#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/base/resources.h"
#include "core/graph/settings.h"
#include "core/ops/argument.h"
#include "core/ops/registry.h"
#include "core/ops/source.h"

namespace tensord::core {

struct CallArguments {
  std::vector<Argument> positional;
  std::vector<std::pair<std::string, Argument>> keywords;
};

// Something other than an op that an expression can call.
class Callable {
 public:
  virtual ~Callable() = default;
  virtual Argument Call(CallArguments arguments, const Resources& resources) const = 0;
};

// Matches arguments to parameters as Python does, and gives one for each. Throws Error(kInvalidArgument), which
// quotes `signature`.
std::vector<Argument> BindArguments(std::span<const Parameter> parameters, std::string_view signature,
                                    CallArguments arguments);

// Calls an op symbolically, and gives a Symbol or lists of them. The op's code runs on the arguments' types alone, so
// a mismatch throws here, before anything is evaluated.
Argument CallOp(const OpDef& op, CallArguments arguments, const Settings& settings, const Resources& resources);

// The same for arguments that are already one for each parameter.
Argument CallBound(const OpDef& op, std::vector<Argument> arguments, const Settings& settings,
                   const Resources& resources);

// Makes a call again, on other tensors.
Argument CallAgain(const Source& call, FunctionRef<Symbol(const Symbol&)> replace, const Resources& resources);

// A value of which only the type is known.
AnyValue StandIn(Graph& graph, const TensorType& type);

// Runs the code of a call's op in `expansion`, whose graph has entered the call's scope. Every result is a node of its
// own, distinct from the arguments.
Results Expand(const Source& call, const Expansion& expansion);
// The same for compiling. Throws Error(kInvalidArgument) unless the results have the call's types.
Results ExpandAsInferred(const Source& call, const Expansion& expansion);

}  // namespace tensord::core
