#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "core/kernels/cpu/packet_math.h"
#include "core/tensor/half.h"

// The ways to multiply packed lines of the right factor by the left one. A step takes kLines lines, in kParts parts,
// and for each part of each line 32 bits of a row of Elements. kShifts says where a line has the numbers that those
// Elements meet.
//
// The instructions are given to the assembler. So an extension needs no build of its own, and the compiler can neither
// use it elsewhere nor move the sums between registers.
namespace tensord::core::cpu {

using Integers [[gnu::vector_size(sizeof(Bits))]] = int32_t;

// The low bits are those of the nearest integer.
inline uint32_t RoundedBits(float x) { return std::bit_cast<uint32_t>(x + 0x1.8p23F); }

template <int kLineCount = 1, int kPartCount = 1>
struct Steps {
  static constexpr bool kIsNative = false;
  static constexpr int kLines = kLineCount;
  static constexpr int kParts = kPartCount;
  using Factor = std::array<Bits, kLines>;

  static Bits Part(Bits line, int /*part*/) { return line; }
};

// The right factor becomes floats in the registers.
template <int kPartCount>
struct OnFloats : Steps<1, kPartCount> {
  using Element = float;
  using Sum = Packet<float>;

  static Sum Add(Sum sum, Steps<>::Factor a, Steps<>::Factor b) {
#ifdef __AVX2__
    asm("vfmadd231ps %1, %2, %0" : "+v"(sum) : "v"(a[0]), "v"(b[0]));
    return sum;
#else
    return ei::pmadd(std::bit_cast<Sum>(a), std::bit_cast<Sum>(b), sum);
#endif
  }
};

struct WidenedBFloat16 : OnFloats<2> {
  static constexpr std::array kShifts{0U, 16U};

  static uint32_t Encode(float x) { return BFloat16::From(x).bits; }
  static Element From(float x) { return BFloat16::From(x).Widen(); }
  static Bits Part(Bits line, int part) { return part == 0 ? line << 16U : line & 0xffff'0000U; }
};

template <unsigned kBits>
struct WidenedCodes : OnFloats<32 / kBits> {
  static constexpr auto kShifts = []<unsigned... kPart>(std::integer_sequence<unsigned, kPart...>) {
    return std::array{kPart * kBits...};
  }(std::make_integer_sequence<unsigned, 32 / kBits>());

  static uint32_t Encode(float x) { return RoundedBits(x) % (1U << kBits); }
  static float From(float x) { return x; }
  static Bits Part(Bits line, int part) {
    const Integers codes = std::bit_cast<Integers>(line << (32 - kBits - kBits * part)) >> (32 - kBits);
    return std::bit_cast<Bits>(__builtin_convertvector(codes, Packet<float>));
  }
};

// A line holds each int8 plus 128, as the instructions for bytes want one of their factors unsigned.
inline constexpr int kInt8Bias = 128;

template <int kLineCount = 1, int kPartCount = 1>
struct OnInt8 : Steps<kLineCount, kPartCount> {
  using Element = int8_t;
  using Sum = Bits;
  static constexpr std::array kShifts{0U, 8U, 16U, 24U};

  static uint32_t Encode(float x) { return (RoundedBits(x) + kInt8Bias) & 0xffU; }
};

// On pairs of 16 bits, which is exact for any values.
struct WidenedInt8 : OnInt8<1, 2> {
  using Element = int16_t;
  static constexpr std::array kShifts{0U, 16U, 8U, 24U};

  static Bits Part(Bits line, int part) {
    using Halves [[gnu::vector_size(sizeof(Bits))]] = uint16_t;
    return part == 0 ? line & 0x00ff'00ffU : std::bit_cast<Bits>(std::bit_cast<Halves>(line) >> 8U);
  }

  static Sum Add(Sum sum, Factor a, Factor b) {
#ifdef __AVX2__
    Bits products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+v"(sum), "=v"(products) : "v"(a[0]), "v"(b[0]));
    return sum;
#else
    const auto high = [](Bits pair) { return std::bit_cast<Integers>(pair) >> 16; };
    return sum + std::bit_cast<Bits>(high(a[0]) * high(b[0]) + high(a[0] << 16U) * high(b[0] << 16U));
#endif
  }
};

#ifdef __AVX2__
// Adds four products in 16 bits, which is 1.6 times as fast. So of eight adjacent codes of the left factor, those at 0,
// 1, 4 and 5 must not pass 128 in either direction together, and neither must the others. Scaling for that costs up to
// a bit and a half, where all are of one size.
struct BoundedInt8 : OnInt8<2> {
  static Sum Add(Sum sum, Factor a, Factor b) {
    Bits first;
    Bits second;
    asm("vpmaddubsw %2, %4, %0\n\tvpmaddubsw %3, %5, %1\n\tvpaddw %1, %0, %0"
        : "=&v"(first), "=v"(second)
        : "v"(a[0]), "v"(a[1]), "v"(b[0]), "v"(b[1]));
#ifdef __AVX512F__
    const __m512i widened = _mm512_madd_epi16(std::bit_cast<__m512i>(first), _mm512_set1_epi16(1));
#else
    const __m256i widened = _mm256_madd_epi16(std::bit_cast<__m256i>(first), _mm256_set1_epi16(1));
#endif
    asm("vpaddd %1, %0, %0" : "+v"(sum) : "v"(widened));
    return sum;
  }
};

struct NativeInt8 : OnInt8<> {
  static constexpr bool kIsNative = true;

#ifdef __AVX512F__
  static bool Runs() { return __builtin_cpu_supports("avx512vnni"); }
  static Sum Add(Sum sum, Factor a, Factor b) {
    asm("vpdpbusd %1, %2, %0" : "+v"(sum) : "v"(a[0]), "v"(b[0]));
    return sum;
  }
#else
  static bool Runs() { return __builtin_cpu_supports("avxvnni"); }
  static Sum Add(Sum sum, Factor a, Factor b) {
    asm("%{vex%} vpdpbusd %1, %2, %0" : "+x"(sum) : "x"(a[0]), "x"(b[0]));
    return sum;
  }
#endif
};
#endif

#ifdef __AVX512F__
struct NativeBFloat16 : Steps<> {
  using Element = BFloat16;
  using Sum = Packet<float>;
  static constexpr bool kIsNative = true;
  static constexpr std::array kShifts{0U, 16U};

  static bool Runs() { return __builtin_cpu_supports("avx512bf16"); }
  static uint32_t Encode(float x) { return BFloat16::From(x).bits; }
  static Element From(float x) { return BFloat16::From(x); }
  static Sum Add(Sum sum, Factor a, Factor b) {
    asm("vdpbf16ps %1, %2, %0" : "+v"(sum) : "v"(a[0]), "v"(b[0]));
    return sum;
  }
};
#endif

}  // namespace tensord::core::cpu
