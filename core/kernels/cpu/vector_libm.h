#pragma once

#include <cmath>

#include "core/kernels/cpu/packet.h"

// libm's functions on packets. On x86-64 they are those of glibc's libmvec, which has them under the names of the
// vector function ABI and is within 4 units in the last place. Elsewhere they go a lane at a time.
namespace tensord::core::cpu::libm {

#ifdef __x86_64__

#if defined(__AVX512F__)
#define TENSORD_OF_FLOATS "_ZGVeN16"
#define TENSORD_OF_DOUBLES "_ZGVeN8"
#elif defined(__AVX2__)
#define TENSORD_OF_FLOATS "_ZGVdN8"
#define TENSORD_OF_DOUBLES "_ZGVdN4"
#else
#define TENSORD_OF_FLOATS "_ZGVbN4"
#define TENSORD_OF_DOUBLES "_ZGVbN2"
#endif

#define TENSORD_UNARY(Name, name)                                          \
  Packet<float> Name(Packet<float>) asm(TENSORD_OF_FLOATS "v_" #name "f"); \
  Packet<double> Name(Packet<double>) asm(TENSORD_OF_DOUBLES "v_" #name);
#define TENSORD_BINARY(Name, name)                                                         \
  Packet<float> Name(Packet<float>, Packet<float>) asm(TENSORD_OF_FLOATS "vv_" #name "f"); \
  Packet<double> Name(Packet<double>, Packet<double>) asm(TENSORD_OF_DOUBLES "vv_" #name);

#else

#define TENSORD_UNARY(Name, name)                                                                                 \
  template <class P, class... Others>                                                                             \
  P Name(P x, Others... others) {                                                                                 \
    for (size_t lane = 0; lane < sizeof(x) / sizeof(x[0]); ++lane) x[lane] = std::name(x[lane], others[lane]...); \
    return x;                                                                                                     \
  }
#define TENSORD_BINARY TENSORD_UNARY

#endif

TENSORD_UNARY(Acos, acos)
TENSORD_UNARY(Acosh, acosh)
TENSORD_UNARY(Asin, asin)
TENSORD_UNARY(Asinh, asinh)
TENSORD_UNARY(Atan, atan)
TENSORD_UNARY(Atanh, atanh)
TENSORD_UNARY(Cbrt, cbrt)
TENSORD_UNARY(Cos, cos)
TENSORD_UNARY(Cosh, cosh)
TENSORD_UNARY(Erf, erf)
TENSORD_UNARY(Erfc, erfc)
TENSORD_UNARY(Exp2, exp2)
TENSORD_UNARY(Expm1, expm1)
TENSORD_UNARY(Log10, log10)
TENSORD_UNARY(Log1p, log1p)
TENSORD_UNARY(Log2, log2)
TENSORD_UNARY(Sin, sin)
TENSORD_UNARY(Sinh, sinh)
TENSORD_UNARY(Tan, tan)
TENSORD_UNARY(Tanh, tanh)
TENSORD_BINARY(Atan2, atan2)
TENSORD_BINARY(Hypot, hypot)
TENSORD_BINARY(Pow, pow)

}  // namespace tensord::core::cpu::libm
