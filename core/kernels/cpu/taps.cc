#include <array>
#include <limits>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet.h"

namespace tensord::core::cpu {
namespace {

using enum ScalarOp;

// For kWindows neighbours, which share each load of weights, and kCount Vs of channels.
template <class T, ScalarOp kOp, int kWindows, class V, int kCount>
void CombineTaps(std::span<const Tap> taps, int64_t step, int64_t channels, int64_t first, int64_t channel, T* out) {
  constexpr int64_t kWidth = kLanesOf<V, T>;
  std::array<V, kWindows * kCount> results;
  Unrolled<kWindows * kCount>(
      [&](int i) { results[i] = ei::pset1<V>(kOp == kMaximum ? -std::numeric_limits<T>::infinity() : 0); });
  for (const Tap& tap : taps) {
    const T* pixel = reinterpret_cast<const T*>(tap.pixel) + first * step + channel;
    Unrolled<kCount>([&](int j) {
      V weights{};
      if constexpr (kOp == kMultiply) {
        weights = ei::ploadu<V>(reinterpret_cast<const T*>(tap.weights) + channel + j * kWidth);
      }
      Unrolled<kWindows>([&](int i) {
        const V x = ei::ploadu<V>(pixel + i * step + j * kWidth);
        V& result = results[i * kCount + j];
        if constexpr (kOp == kMultiply) result = ei::pmadd(x, weights, result);
        if constexpr (kOp == kAdd) result += x;
        if constexpr (kOp == kMaximum) result = Larger(result, x);
      });
    });
  }
  Unrolled<kWindows * kCount>(
      [&](int i) { ei::pstoreu(out + (first + i / kCount) * channels + channel + i % kCount * kWidth, results[i]); });
}

template <class T, ScalarOp kOp>
[[gnu::flatten]] void Taps(std::span<const Tap> taps, int64_t step, int64_t windows, int64_t channels, void* out) {
  constexpr int kResults = 8;
  int64_t first = 0;
  const auto advance_by = [&]<int kWindows>() {
    for (; first + kWindows <= windows; first += kWindows) {
      ForEachRun<T, kResults / kWindows>(channels, [&]<class V, int kCount>(int64_t channel) {
        CombineTaps<T, kOp, kWindows, V, kCount>(taps, step, channels, first, channel, static_cast<T*>(out));
      });
    }
  };
  advance_by.template operator()<4>();
  advance_by.template operator()<1>();
}

template <class T>
TapKernel ForType(ScalarOp op) {
  if (op == kMultiply) return Taps<T, kMultiply>;
  return op == kAdd ? Taps<T, kAdd> : Taps<T, kMaximum>;
}

}  // namespace

TapKernel FindTaps(ScalarOp op, DType dtype) {
  return dtype == DType::kFloat32 ? ForType<float>(op) : ForType<double>(op);
}

}  // namespace tensord::core::cpu
