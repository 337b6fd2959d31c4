#include <algorithm>
#include <array>
#include <cassert>
#include <functional>
#include <span>

#include "core/kernels/cpu/affine.h"
#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet.h"

namespace tensord::core::cpu {
namespace {

using enum ScalarOp;

// Each way of following a link, so that one jump picks it. `Row` and `One` say what the operand is.
enum class Form : uint8_t {
  kAddRow,
  kAddOne,
  kMultiplyRow,
  kMultiplyOne,
  kSubtractRow,
  kSubtractOne,
  kAtMostOne,
  kAtLeastOne,
  kRectify,
  kRound,
  kOther,
};

template <class T>
struct Move {
  Form form;
  const T* operand;  // For the current row.
  const Link* link;
};

template <class T>
Form FormOf(const Link& link) {
  const bool repeats = link.operand.repeats;
  if (link.op == kAdd) return repeats ? Form::kAddOne : Form::kAddRow;
  if (link.op == kMultiply) return repeats ? Form::kMultiplyOne : Form::kMultiplyRow;
  if (link.op == kSubtract && !link.swapped) return repeats ? Form::kSubtractOne : Form::kSubtractRow;
  if (link.op == kRelu) return Form::kRectify;
  if (link.op == kRoundToBFloat16) return Form::kRound;
  const bool is_bound = IsPlainBound<T>(link.operand);
  if (is_bound && link.op == kMinimum) return Form::kAtMostOne;
  return is_bound && link.op == kMaximum ? Form::kAtLeastOne : Form::kOther;
}

// The running values of kCount consecutive Vs of one row, where a V is a packet or a single element.
template <class T, class V, int kCount>
class Run {
 public:
  Run(const T* row, bool repeats, int64_t column) : column_(column) {
    With(row, repeats, [](V /*x*/, V y) { return y; });
  }

  void Follow(const Move<T>& move) {
    const T* y = move.operand;
    // clang-format off
    switch (move.form) {
      case Form::kAddRow:      return With(y, false, std::plus<>());
      case Form::kAddOne:      return With(y, true, std::plus<>());
      case Form::kMultiplyRow: return With(y, false, std::multiplies<>());
      case Form::kMultiplyOne: return With(y, true, std::multiplies<>());
      case Form::kSubtractRow: return With(y, false, std::minus<>());
      case Form::kSubtractOne: return With(y, true, std::minus<>());
      case Form::kAtMostOne:   return With(y, true, [](V x, V bound) { return ei::pmin(x, bound); });
      case Form::kAtLeastOne:  return With(y, true, [](V x, V bound) { return ei::pmax(x, bound); });
      case Form::kRectify:     return Unrolled<kCount>([&](int i) { x_[i] = ei::pmax(x_[i], V{}); });
      case Form::kRound:       return Unrolled<kCount>([&](int i) { x_[i] = RoundedToBFloat16(x_[i]); });
      case Form::kOther:       return FollowOther(*move.link, y);
    }
    // clang-format on
    __builtin_unreachable();
  }

  void Store(T* row) const {
    Unrolled<kCount>([&](int i) { ei::pstoreu(row + column_ + i * kStep, x_[i]); });
  }

 private:
  static constexpr int64_t kStep = kLanesOf<V, T>;

  // x = function(x, y).
  void With(const T* y, bool repeats, const auto& function) {
    if (repeats) {
      const V repeated = ei::pset1<V>(*y);
      Unrolled<kCount>([&](int i) { x_[i] = function(x_[i], repeated); });
      return;
    }
    y += column_;
    asm("" : "+r"(y));  // Or GCC keeps a register for each of the offsets.
    Unrolled<kCount>([&](int i) { x_[i] = function(x_[i], ei::ploadu<V>(y + i * kStep)); });
  }

  void FollowOther(const Link& link, const T* y) {
    const auto either_way = [&](const auto& function) {
      if (!link.swapped) return With(y, link.operand.repeats, function);
      With(y, link.operand.repeats, [&](V a, V b) { return function(b, a); });
    };
    // clang-format off
    switch (link.op) {
      case kSubtract: return either_way(std::minus<>());
      case kDivide:   return either_way(std::divides<>());
      case kMaximum:  return either_way([](V a, V b) { return Larger(a, b); });
      case kMinimum:  return either_way([](V a, V b) { return Smaller(a, b); });
      default:        return Unrolled<kCount>([&](int i) { x_[i] = -x_[i]; });
    }
    // clang-format on
  }

  int64_t column_;
  std::array<V, kCount> x_{};
};

template <class T>
[[gnu::flatten]] void Chain(const RowOperand& first, std::span<const Link> links, void* out, int64_t rows,
                            int64_t width) {
  if (std::same_as<T, float> && TryAffine(first, links, static_cast<float*>(out), rows, width)) return;
  const auto row_of = [](const RowOperand& operand, int64_t row) {
    return reinterpret_cast<const T*>(operand.data + row * operand.row_stride);
  };
  assert(links.size() <= kLongestChain);
  std::array<Move<T>, kLongestChain> storage;  // NOLINT(cppcoreguidelines-pro-type-member-init): only `moves` is read.
  const std::span moves = std::span(storage).first(links.size());
  std::ranges::transform(links, moves.begin(),
                         [](const Link& link) { return Move<T>{FormOf<T>(link), nullptr, &link}; });

  const bool first_repeats = first.repeats;
  for (int64_t row = 0; row < rows; ++row) {
    for (Move<T>& move : moves) move.operand = row_of(move.link->operand, row);
    const T* start = row_of(first, row);
    const auto follow = [&]<class V, int kCount>(int64_t column) {
      Run<T, V, kCount> run(start, first_repeats, column);
      for (const Move<T>& move : moves) run.Follow(move);
      run.Store(static_cast<T*>(out) + row * width);
    };
    constexpr int kLongest = 12;  // As many packets as AVX2's registers hold, with room to work.
    int64_t column = 0;
    for (; column + kLongest * kLanes<T> <= width; column += kLongest * kLanes<T>) {
      follow.template operator()<Packet<T>, kLongest>(column);
    }
    ForEachRun<T, 8>(width, follow, column);
  }
}

}  // namespace

ChainKernel FindChain(ScalarOp op, DType dtype) {
  constexpr std::array kLinks{kAdd,     kMultiply, kSubtract, kDivide,         kMaximum,
                              kMinimum, kNegate,   kRelu,     kRoundToBFloat16};
  if (std::ranges::count(kLinks, op) == 0) return nullptr;
  if (dtype == DType::kFloat32) return Chain<float>;
  return dtype == DType::kFloat64 ? Chain<double> : nullptr;
}

}  // namespace tensord::core::cpu
