#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/ops/arg.h"
#include "core/ops/argument.h"
#include "core/ops/op_context.h"
#include "core/ops/subgraph.h"

// What the ops that take functions share. Each has two halves: OpDef::trace turns the functions into closures and
// checks their static types, and the op's code expands the closures.
namespace tensord::core {

Argument TupleOf(std::vector<Argument> items);

// A placeholder, to show a function the type of an argument.
Argument Example(TensorType type, const OpContext& context);

// The tensor that `array` makes. `dtype` is its name, or None.
Argument TensorOfNumbers(const Argument& numbers, const Argument& dtype, const OpContext& context);

// The structure with a tensor in place of each number.
Argument WithTensors(const Argument& structure, std::string_view parameter, const OpContext& context);

// A function's result, as it is. Throws Error(kInvalidArgument) unless it is a structure.
Argument AsStructure(Argument result);
// The same, but it must be a pair of anything.
void CheckPair(const Argument& result, std::string_view description);

// The result that a closure was traced to give.
const Argument& TracedResult(const Argument& closure);

// The leaves of a structure.
std::vector<Value> LeafValues(const Arg& structure);
// The same for one that takes the place of `models`, and so must have their types.
std::vector<Value> LeafValuesLike(const Arg& structure, std::span<const Value> models);

// A scalar, from a tensor or a number that has one element.
Value OneElement(const Arg& arg);

}  // namespace tensord::core
