#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "core/kernels/cpu/packet_math.h"
#include "core/tensor/half.h"

// The ways to multiply a packed line of the right factor by the left one. Each takes the line in kParts parts, and for
// each part 32 bits of a row of Elements. kShifts says where the line has the numbers that those Elements meet.
//
// A native instruction is given to the assembler, so that it needs no build of its own and the compiler cannot use its
// extension elsewhere.
namespace tensord::core::cpu {

using Integers [[gnu::vector_size(sizeof(Bits))]] = int32_t;

// The low bits are those of the nearest integer.
inline uint32_t RoundedBits(float x) { return std::bit_cast<uint32_t>(x + 0x1.8p23F); }

struct WidenedBFloat16 {
  using Element = float;
  using Sum = Packet<float>;
  static constexpr bool kIsNative = false;
  static constexpr int kParts = 2;
  static constexpr std::array kShifts{0U, 16U};

  static uint32_t Encode(float x) { return BFloat16::From(x).bits; }
  static Element From(float x) { return BFloat16::From(x).Widen(); }
  static Bits Part(Bits line, int part) { return part == 0 ? line << 16U : line & 0xffff'0000U; }
  static Sum Add(Sum sum, Bits a, Bits b) { return ei::pmadd(std::bit_cast<Sum>(a), std::bit_cast<Sum>(b), sum); }
};

template <unsigned kBits>
struct WidenedCodes {
  using Element = float;
  using Sum = Packet<float>;
  static constexpr bool kIsNative = false;
  static constexpr int kParts = 32 / kBits;
  static constexpr auto kShifts = []<unsigned... kPart>(std::integer_sequence<unsigned, kPart...>) {
    return std::array{kPart * kBits...};
  }(std::make_integer_sequence<unsigned, kParts>());

  static uint32_t Encode(float x) { return RoundedBits(x) % (1U << kBits); }
  static Element From(float x) { return x; }
  static Bits Part(Bits line, int part) {
    const Integers codes = std::bit_cast<Integers>(line << (32 - kBits - kBits * part)) >> (32 - kBits);
    return std::bit_cast<Bits>(__builtin_convertvector(codes, Sum));
  }
  static Sum Add(Sum sum, Bits a, Bits b) { return WidenedBFloat16::Add(sum, a, b); }
};

// A line holds each int8 plus 128, as VNNI wants one of its factors unsigned.
inline constexpr int kInt8Bias = 128;

// On pairs of 16 bits. The instruction for bytes would be no faster, and saturates.
struct WidenedInt8 {
  using Element = int16_t;
  using Sum = Bits;
  static constexpr bool kIsNative = false;
  static constexpr int kParts = 2;
  static constexpr std::array kShifts{0U, 16U, 8U, 24U};

  static uint32_t Encode(float x) { return (RoundedBits(x) + kInt8Bias) & 0xffU; }
  static Bits Part(Bits line, int part) {
    using Halves [[gnu::vector_size(sizeof(Bits))]] = uint16_t;
    return part == 0 ? line & 0x00ff'00ffU : std::bit_cast<Bits>(std::bit_cast<Halves>(line) >> 8U);
  }

  static Sum Add(Sum sum, Bits a, Bits b) {
#ifdef __AVX2__
    Bits products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+v"(sum), "=v"(products) : "v"(a), "v"(b));
    return sum;
#else
    const auto high = [](Bits pair) { return std::bit_cast<Integers>(pair) >> 16; };
    return sum + std::bit_cast<Bits>(high(a) * high(b) + high(a << 16U) * high(b << 16U));
#endif
  }
};

#ifdef __AVX2__
struct NativeInt8 {
  using Element = int8_t;
  using Sum = Bits;
  static constexpr bool kIsNative = true;
  static constexpr int kParts = 1;
  static constexpr std::array kShifts{0U, 8U, 16U, 24U};

  static uint32_t Encode(float x) { return WidenedInt8::Encode(x); }
  static Bits Part(Bits line, int /*part*/) { return line; }

#ifdef __AVX512F__
  static bool Runs() { return __builtin_cpu_supports("avx512vnni"); }
  static Sum Add(Sum sum, Bits a, Bits b) {
    asm("vpdpbusd %1, %2, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
  }
#else
  static bool Runs() { return __builtin_cpu_supports("avxvnni"); }
  static Sum Add(Sum sum, Bits a, Bits b) {
    asm("%{vex%} vpdpbusd %1, %2, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
  }
#endif
};
#endif

#ifdef __AVX512F__
struct NativeBFloat16 {
  using Element = BFloat16;
  using Sum = Packet<float>;
  static constexpr bool kIsNative = true;
  static constexpr int kParts = 1;
  static constexpr std::array kShifts{0U, 16U};

  static bool Runs() { return __builtin_cpu_supports("avx512bf16"); }
  static uint32_t Encode(float x) { return BFloat16::From(x).bits; }
  static Element From(float x) { return BFloat16::From(x); }
  static Bits Part(Bits line, int /*part*/) { return line; }
  static Sum Add(Sum sum, Bits a, Bits b) {
    asm("vdpbf16ps %1, %2, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
  }
};
#endif

}  // namespace tensord::core::cpu
