#include <cmath>
#include <cstdint>
#include <optional>

#include "core/base/error.h"
#include "core/graph/bitcast.h"
#include "core/graph/surrogate.h"
#include "core/ops/families/common.h"
#include "core/ops/families/reals.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

// A float's bits, as a signed integer of its size.
Value SignedBits(Value x) {
  const DType wide = x.dtype() == DType::kFloat64 ? DType::kInt64 : DType::kInt32;
  return Bitcast(x, SizeOf(x.dtype()) == SizeOf(DType::kInt16) ? DType::kInt16 : wide);
}

Value HasSignBit(Value x) { return (IsFloat(x.dtype()) ? SignedBits(x) : x) < 0; }

Value CopySign(Value x, Value sign) {
  return Where(Apply(ScalarOp::kBitwiseXor, {SignedBits(x), SignedBits(sign)}) < 0, -x, x);
}

// The floats of one sign are in the order of their bits.
Value NextAfter(Graph& graph, const Operand& x1, const Operand& x2) {
  const DType dtype = RealTypeFor(graph, CommonType({x1, x2}));
  const Value goal = Cast(graph, x2, dtype);
  const Value given = Cast(graph, x1, dtype);
  const Value x = Where(Equal(given, 0), CopySign(given, goal), given);
  const Value bits = SignedBits(x);
  const Value next = Bitcast(Where((goal > x) ^ (bits < 0), bits + 1, bits - 1), dtype);
  return WithGradientOf(x, Where(IsNan(x) | IsNan(goal), NAN, Where(Equal(x, goal), goal, next)));
}

Value ScaleByPowerOfTwo(Value x1, Value x2) {
  if (!IsInteger(x2.dtype())) throw InvalidArgument("x2 must be integers, but is {}; cast it to int32", x2.dtype());
  const Value x = ToReal(x1);
  return Cast(Apply(ScalarOp::kLdexp, {Widen(x), x2}), x.dtype());
}

struct Float8Format {
  double epsilon;
  double smallest_normal;
  double largest;
  double overflow;
};

Value RoundToFloat8(Value x, const Arg& format) {
  constexpr Float8Format kE4M3{0x1p-3, 0x1p-6, 448, NAN};
  constexpr Float8Format kE5M2{0x1p-2, 0x1p-14, 57344, INFINITY};
  constexpr int32_t kExponentBits = 0x7f800000;
  const Float8Format& to = format.OneOf({"float8_e4m3fn", "float8_e5m2"}) == "float8_e5m2" ? kE5M2 : kE4M3;
  x = ToFloat(x);
  const Value wide = Cast(StopGradient(x), DType::kFloat32);
  const Value power = Bitcast(Apply(ScalarOp::kBitwiseAnd, {SignedBits(wide), kExponentBits}), DType::kFloat32);
  const Value spacing = Minimum(Maximum(power, to.smallest_normal), 2 * to.largest) * to.epsilon;
  const Value rounded = Apply(ScalarOp::kRound, {wide / spacing}) * spacing;
  return WithGradientOf(x, Cast(Where(Abs(rounded) > to.largest, rounded * to.overflow, rounded), x.dtype()));
}

}  // namespace

void DefineFloatPartsOps(OpTable& table) {
  table.Family("Parts of numbers");
  table.Define("signbit(x)", "Whether the sign is negative, as that of -0.0 is.", HasSignBit);
  table.Define("copysign(x1, x2)", "The magnitude of x1 with the sign of x2.", OfReals<CopySign>);
  table.Define("nextafter(x1, x2)", "The float that follows x1 in the direction of x2.", NextAfter);
  table.Define("ldexp(x1, x2)", "x1 * 2 ** x2, for integers x2.", ScaleByPowerOfTwo);
  table.Define("view(x, dtype=None)", "The same bytes as another dtype. The last axis grows or shrinks to fit.",
               [](Value x, std::optional<DType> dtype) { return Bitcast(x, dtype.value_or(x.dtype())); });
  table.Define("round_to_float8(x, format)",
               "The nearest number that 'float8_e4m3fn' or 'float8_e5m2' holds, still in a wider dtype. Gradients pass "
               "unchanged.",
               RoundToFloat8);

  table.Define("real(x)", "The real part, which is x: there are no complex dtypes.", [](AnyValue x) { return x; });
  table.Define("imag(x)", "The imaginary part, which is 0.", [](Value x) { return FullLike(x, 0); });
  table.Define("conjugate(x)", "The complex conjugate, which is x.", [](AnyValue x) { return x; });
  table.Alias("conj(x)", "conjugate");
  table.Define("angle(x)", "The angle in the complex plane: pi if x is negative, and otherwise 0.",
               [](Value x) { return Apply(ScalarOp::kArctan2, {0, StopGradient(x)}); });
  table.Define("isreal(x)", "Whether the imaginary part is 0, as it always is.",
               [](Value x) { return Full(x.graph(), x.shape(), true, DType::kBool); });
}

}  // namespace tensord::core
