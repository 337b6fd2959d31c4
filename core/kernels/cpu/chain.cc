#include <algorithm>
#include <array>
#include <span>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet.h"

namespace tensord::core::cpu {
namespace {

using enum ScalarOp;

// The running values of kCount consecutive Vs of one row, where a V is a packet or a single element.
template <class T, class V, int kCount>
class Run {
 public:
  Run(int64_t row, int64_t column) : row_(row), column_(column) {}

  // x = function(x, operand).
  void Combine(const RowOperand& operand, const auto& function) {
    const auto* elements = reinterpret_cast<const T*>(operand.data + row_ * operand.row_stride);
    if (operand.repeats) {
      const V y = ei::pset1<V>(*elements);
      Unrolled<kCount>([&](int i) { x_[i] = function(x_[i], y); });
    } else {
      Unrolled<kCount>([&](int i) { x_[i] = function(x_[i], ei::ploadu<V>(elements + column_ + i * kStep)); });
    }
  }

  void Follow(const Link& link) {
    const auto either_way = [&](const auto& function) {
      if (!link.swapped) return Combine(link.operand, function);
      Combine(link.operand, [&](V x, V y) { return function(y, x); });
    };
    // clang-format off
    switch (link.op) {
      case kAdd:      return Combine(link.operand, [](V a, V b) { return a + b; });
      case kMultiply: return Combine(link.operand, [](V a, V b) { return a * b; });
      case kSubtract: return either_way([](V a, V b) { return a - b; });
      case kDivide:   return either_way([](V a, V b) { return a / b; });
      case kMaximum:  return either_way([](V a, V b) { return Larger(a, b); });
      case kMinimum:  return either_way([](V a, V b) { return Smaller(a, b); });
      case kNegate:   return Unrolled<kCount>([&](int i) { x_[i] = -x_[i]; });
      default:        return Unrolled<kCount>([&](int i) { x_[i] = x_[i] < V{} ? V{} : x_[i]; });
    }
    // clang-format on
  }

  void Store(T* row) const {
    Unrolled<kCount>([&](int i) { ei::pstoreu(row + column_ + i * kStep, x_[i]); });
  }

 private:
  static constexpr int64_t kStep = kLanesOf<V, T>;

  int64_t row_;
  int64_t column_;
  std::array<V, kCount> x_{};
};

template <class T>
[[gnu::flatten]] void Chain(const RowOperand& first, std::span<const Link> links, void* out, int64_t rows, int64_t width) {
  for (int64_t row = 0; row < rows; ++row) {
    ForEachRun<T, 8>(width, [&]<class V, int kCount>(int64_t column) {
      Run<T, V, kCount> run(row, column);
      run.Combine(first, [](V /*x*/, V y) { return y; });
      for (const Link& link : links) run.Follow(link);
      run.Store(static_cast<T*>(out) + row * width);
    });
  }
}

}  // namespace

ChainKernel FindChain(ScalarOp op, DType dtype) {
  constexpr std::array kLinks{kAdd, kMultiply, kSubtract, kDivide, kMaximum, kMinimum, kNegate, kRelu};
  if (std::ranges::count(kLinks, op) == 0) return nullptr;
  if (dtype == DType::kFloat32) return Chain<float>;
  return dtype == DType::kFloat64 ? Chain<double> : nullptr;
}

}  // namespace tensord::core::cpu
