#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/graph/indexing.h"
#include "core/graph/sparse_algebra.h"
#include "core/graph/sparse_matmul.h"
#include "core/ops/families/common.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

// The forms that ops take for sparse arguments. An op that has none, or whose form declines, gets the dense values.
namespace tensord::core {
namespace {

using enum ScalarOp;
using MaybeResults = std::optional<Results>;

bool IsSparse(const Arg& arg) {
  const auto* symbol = arg.argument().get<Symbol>();
  return symbol != nullptr && symbol->type().sparse;
}

// Runs the dense code of the op that is being expanded. On sparse arguments that checks them and infers the result's
// type, and costs nothing more as long as the result goes unused.
Value RunDense(std::initializer_list<Arg> args) {
  Graph& graph = args.begin()->graph();
  return ToDense(FindOp(graph.scope().op).expand(graph, args).values.front());
}

// For an element-wise op that takes zero to zero.
template <class... Args>
MaybeResults OnStoredValues(const Arg& x, const Args&... rest) {
  if (!IsSparse(x)) return std::nullopt;
  SparseValue result = std::get<SparseValue>(x.As<AnyValue>());
  const Value stored = result.values;
  const auto value_of = [&](const Symbol&) { return AnyValue(stored); };
  const Expansion expansion{x.graph(), value_of};
  result.values = RunDense({Arg(expansion, x.argument(), "x"), rest...});
  return result;
}

// For an op that changes only the shape.
template <class... Args>
MaybeResults Reshaped(const Arg& x, const Args&... rest) {
  if (!IsSparse(x)) return std::nullopt;
  return Reshape(x.As<AnyValue>(), RunDense({x, rest...}).shape());
}

// Zero where the sparse operand is, which is the first unless the op is commutative.
template <ScalarOp kOp>
MaybeResults SparseScaled(const Arg& x1, const Arg& x2) {
  const bool swapped = !IsSparse(x1);
  if (kOp == kDivide ? swapped || IsSparse(x2) : swapped && !IsSparse(x2)) return std::nullopt;
  const Shape shape = RunDense({x1, x2}).shape();
  SparseValue result = BroadcastTo(std::get<SparseValue>((swapped ? x2 : x1).As<AnyValue>()), shape);
  const Arg& other = swapped ? x1 : x2;
  const Operand factor =
      other.argument().is<Scalar>() ? other.As<Operand>() : ElementsAt(other.As<AnyValue>(), shape, result.positions);
  result.values = Apply(kOp, {result.values, factor});
  return result;
}

// Zero where both operands are.
template <ScalarOp kOp>
MaybeResults OnUnion(const Arg& x1, const Arg& x2) {
  if (!IsSparse(x1) || !IsSparse(x2)) return std::nullopt;
  const Shape shape = RunDense({x1, x2}).shape();
  const SparseValue a = BroadcastTo(std::get<SparseValue>(x1.As<AnyValue>()), shape);
  const SparseValue b = BroadcastTo(std::get<SparseValue>(x2.As<AnyValue>()), shape);
  const Value positions = Distinct(Concatenate(std::array{a.positions, b.positions}, 0));
  return SparseValue{shape, positions, Apply(kOp, {ElementsAt(a, shape, positions), ElementsAt(b, shape, positions)})};
}

template <bool kAverage>
MaybeResults Totals(const AnyValue& x, const Axes& axis, bool keepdims) {
  const auto* sparse = std::get_if<SparseValue>(&x);
  if (sparse == nullptr) return std::nullopt;
  const Value whole = ToDense(x);
  const Value dense = kAverage ? Mean(whole, axis, keepdims) : Sum(whole, axis, keepdims);
  Shape kept = sparse->shape;
  Dim count = 1;
  for (const int64_t reduced : AxesOf(whole, axis)) count = count * std::exchange(kept[reduced], 1);

  SparseValue result =
      Summed(dense.shape(), Restride(sparse->positions, sparse->shape, BroadcastStrides(kept, whole.rank())),
             Cast(sparse->values, ComputeType(dense.dtype())));
  result.values = Cast(kAverage ? result.values / count.value_or(1) : result.values, dense.dtype());
  return result;
}

MaybeResults Transposed(const Arg& x, const Arg& axes) {
  if (!IsSparse(x)) return std::nullopt;
  const int64_t rank = RunDense({x, axes}).rank();
  Ints order = axes.is_none() ? AxisRange(0, rank) : NormalizeAxes(axes.As<Ints>(), rank);
  if (axes.is_none()) std::ranges::reverse(order);
  return Transpose(std::get<SparseValue>(x.As<AnyValue>()), order);
}

MaybeResults Concatenated(const Arg& xs, const Arg& axis) {
  const std::vector<Arg> parts = xs.children();
  if (!xs.is_list() || axis.is_none() || !std::ranges::all_of(parts, IsSparse)) return std::nullopt;
  const Value dense = RunDense({xs, axis});
  const int64_t along = NormalizeAxis(axis.As<int64_t>(), dense.rank());
  const Shape strides = BroadcastStrides(dense.shape(), dense.rank());
  std::vector<Value> positions;
  std::vector<Value> values;
  Dim start = 0;
  for (const Arg& item : parts) {
    const auto part = std::get<SparseValue>(item.As<AnyValue>());
    positions.push_back(Restride(part.positions, part.shape, strides) + (start * strides[along]).value_or(0));
    values.push_back(part.values);
    start = start + part.shape[along];
  }
  return Sorted(dense.shape(), Concatenate(positions, 0), Concatenate(values, 0));
}

MaybeResults SparseTimesDense(const Arg& x1, const Arg& x2) {
  if (!IsSparse(x1) && !IsSparse(x2)) return std::nullopt;
  return SparseMatMul(x1.As<AnyValue>(), x2.As<AnyValue>(), TypeOf(RunDense({x1, x2})));
}

}  // namespace

void DefineSparseForms(OpTable& table) {
  for (const std::string_view name :
       {"absolute", "arcsin", "arcsinh", "arctan", "arctanh", "ceil", "erf",    "erfinv", "expm1", "floor", "log1p",
        "negative", "relu",   "sign",    "sin",    "sinh",    "sqrt", "square", "tan",    "tanh",  "trunc", "imag"}) {
    table.DefineSparse(name, [](const Arg& x) { return OnStoredValues(x); });
  }
  table.DefineSparse("round", [](const Arg& x, const Arg& option) { return OnStoredValues(x, option); });
  table.DefineSparse("ravel", [](const Arg& x) { return Reshaped(x); });
  for (const std::string_view name : {"expand_dims", "reshape", "squeeze"}) {
    table.DefineSparse(name, [](const Arg& x, const Arg& option) { return Reshaped(x, option); });
  }
  table.DefineSparse("multiply", SparseScaled<kMultiply>);
  table.DefineSparse("true_divide", SparseScaled<kDivide>);
  table.DefineSparse("add", OnUnion<kAdd>);
  table.DefineSparse("subtract", OnUnion<kSubtract>);
  table.DefineSparse("maximum", OnUnion<kMaximum>);
  table.DefineSparse("minimum", OnUnion<kMinimum>);
  table.DefineSparse("sum", Totals<false>);
  table.DefineSparse("mean", Totals<true>);
  table.DefineSparse("transpose", Transposed);
  table.DefineSparse("concatenate", Concatenated);
  table.DefineSparse("matmul", SparseTimesDense);
}

}  // namespace tensord::core
