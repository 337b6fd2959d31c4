#include "core/kernels/cpu/transpose.h"

#include "core/kernels/cpu/loops.h"

namespace tensord::core::cpu {

void TransposeElements(int64_t element_size, const void* from, int64_t from_stride, int64_t rows, int64_t length,
                       void* to, int64_t to_stride) {
  if (element_size == sizeof(float)) {
    Transpose(static_cast<const float*>(from), from_stride, rows, length, static_cast<float*>(to), to_stride);
  } else {
    Transpose(static_cast<const double*>(from), from_stride, rows, length, static_cast<double*>(to), to_stride);
  }
}

}  // namespace tensord::core::cpu
