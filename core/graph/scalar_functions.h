#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/graph/graph.h"
#include "core/kernels/scalar_op.h"

namespace tensord::core {

// How a scalar function's dtype follows from the promoted dtype of its operands.
enum class TypeRule : uint8_t {
  kKeep,
  kNoBool,      // The same, but bool is refused.
  kBoolToInt,   // The same, but bool becomes int32.
  kToFloat,     // Integers and bool become floatx.
  kNoFloat,     // The same, but floats are refused.
  kComparison,  // Compares in that dtype and gives bool.
  kLogical,     // Takes nonzero as true and gives bool.
};

struct ScalarFunction {
  ScalarOp op;
  std::string_view name;
  TypeRule rule;
  // As Primitive::gradient. Null if the result is constant almost everywhere.
  Value (*gradient)(Value y, Value dy, size_t input) = nullptr;
};

const ScalarFunction& FunctionOf(ScalarOp op);

// The function that a node applies to each element, if it is that kind of node.
std::optional<ScalarOp> ScalarOpOf(const Node& node);

}  // namespace tensord::core
