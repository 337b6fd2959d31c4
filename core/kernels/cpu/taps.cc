#include <array>
#include <limits>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet.h"

namespace tensord::core::cpu {
namespace {

using enum ScalarOp;

// For kWindows neighbours, which share each load of weights, and kCount Vs of channels.
template <class T, ScalarOp kOp, int kWindows, class V, int kCount>
void CombineTaps(std::span<const Tap> taps, int64_t step, int64_t first, int64_t channel, T* out, int64_t out_step) {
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
      [&](int i) { ei::pstoreu(out + (first + i / kCount) * out_step + channel + i % kCount * kWidth, results[i]); });
}

template <class T, ScalarOp kOp>
[[gnu::flatten]] void Taps(const TapRun& given, void* out, int64_t out_step) {
  const TapRun run = given;
  constexpr int kResults = 8;
  int64_t first = 0;
  const auto advance_by = [&]<int kWindows>() {
    for (; first + kWindows <= run.windows; first += kWindows) {
      ForEachRun<T, kResults / kWindows>(run.channels, [&]<class V, int kCount>(int64_t channel) {
        CombineTaps<T, kOp, kWindows, V, kCount>(run.taps, run.step, first, channel, static_cast<T*>(out), out_step);
      });
    }
  };
  advance_by.template operator()<4>();
  advance_by.template operator()<3>();
  advance_by.template operator()<1>();
}

template <class T>
[[gnu::flatten]] void Unpool(const TapRun& given, const void* x, const void* largest, const void* amounts, void* sums) {
  const TapRun run = given;
  for (int64_t window = 0; window < run.windows; ++window) {
    ForEachRun<T, 1>(run.channels, [&]<class V, int kCount>(int64_t channel) {
      const V peak = ei::ploadu<V>(static_cast<const T*>(largest) + window * run.channels + channel);
      V left = ei::ploadu<V>(static_cast<const T*>(amounts) + window * run.channels + channel);
      for (const Tap& tap : run.taps) {
        const T* pixel = reinterpret_cast<const T*>(tap.pixel) + window * run.step + channel;
        T* sum = static_cast<T*>(sums) + (pixel - static_cast<const T*>(x));
        const V element = ei::ploadu<V>(pixel);
        const auto wins = (element == peak) | (element != element);  // NOLINT(misc-redundant-expression): NaN.
        ei::pstoreu(sum, ei::ploadu<V>(sum) + (wins ? left : V{}));
        left = wins ? V{} : left;
      }
    });
  }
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

UnpoolKernel FindUnpool(DType dtype) { return dtype == DType::kFloat32 ? Unpool<float> : Unpool<double>; }

}  // namespace tensord::core::cpu
