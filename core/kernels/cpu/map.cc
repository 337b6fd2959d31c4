#include <cmath>
#include <concepts>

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
    MapPackets(static_cast<const T*>(inputs[0]), static_cast<T*>(out), count, Function{});
  };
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
    case kLogicalAnd: return Binary<T>([](T a, T b) -> T { return a & b; });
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
    case kWrapIndex:  return Binary<T>([](T a, T b) { return Convert<T>(WrapIndex(Convert<int64_t>(a), Convert<int64_t>(b))); });
    default:          return nullptr;
  }
}

// Eigen has these for float32 only.
MapKernel ForFloat32(ScalarOp op) {
  using P = Packet<float>;
  switch (op) {
    case kTanh: return OnPackets<float>([](P x) { return ei::ptanh(x); });
    case kSin:  return OnPackets<float>([](P x) { return ei::psin(x); });
    case kCos:  return OnPackets<float>([](P x) { return ei::pcos(x); });
    case kErf:  return OnPackets<float>([](P x) { return Erf(x); });
    default:    return nullptr;
  }
}

template <std::floating_point T>
MapKernel ForKind(ScalarOp op) {
  if (const MapKernel kernel = std::same_as<T, float> ? ForFloat32(op) : nullptr) return kernel;
  switch (op) {
    case kExp:     return OnPackets<T>([](Packet<T> x) { return Exp(x); });
    case kLog:     return OnPackets<T>([](Packet<T> x) { return Log<T>(x); });
    case kExpm1:   return OnPackets<T>([](Packet<T> x) { return Expm1<T>(x); });
    case kLog1p:   return OnPackets<T>([](Packet<T> x) { return Log1p<T>(x); });
    case kSigmoid: return OnPackets<T>([](Packet<T> x) { return Sigmoid<T>(x); });
    case kFloor:   return Unary<T>([](T x) { return std::floor(x); });
    case kCeil:    return Unary<T>([](T x) { return std::ceil(x); });
    case kRound:   return Unary<T>([](T x) { return std::nearbyint(x); });
    case kTrunc:   return Unary<T>([](T x) { return std::trunc(x); });
    case kSqrt:    return Unary<T>([](T x) { return std::sqrt(x); });
    case kExp2:    return Unary<T>([](T x) { return std::exp2(x); });
    case kLog2:    return Unary<T>([](T x) { return std::log2(x); });
    case kLog10:   return Unary<T>([](T x) { return std::log10(x); });
    case kSin:     return Unary<T>([](T x) { return std::sin(x); });
    case kCos:     return Unary<T>([](T x) { return std::cos(x); });
    case kTan:     return Unary<T>([](T x) { return std::tan(x); });
    case kArcsin:  return Unary<T>([](T x) { return std::asin(x); });
    case kArccos:  return Unary<T>([](T x) { return std::acos(x); });
    case kArctan:  return Unary<T>([](T x) { return std::atan(x); });
    case kSinh:    return Unary<T>([](T x) { return std::sinh(x); });
    case kCosh:    return Unary<T>([](T x) { return std::cosh(x); });
    case kTanh:    return Unary<T>([](T x) { return std::tanh(x); });
    case kArcsinh: return Unary<T>([](T x) { return std::asinh(x); });
    case kArccosh: return Unary<T>([](T x) { return std::acosh(x); });
    case kArctanh: return Unary<T>([](T x) { return std::atanh(x); });
    case kErf:     return Unary<T>([](T x) { return std::erf(x); });
    case kErfInv:  return Unary<T>([](T x) { return ErfInv(x); });
    case kErfc:    return Unary<T>([](T x) { return std::erfc(x); });
    case kCbrt:    return Unary<T>([](T x) { return std::cbrt(x); });
    case kLgamma:  return Unary<T>([](T x) { return Eigen::numext::lgamma(x); });
    case kBesselI0:  return Unary<T>([](T x) { return Eigen::numext::bessel_i0(x); });
    case kBesselI1:  return Unary<T>([](T x) { return Eigen::numext::bessel_i1(x); });
    case kPolygamma: return Binary<T>([](T n, T x) { return static_cast<T>(Polygamma(n, x)); });
    case kGammaInc:  return Binary<T>([](T a, T x) { return static_cast<T>(GammaInc(a, x)); });
    case kLdexp:   return Binary<T>([](T a, T b) { return Ldexp(a, b); });
    case kDivide:  return Binary<T>([](T a, T b) { return a / b; });
    case kArctan2: return Binary<T>([](T a, T b) { return std::atan2(a, b); });
    default:       return nullptr;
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
    case kFloorDivide: return Binary<T>([](T a, T b) { return FloorDivide(a, b); });
    case kMod:         return Binary<T>([](T a, T b) { return Mod(a, b); });
    case kFmod:        return Binary<T>([](T a, T b) { return Remainder(a, b); });
    case kPower:       return Binary<T>([](T a, T b) { return Power(a, b); });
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

}  // namespace tensord::core::cpu
