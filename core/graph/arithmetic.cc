#include "core/graph/arithmetic.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "core/graph/primitive.h"
#include "core/graph/scalar_functions.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

ScalarOp OpOf(const Node& node) { return static_cast<ScalarOp>(node.attributes[0]); }

constexpr Primitive kMap{
    .name = "map",
    .kind = Primitive::Kind::kElementwise,
    .label = [](const Node& node) { return std::string(FunctionOf(OpOf(node)).name); },
    .gradient =
        [](Value y, Value dy, size_t input) {
          const auto gradient = FunctionOf(OpOf(y.node())).gradient;
          return gradient != nullptr ? gradient(y, dy, input) : Value();
        },
    .elementwise = [](const Node& node,
                      const KernelSet& kernels) { return kernels.map(OpOf(node), node.inputs.back().dtype()); },
};

constexpr Primitive kCast{
    .name = "cast",
    .kind = Primitive::Kind::kElementwise,
    .label = [](const Node& node) { return fmt::format("cast({})", node.dtype); },
    .gradient = [](Value y, Value dy, size_t) { return Cast(dy, y.input(0).dtype()); },
    .elementwise = [](const Node& node,
                      const KernelSet& kernels) { return kernels.cast(node.inputs[0].dtype(), node.dtype); },
};

Graph& GraphOf(std::span<const Operand> operands) {
  const auto rooted = std::ranges::find_if(operands, &Operand::graph);
  assert(rooted != operands.end());
  return *rooted->graph();
}

// The dtype in which `function` takes operands that promote to `common`.
DType OperandType(const ScalarFunction& function, DType common, DType floatx) {
  switch (function.rule) {
    case TypeRule::kNoBool:
      if (common == DType::kBool) throw InvalidArgument("bool has no sign; cast to a number, or use ~ and ^");
      return common;
    case TypeRule::kNoFloat:
      if (IsFloat(common)) throw InvalidArgument("needs integers, but got {}; cast them first", common);
      return common;
    case TypeRule::kBoolToInt:
      return common == DType::kBool ? DType::kInt32 : common;
    case TypeRule::kToFloat:
      return IsFloat(common) ? common : floatx;
    case TypeRule::kLogical:
      return DType::kBool;
    case TypeRule::kKeep:
    case TypeRule::kComparison:
      break;
  }
  return common;
}

// A number too large for an integer dtype is not wrapped beforehand, which would make `int8 < 300` false. The function
// is computed in int64 instead, and only its result wraps.
DType ExactType(DType dtype, std::span<const Operand> operands) {
  if (!IsInteger(dtype)) return dtype;
  DType exact = dtype;
  for (const Operand& operand : operands) {
    const Scalar* number = operand.number();
    if (number == nullptr || number->FitsIn(dtype)) continue;
    if (dtype == DType::kUInt64 || !number->FitsIn(DType::kInt64)) {
      throw InvalidArgument("{} does not fit {}; cast the tensor to a dtype that holds it", number->ToString(), dtype);
    }
    exact = DType::kInt64;
  }
  return exact;
}

// Rounds to `dtype`, then widens to `compute`.
Value Prepare(Graph& graph, const Operand& operand, DType dtype, DType compute) {
  if (const Value* tensor = operand.tensor()) return Cast(Cast(*tensor, dtype), compute);
  uint64_t element = 0;
  operand.number()->Store(dtype, &element);
  return graph.Constant(Scalar::Load(dtype, &element), compute);
}

}  // namespace

DType CommonType(std::span<const Operand> operands) {
  const DType floatx = GraphOf(operands).settings().floatx;
  DType tensors = DType::kBool;
  DType numbers = DType::kBool;
  for (const Operand& operand : operands) {
    if (const Value* tensor = operand.tensor()) {
      tensors = Promote(tensors, tensor->dtype(), floatx);
    } else {
      numbers = Higher(numbers, operand.number()->DefaultDType(floatx));
    }
  }
  // Numbers count only if they are of a higher kind than every tensor.
  return tensors == DType::kBool || (IsFloat(numbers) && !IsFloat(tensors)) ? numbers : tensors;
}

Value Cast(Value x, DType dtype) { return x.dtype() == dtype ? x : x.graph().Add(kCast, {x}, dtype, x.shape()); }

Value Cast(Graph& graph, const Operand& x, DType dtype) { return Prepare(graph, x, dtype, dtype); }

bool IsCast(Value x) { return &x.node().primitive == &kCast && !x.node().value; }

Value ToFloat(Value x) { return IsFloat(x.dtype()) ? x : Cast(x, x.graph().settings().floatx); }

Value Widen(Value x) { return Cast(x, ComputeType(x.dtype())); }

Value Apply(ScalarOp op, std::initializer_list<Operand> operands) {
  const ScalarFunction& function = FunctionOf(op);
  Graph& graph = GraphOf(operands);
  std::vector<Value> inputs;
  inputs.reserve(operands.size());
  std::vector<Operand> numeric(operands);
  if (op == ScalarOp::kSelect) {
    inputs.push_back(Cast(graph, numeric.front(), DType::kBool));
    numeric.front() = Operand(graph, false);  // Promotes to anything.
  }

  const DType dtype = OperandType(function, CommonType(numeric), graph.settings().floatx);
  const DType exact = ExactType(dtype, numeric);
  const DType compute = function.rule == TypeRule::kLogical ? dtype : ComputeType(exact);
  for (const Operand& operand : std::span(numeric).subspan(inputs.size())) {
    inputs.push_back(Prepare(graph, operand, exact, compute));
  }

  Shape shape = inputs.front().shape();
  for (const Value input : std::span(inputs).subspan(1)) shape = BroadcastShapes(shape, input.shape());
  for (Value& input : inputs) input = BroadcastTo(input, shape);

  const bool compares = function.rule == TypeRule::kComparison;
  const Value result = graph.Add(kMap, std::move(inputs), compares ? DType::kBool : compute, std::move(shape),
                                 {static_cast<int64_t>(op)});
  return compares ? result : Cast(result, dtype);
}

Value Power(const Operand& base, const Operand& exponent) {
  const Value* x = base.tensor();
  if (x != nullptr && IsFloat(x->dtype()) && exponent.number() != nullptr) {
    // Squares and cubes are common, and many times faster as products.
    if (exponent.number()->ToDouble() == 2) return *x * *x;
    if (exponent.number()->ToDouble() == 3) return Cast(Widen(*x) * *x * *x, x->dtype());
  }
  return Apply(ScalarOp::kPower, {base, exponent});
}

std::optional<ScalarOp> ScalarOpOf(const Node& node) {
  return &node.primitive == &kMap ? std::optional(OpOf(node)) : std::nullopt;
}

}  // namespace tensord::core
