#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/kernels/context.h"
#include "core/kernels/narrow/kernels.h"
#include "core/kernels/right_factor.h"

namespace tensord::core {

// A right factor of any dtype, rounded and packed for a narrow product. It is cut into panels of columns, and each of
// those into blocks of depth. The copy of a long-lived factor lasts as long as that does.
class PackedFactor {
 public:
  // `factor` is one matrix.
  PackedFactor(const Context& context, const Factor& factor, Narrowing narrowing);

  int64_t depth() const { return source_.rows; }
  int64_t columns() const { return source_.columns; }
  int64_t panel_width() const { return panel_width_; }

  // Both for a `row` that starts a block, and a `column` that starts a strip.
  const BlockHead* Head(int64_t row, int64_t column) const;
  const std::byte* Strips(int64_t row, int64_t column) const;

 private:
  int64_t BlockOffset(int64_t row, int64_t column) const;
  int64_t PanelBytes(int64_t rows, int64_t width) const;
  std::shared_ptr<const Buffer> Pack(const Context& context, const Tensor& storage) const;

  const NarrowKernels& kernels_;
  Matrices source_;
  int64_t panel_width_;
  std::shared_ptr<const Buffer> packed_;
};

}  // namespace tensord::core
