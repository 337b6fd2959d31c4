#include <array>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet.h"

// Each transform is one of a line, applied to the rows of a square and then to its columns.
namespace tensord::core::cpu {
namespace {

struct OfKernel {
  static constexpr int kFrom = 3;
  static constexpr int kTo = 4;
  template <class V>
  static std::array<V, kTo> Line(const std::array<V, kFrom>& g) {
    const V ends = g[0] + g[2];
    return {g[0], (ends + g[1]) / 2, (ends - g[1]) / 2, g[2]};
  }
};

struct OfInput {
  static constexpr int kFrom = 4;
  static constexpr int kTo = 4;
  template <class V>
  static std::array<V, kTo> Line(const std::array<V, kFrom>& d) {
    return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
  }
};

struct OfOutput {
  static constexpr int kFrom = 4;
  static constexpr int kTo = 2;
  template <class V>
  static std::array<V, kTo> Line(const std::array<V, kFrom>& m) {
    return {m[0] + m[1] + m[2], m[1] - m[2] - m[3]};
  }
};

template <class Of>
[[gnu::flatten]] void Transform(const float* const* from, float* const* to, int64_t length) {
  ForEachRun<float, 1>(length, [&]<class V, int kCount>(int64_t at) {
    std::array<std::array<V, Of::kTo>, Of::kFrom> rows;
    std::array<V, Of::kFrom> line;
    Unrolled<Of::kFrom>([&](int i) {
      Unrolled<Of::kFrom>([&](int j) { line[j] = ei::ploadu<V>(from[i * Of::kFrom + j] + at); });
      rows[i] = Of::Line(line);
    });
    Unrolled<Of::kTo>([&](int j) {
      Unrolled<Of::kFrom>([&](int i) { line[i] = rows[i][j]; });
      const std::array<V, Of::kTo> column = Of::Line(line);
      Unrolled<Of::kTo>([&](int i) { ei::pstoreu(to[i * Of::kTo + j] + at, column[i]); });
    });
  });
}

}  // namespace

const WinogradTransforms kWinograd{Transform<OfKernel>, Transform<OfInput>, Transform<OfOutput>};

}  // namespace tensord::core::cpu
