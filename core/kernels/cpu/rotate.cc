#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet.h"

namespace tensord::core::cpu {

[[gnu::flatten]] void RotateRows(std::span<const Rotation> rotations, double* rows, int64_t stride, int64_t width) {
  for (const Rotation rotation : rotations) {
    ForEachRun<double, 4>(width, [&]<class V, int kCount>(int64_t column) {
      const V cosine = ei::pset1<V>(rotation.cosine);
      const V sine = ei::pset1<V>(rotation.sine);
      Unrolled<kCount>([&](int i) {
        double* first = rows + rotation.p * stride + column + i * kLanesOf<V, double>;
        double* second = rows + rotation.q * stride + column + i * kLanesOf<V, double>;
        const V p = ei::ploadu<V>(first);
        const V q = ei::ploadu<V>(second);
        ei::pstoreu(first, ei::pmadd(cosine, p, sine * q));
        ei::pstoreu(second, ei::pmadd(cosine, q, -sine * p));
      });
    });
  }
}

}  // namespace tensord::core::cpu
