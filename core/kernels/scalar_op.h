#pragma once

#include <cstdint>

namespace tensord::core {

// The functions that element-wise ops are made of. cpu/map.cc computes them; graph/scalar_functions.cc has their type
// rules and gradients.
enum class ScalarOp : uint8_t {
  // Of one number.
  kNegate,
  kAbs,
  kSign,
  kRelu,
  // Of one float.
  kFloor,
  kCeil,
  kRound,
  kTrunc,
  kRoundToBFloat16,  // Of float32, which it stays.
  kSqrt,
  kExp,
  kExp2,
  kExpm1,
  kLog,
  kLog2,
  kLog10,
  kLog1p,
  kSigmoid,
  kSin,
  kCos,
  kTan,
  kArcsin,
  kArccos,
  kArctan,
  kSinh,
  kCosh,
  kTanh,
  kArcsinh,
  kArccosh,
  kArctanh,
  kErf,
  kErfInv,
  kErfc,
  kCbrt,
  kLgamma,
  kBesselI0,
  kBesselI1,
  // Of two numbers.
  kAdd,
  kSubtract,
  kMultiply,
  kFloorDivide,
  kMod,
  kFmod,
  kPower,
  kMaximum,
  kMinimum,
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,
  // Of two floats.
  kDivide,
  kArctan2,
  kHypot,
  kLdexp,
  kPolygamma,  // Of a whole n and an x of 0 or more: derivative n + 1 of lgamma.
  kGammaInc,
  // Of two integers.
  kBitwiseAnd,
  kBitwiseOr,
  kBitwiseXor,
  kLeftShift,
  kRightShift,
  kGcd,
  kWrapIndex,  // Of an index and a size: counts a negative index from the end, and fails if it is out of range.
  // Of two bools.
  kLogicalAnd,
  kLogicalOr,
  kLogicalXor,
  // Of a bool and two numbers.
  kSelect,
};

}  // namespace tensord::core
