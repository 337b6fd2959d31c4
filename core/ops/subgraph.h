#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/ops/arg.h"
#include "core/ops/argument.h"
#include "core/ops/call.h"
#include "core/ops/source.h"

namespace tensord::core {

// Bounds every recursion through subgraphs.
inline constexpr int kMaxSubgraphDepth = 16;

// The op calls that a function made when it was traced. It is closed: the tensors that it reads but did not make are
// its captures, and count among the inputs of the one call that has it as an argument. It is immutable.
struct Subgraph {
  // Its tensors are numbered: the parameters, the captures, and then each result of each call.
  int64_t NumberOf(const Symbol& tensor) const { return numbers.at(tensor); }

  std::vector<Symbol> parameters;
  std::vector<Argument> captures;
  std::vector<const Source*> calls;  // In order. `result` keeps them alive.
  Argument result;
  std::unordered_map<SymbolKey, int64_t> numbers;
  std::vector<Symbol> differentiated;  // The captures that a gradient in it is taken for.
  bool draws = false;                  // As in Source.
  std::string digest;                  // Equal only for subgraphs that compute the same from their inputs.
  int64_t graph_bytes = 0;             // Of all its sources.
  Charge charge;
};

// Calls `function`, an Argument::Lambda, on stand-ins for the tensors in `examples`, and gives an Argument::Closure.
// `finish` may check and change the result. Throws Error(kInvalidArgument), naming `parameter`, for anything else.
Argument TraceSubgraph(const Argument& function, std::string_view parameter, std::vector<Argument> examples,
                       const Resources& resources, FunctionRef<Argument(Argument result)> finish);

// An Argument::Lambda that makes the calls of a closure again, with other captures.
Argument Reopen(const Argument::Closure& closure, std::vector<Argument> captures);

// The tensors in a call's arguments, in order, and then those in `captures`. There have to be `parameters` of the
// first.
std::vector<Symbol> SubgraphInputs(const CallArguments& arguments, size_t parameters,
                                   std::span<const Argument> captures);

// Shows `visit` the tensors outside `call` that it takes gradients for, itself or in a subgraph.
void ForEachDifferentiated(const Source& call, FunctionRef<void(const Symbol&)> visit);

// Expands a closure on `parameters`, and lets `read` look at its result. In a loop it needs the `step`, an integer
// scalar, to draw other random numbers at each. Inference expands nothing: the result has the types that were traced.
void Invoke(const Arg& closure, std::span<const Value> parameters, Value step, FunctionRef<void(const Arg&)> read);

}  // namespace tensord::core
