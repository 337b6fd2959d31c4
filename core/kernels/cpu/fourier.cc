// Each lane of a vector transforms a row of its own, so no number has to change lanes on the way.

#include <algorithm>
#include <array>
#include <utility>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet.h"
#include "core/kernels/cpu/transpose.h"

namespace tensord::core::cpu {
namespace {

constexpr int kLargestRadix = 13;

// One element of each of some signals.
template <class T>
struct Complex {
  Packet<T> real;
  Packet<T> imaginary;

  Complex operator+(const Complex& other) const { return {real + other.real, imaginary + other.imaginary}; }
  Complex operator-(const Complex& other) const { return {real - other.real, imaginary - other.imaginary}; }
  Complex TimesMinusI() const { return {imaginary, -real}; }
  Complex Turned(const FourierRows& rows, int64_t angle) const {
    if (angle == 0) return *this;
    const Packet<T> cosine = Splat(static_cast<T>(rows.cosines[angle]));
    const Packet<T> sine = Splat(static_cast<T>(rows.sines[angle]));
    return {ei::pmadd(real, cosine, -imaginary * sine), ei::pmadd(real, sine, imaginary * cosine)};
  }
};

template <class T>
using Points = std::array<Complex<T>, kLargestRadix>;

// The transform of `radix` points, which is kRadix unless that is 0.
template <int kRadix, class T>
Complex<T> Butterfly(const FourierRows& rows, int64_t radix, const Points<T>& x, int64_t bin) {
  if constexpr (kRadix == 2) {
    return bin == 0 ? x[0] + x[1] : x[0] - x[1];
  } else if constexpr (kRadix == 4) {
    const Complex<T> even = bin % 2 == 0 ? x[0] + x[2] : x[0] - x[2];
    const Complex<T> odd = bin % 2 == 0 ? x[1] + x[3] : (x[1] - x[3]).TimesMinusI();
    return bin < 2 ? even + odd : even - odd;
  } else {
    const int64_t step = rows.length / radix * bin;
    Complex<T> sum = x[0];
    for (int64_t j = 1, angle = step; j < radix; ++j, angle += step - (angle + step >= rows.length ? rows.length : 0)) {
      sum = sum + x[j].Turned(rows, angle);
    }
    return sum;
  }
}

// One pass of Stockham's method, which leaves the bins in order. The earlier radices multiply to `done`.
template <int kRadix, class T>
[[gnu::flatten]] void Pass(const FourierRows& rows, int64_t any_radix, int64_t done, const Complex<T>* __restrict from,
                           Complex<T>* __restrict to) {
  const int64_t radix = kRadix != 0 ? kRadix : any_radix;
  const int64_t gap = rows.length / radix;
  for (int64_t first = 0; first < gap; first += done) {
    for (int64_t i = 0; i < done; ++i) {
      Points<T> x;  // NOLINT(cppcoreguidelines-pro-type-member-init): only those set are read.
#pragma GCC unroll 4
      for (int64_t j = 0; j < radix; ++j) x[j] = from[first + i + j * gap];
#pragma GCC unroll 4
      for (int64_t bin = 0; bin < radix; ++bin) {
        to[first * radix + bin * done + i] = Butterfly<kRadix>(rows, radix, x, bin).Turned(rows, first * bin);
      }
    }
  }
}

template <class T>
void TransformAll(const FourierRows& rows) {
  constexpr int64_t kRows = kLanes<T>;
  const int64_t length = rows.length;
  for (int64_t row = 0; row < rows.count; row += kRows) {
    const int64_t count = std::min(kRows, rows.count - row);
    auto* signal = reinterpret_cast<Complex<T>*>(rows.scratch);
    Complex<T>* spare = signal + length;
    const auto read = [&](const std::byte* from, int64_t part) {
      Transpose(reinterpret_cast<const T*>(from) + row * length, length, count, length,
                reinterpret_cast<T*>(signal) + part * kRows, 2 * kRows);
    };
    const auto write = [&](int64_t part, std::byte* to) {
      Transpose(reinterpret_cast<const T*>(signal) + part * kRows, 2 * kRows, length, count,
                reinterpret_cast<T*>(to) + row * length, length);
    };
    if (count < kRows || rows.imaginary == nullptr) std::fill_n(signal, length, Complex<T>{});
    read(rows.real, 0);
    if (rows.imaginary != nullptr) read(rows.imaginary, 1);

    int64_t done = 1;
    for (const int64_t radix : rows.radices) {
      (radix == 4 ? Pass<4, T> : (radix == 2 ? Pass<2, T> : Pass<0, T>))(rows, radix, done, signal, spare);
      std::swap(signal, spare);
      done *= radix;
    }
    write(0, rows.real_out);
    write(1, rows.imaginary_out);
  }
}

}  // namespace

void TransformFourierRows(const FourierRows& rows) {
  (rows.dtype == DType::kFloat32 ? TransformAll<float> : TransformAll<double>)(rows);
}

}  // namespace tensord::core::cpu
