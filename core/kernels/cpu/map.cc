#include <cmath>
#include <concepts>
#include <functional>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet_math.h"
#include "core/kernels/cpu/scalar_math.h"
#include "core/kernels/cpu/special_math.h"
#include "core/tensor/element.h"

namespace tensord::core::cpu {
namespace {

using enum ScalarOp;

// Each of these turns a function of elements into a kernel. `ivdep` tells the compiler that the output overlaps an
// input either exactly or not at all. Bools are read as bytes, which vectorise.

template <class T, class Function>
MapKernel Unary(Function /*stateless*/) {
  return [](const void* const* inputs, void* out, int64_t count) {
    const auto* x = static_cast<const T*>(inputs[0]);
#pragma GCC ivdep
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) static_cast<T*>(out)[i] = Function{}(x[i]);
  };
}

template <class T, class Function>
MapKernel Binary(Function /*stateless*/) {
  return [](const void* const* inputs, void* out, int64_t count) {
    using Result = std::invoke_result_t<Function, T, T>;
    const auto* a = static_cast<const T*>(inputs[0]);
    const auto* b = static_cast<const T*>(inputs[1]);
#pragma GCC ivdep
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) static_cast<Result*>(out)[i] = Function{}(a[i], b[i]);
  };
}

template <class T, class Function>
MapKernel OnPackets(Function /*stateless*/) {
  return [](const void* const* inputs, void* out, int64_t count) {
    const auto* x = static_cast<const T*>(inputs[0]);
    if constexpr (std::invocable<Function, Packet<T>>) {
      MapPackets(static_cast<T*>(out), count, Function{}, x);
    } else {
      MapPackets(static_cast<T*>(out), count, Function{}, x, static_cast<const T*>(inputs[1]));
    }
  };
}

// For a function of two integers that can fail: its operands are all checked first, so that neither loop has a branch.
template <class T, class IsWrong, class Fail, class Function>
MapKernel Checked(IsWrong /*stateless*/, Fail /*stateless*/, Function /*stateless*/) {
  return [](const void* const* inputs, void* out, int64_t count) {
    const auto* a = static_cast<const T*>(inputs[0]);
    const auto* b = static_cast<const T*>(inputs[1]);
    T wrong = 0;
    for (int64_t i = 0; i < count; ++i) wrong |= static_cast<T>(IsWrong{}(a[i], b[i]));
    for (int64_t i = 0; wrong != 0 && i < count; ++i) Fail{}(a[i], b[i]);
    Binary<T>(Function{})(inputs, out, count);
  };
}

template <class T, class Function>
MapKernel Dividing(Function function) {
  return Checked<T>([](T, T b) { return b == 0; }, [](T, T) { FailDivisionByZero(); }, function);
}

// For a function of two floats and their remainder. Both ways give the same bits.
template <class T, class Function>
MapKernel FromRemainder(Function /*stateless*/) {
  return [](const void* const* inputs, void* out, int64_t count) {
    MapKernel kernel = Binary<T>([](T a, T b) { return Function{}(a, b, Remainder(a, b)); });
    if constexpr (std::same_as<T, float>) {
      const auto* x = static_cast<const T*>(inputs[0]);
      const auto* y = static_cast<const T*>(inputs[1]);
      int any_is_long = 0;
      for (int64_t i = 0; i < count; ++i) any_is_long |= static_cast<int>(!HasShortQuotient(x[i], y[i]));
      if (any_is_long == 0) {
        kernel = Binary<T>([](T a, T b) { return Function{}(a, b, RemainderOfShortQuotient(a, b)); });
      }
    }
    kernel(inputs, out, count);
  };
}

template <class T, class Comparison>
void Choose(const void* const* inputs, void* out, int64_t count) {
  using Word = std::conditional_t<sizeof(T) == sizeof(uint32_t), uint32_t, uint64_t>;
  const auto* a = static_cast<const T*>(inputs[0]);
  const auto* b = static_cast<const T*>(inputs[1]);
  const auto* c = static_cast<const Word*>(inputs[2]);
  const auto* d = static_cast<const Word*>(inputs[3]);
#pragma GCC ivdep
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) {
    const Word if_true = c[i];
    const Word if_false = d[i];
    static_cast<Word*>(out)[i] = Comparison{}(a[i], b[i]) ? if_true : if_false;
  }
}

template <class T>
void Select(const void* const* inputs, void* out, int64_t count) {
  const auto* condition = static_cast<const uint8_t*>(inputs[0]);
  const auto* a = static_cast<const T*>(inputs[1]);
  const auto* b = static_cast<const T*>(inputs[2]);
#pragma GCC ivdep
  for (int64_t i = 0; i < count; ++i) {
    const T if_true = a[i];
    const T if_false = b[i];
    static_cast<T*>(out)[i] = condition[i] != 0 ? if_true : if_false;
  }
}

// clang-format off
MapKernel ForBools(ScalarOp op) {
  using T = uint8_t;
  switch (op) {
    case kMinimum:
    case kLogicalAnd: return Binary<T>([](T a, T b) -> T { return a & b; });
    case kMaximum:
    case kLogicalOr:  return Binary<T>([](T a, T b) -> T { return a | b; });
    case kLogicalXor: return Binary<T>([](T a, T b) -> T { return a ^ b; });
    default:          return nullptr;
  }
}

template <std::integral T>
MapKernel ForKind(ScalarOp op) {
  switch (op) {
    case kBitwiseAnd: return Binary<T>([](T a, T b) { return a & b; });
    case kBitwiseOr:  return Binary<T>([](T a, T b) { return a | b; });
    case kBitwiseXor: return Binary<T>([](T a, T b) { return a ^ b; });
    case kLeftShift:  return Binary<T>([](T a, T b) { return LeftShift(a, b); });
    case kRightShift: return Binary<T>([](T a, T b) { return RightShift(a, b); });
    case kGcd:        return Binary<T>([](T a, T b) { return Gcd(a, b); });
    case kWrapIndex:  return Checked<T>([](T a, T b) { return (a < Negate(b)) | (a >= b); },
                                        [](T a, T b) { WrapIndex(Convert<int64_t>(a), Convert<int64_t>(b)); },
                                        [](T a, T b) { return IsNegative(a) ? Add(a, b) : a; });
    case kFloorDivide: return Dividing<T>([](T a, T b) { return FloorDivide(a, b, Remainder(a, b)); });
    case kMod:        return Dividing<T>([](T a, T b) { return Mod(b, Remainder(a, b)); });
    case kFmod:       return Dividing<T>([](T a, T b) { return Remainder(a, b); });
    case kPower:      return Binary<T>([](T a, T b) { return Power(a, b); });
    default:          return nullptr;
  }
}

// These are faster than libm's, or more exact.
MapKernel ForFloat32(ScalarOp op) {
  using P = Packet<float>;
  switch (op) {
    case kTanh:   return OnPackets<float>([](P x) { return ei::ptanh(x); });
    case kErf:    return OnPackets<float>([](P x) { return Erf(x); });
    case kErfInv: return OnPackets<float>([](P x) { return ErfInvOfFloats(x); });
    case kLog10:  return OnPackets<float>([](P x) { return Log10(x); });
    case kRoundToBFloat16: return OnPackets<float>([](P x) { return RoundedToBFloat16(x); });
    default:      return nullptr;
  }
}

template <std::floating_point T>
MapKernel ForKind(ScalarOp op) {
  using P = Packet<T>;
  if (const MapKernel kernel = std::same_as<T, float> ? ForFloat32(op) : nullptr) return kernel;
  switch (op) {
    case kExp:      return OnPackets<T>([](P x) { return Exp(x); });
    case kLog:      return OnPackets<T>([](P x) { return Log<T>(x); });
    case kSigmoid:  return OnPackets<T>([](P x) { return Sigmoid<T>(x); });
    case kExp2:    return OnPackets<T>([](P x) { return libm::Exp2(x); });
    case kExpm1:   return OnPackets<T>([](P x) { return libm::Expm1(x); });
    case kLog2:    return OnPackets<T>([](P x) { return libm::Log2(x); });
    case kCbrt:    return OnPackets<T>([](P x) { return Cbrt<T>(x); });
    case kLog1p:   return OnPackets<T>([](P x) { return libm::Log1p(x); });
    case kSin:     return OnPackets<T>([](P x) { return WithinOne<T>(libm::Sin(x)); });
    case kCos:     return OnPackets<T>([](P x) { return WithinOne<T>(libm::Cos(x)); });
    case kTan:     return OnPackets<T>([](P x) { return libm::Tan(x); });
    case kArcsin:  return OnPackets<T>([](P x) { return libm::Asin(x); });
    case kArccos:  return OnPackets<T>([](P x) { return libm::Acos(x); });
    case kArctan:  return OnPackets<T>([](P x) { return libm::Atan(x); });
    case kSinh:    return OnPackets<T>([](P x) { return libm::Sinh(x); });
    case kCosh:    return OnPackets<T>([](P x) { return AtLeast<T>(Splat<T>(1), libm::Cosh(x)); });
    case kTanh:    return OnPackets<T>([](P x) { return WithinOne<T>(libm::Tanh(x)); });
    case kArcsinh: return OnPackets<T>([](P x) { return libm::Asinh(x); });
    case kArccosh: return OnPackets<T>([](P x) { return libm::Acosh(x); });
    case kArctanh: return OnPackets<T>([](P x) { return libm::Atanh(x); });
    case kErf:     return OnPackets<T>([](P x) { return WithinOne<T>(libm::Erf(x)); });
    case kErfc:    return OnPackets<T>([](P x) { return libm::Erfc(x); });
    case kArctan2:  return OnPackets<T>([](P a, P b) { return libm::Atan2(a, b); });
    case kHypot:    return OnPackets<T>([](P a, P b) { return Hypot<T>(a, b); });
    case kPower:    return OnPackets<T>([](P a, P b) { return libm::Pow(a, b); });
    case kBesselI0: return OnPackets<T>([](P x) { return Exp(ei::pabs(x)) * ei::pbessel_i0e(x); });
    case kBesselI1: return OnPackets<T>([](P x) { return Exp(ei::pabs(x)) * ei::pbessel_i1e(x); });
    case kFloor:    return Unary<T>([](T x) { return std::floor(x); });
    case kCeil:     return Unary<T>([](T x) { return std::ceil(x); });
    case kRound:    return Unary<T>([](T x) { return std::nearbyint(x); });
    case kTrunc:    return Unary<T>([](T x) { return std::trunc(x); });
    case kSqrt:     return Unary<T>([](T x) { return std::sqrt(x); });
    case kErfInv:   return Unary<T>([](T x) { return ErfInv(x); });
    case kLog10:    return Unary<T>([](T x) { return std::log10(x); });
    case kLgamma:   return Unary<T>([](T x) { return Eigen::numext::lgamma(x); });
    case kPolygamma: return Binary<T>([](T n, T x) { return static_cast<T>(Polygamma(n, x)); });
    case kGammaInc: return Binary<T>([](T a, T x) { return static_cast<T>(GammaInc(a, x)); });
    case kLdexp:    return Binary<T>([](T a, T b) { return Ldexp(a, b); });
    case kDivide:   return Binary<T>([](T a, T b) { return a / b; });
    case kFloorDivide: return FromRemainder<T>([](T a, T b, T rest) { return FloorDivide(a, b, rest); });
    case kMod:      return FromRemainder<T>([](T, T b, T rest) { return Mod(b, rest); });
    case kFmod:     return FromRemainder<T>([](T, T, T rest) { return rest; });
    default:        return nullptr;
  }
}

template <class T>
MapKernel ForNumbers(ScalarOp op) {
  switch (op) {
    case kNegate:      return Unary<T>([](T x) { return Negate(x); });
    case kAbs:         return Unary<T>([](T x) { return Abs(x); });
    case kSign:        return Unary<T>([](T x) { return Sign(x); });
    case kRelu:        return Unary<T>([](T x) { return IsNegative(x) ? T{0} : x; });
    case kAdd:         return Binary<T>([](T a, T b) { return Add(a, b); });
    case kSubtract:    return Binary<T>([](T a, T b) { return Subtract(a, b); });
    case kMultiply:    return Binary<T>([](T a, T b) { return Multiply(a, b); });
    case kMaximum:     return Binary<T>([](T a, T b) { return Maximum(a, b); });
    case kMinimum:     return Binary<T>([](T a, T b) { return Minimum(a, b); });
    case kLess:        return Binary<T>([](T a, T b) { return a < b; });
    case kLessEqual:   return Binary<T>([](T a, T b) { return a <= b; });
    case kEqual:       return Binary<T>([](T a, T b) { return a == b; });
    case kNotEqual:    return Binary<T>([](T a, T b) { return a != b; });
    case kSelect:      return Select<T>;
    default:           return ForKind<T>(op);
  }
}
// clang-format on

}  // namespace

MapKernel FindMap(ScalarOp op, DType dtype) {
  if (dtype == DType::kBool) return ForBools(op);
  return VisitComputeType(dtype, [op]<class T>() { return ForNumbers<T>(op); });
}

MapKernel FindChoice(ScalarOp comparison, DType dtype) {
  return VisitComputeType(dtype, [comparison]<class T>() -> MapKernel {
    if (comparison == kLess) return Choose<T, std::less<>>;
    if (comparison == kLessEqual) return Choose<T, std::less_equal<>>;
    if (comparison == kEqual) return Choose<T, std::equal_to<>>;
    return comparison == kNotEqual ? Choose<T, std::not_equal_to<>> : nullptr;
  });
}

}  // namespace tensord::core::cpu
