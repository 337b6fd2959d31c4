#include "core/kernels/widening.h"

namespace tensord::core {

FloatMatrix Widened(const KernelSet& kernels, DType dtype, const std::byte* data, MatrixStrides strides, int64_t rows,
                    int64_t columns, float* scratch) {
  if (dtype == DType::kFloat32) return {reinterpret_cast<const float*>(data), strides};
  if (strides.column != 1) {
    // NOLINTNEXTLINE(readability-suspicious-call-argument): it is the transpose.
    return Widened(kernels, dtype, data, {strides.column, 1}, columns, rows, scratch).Transposed();
  }
  const MapKernel cast = kernels.cast(dtype, DType::kFloat32);
  for (int64_t row = 0; row < rows; ++row) {
    const void* elements = data + row * strides.row * SizeOf(dtype);
    cast(&elements, scratch + row * columns, columns);
  }
  return {scratch, {columns, 1}};
}

}  // namespace tensord::core
