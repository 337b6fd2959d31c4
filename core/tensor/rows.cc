#include "core/tensor/rows.h"

#include <algorithm>

#include "core/tensor/strings.h"

namespace tensord::core {

Tensor TakeRows(const Tensor& values, int64_t count, FunctionRef<int64_t(int64_t)> row_at, const Resources& resources) {
  Ints sizes = values.sizes();
  const int64_t width = values.count() / sizes.front();
  sizes.front() = count;
  if (IsString(values.dtype())) {
    StringPacker packer(resources.memory, resources.cancellation);
    for (int64_t i = 0; i < count * width; ++i) packer.Add(values.text(row_at(i / width) * width + i % width));
    return packer.Finish(sizes);
  }
  Tensor rows = Tensor::WhenItFits(resources.memory, values.dtype(), sizes);
  const int64_t row_bytes = width * SizeOf(values.dtype());
  for (int64_t i = 0; i < count; ++i) {
    std::copy_n(values.data() + row_at(i) * row_bytes, row_bytes, rows.mutable_data() + i * row_bytes);
  }
  return rows;
}

}  // namespace tensord::core
