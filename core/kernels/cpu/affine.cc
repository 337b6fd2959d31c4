#include "core/kernels/cpu/affine.h"

#include <array>
#include <limits>

#include "core/kernels/cpu/packet.h"

namespace tensord::core::cpu {
namespace {

using enum ScalarOp;

// clip(x * scale + addends..., lowest, highest).
struct Affine {
  const RowOperand* scale = nullptr;
  std::array<const RowOperand*, 2> addends{};
  size_t addend_count = 0;
  float lowest = -std::numeric_limits<float>::infinity();
  float highest = std::numeric_limits<float>::infinity();
};

const float* RowOf(const RowOperand& operand, int64_t row) {
  return reinterpret_cast<const float*>(operand.data + row * operand.row_stride);
}

template <bool kScaled, int kAddends>
[[gnu::flatten]] void Apply(const RowOperand& first, const Affine& affine, float* out, int64_t rows, int64_t width) {
  const float lowest = affine.lowest;
  const float highest = affine.highest;
  for (int64_t row = 0; row < rows; ++row, out += width) {
    const float* x = RowOf(first, row);
    const float* scale = kScaled ? RowOf(*affine.scale, row) : nullptr;
    std::array<const float*, kAddends> addends{};
    Unrolled<kAddends>([&](int i) { addends[i] = RowOf(*affine.addends[i], row); });
    ForEachRun<float, 4>(width, [&]<class V, int kCount>(int64_t column) {
      Unrolled<kCount>([&](int j) {
        const int64_t at = column + j * kLanesOf<V, float>;
        V y = ei::ploadu<V>(x + at);
        if constexpr (kScaled) y *= ei::ploadu<V>(scale + at);
        Unrolled<kAddends>([&](int i) { y += ei::ploadu<V>(addends[i] + at); });
        ei::pstoreu(out + at, ei::pmin(ei::pmax(y, ei::pset1<V>(lowest)), ei::pset1<V>(highest)));
      });
    });
  }
}

}  // namespace

bool TryAffine(const RowOperand& first, std::span<const Link> links, float* out, int64_t rows, int64_t width) {
  Affine affine;
  auto next = links.begin();
  const auto is_row = [&](ScalarOp op) { return next != links.end() && next->op == op && !next->operand.repeats; };
  if (is_row(kMultiply)) affine.scale = &next++->operand;
  while (affine.addend_count < affine.addends.size() && is_row(kAdd)) {
    affine.addends[affine.addend_count++] = &next++->operand;
  }
  if (next != links.end() && next->op == kRelu) {
    affine.lowest = 0;
    ++next;
  }
  if (next != links.end() && next->op == kMinimum && IsPlainBound<float>(next->operand)) {
    affine.highest = *RowOf(next++->operand, 0);
  }
  if (next != links.end() || first.repeats) return false;

  static constexpr std::array kLoops{Apply<false, 0>, Apply<false, 1>, Apply<false, 2>,
                                     Apply<true, 0>,  Apply<true, 1>,  Apply<true, 2>};
  kLoops[(affine.scale != nullptr ? 3 : 0) + affine.addend_count](first, affine, out, rows, width);
  return true;
}

}  // namespace tensord::core::cpu
