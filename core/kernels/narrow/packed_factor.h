#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/kernels/context.h"
#include "core/kernels/narrow/coding.h"
#include "core/kernels/narrow/kernels.h"

namespace tensord::core {

// A right factor of any dtype, rounded and packed for a narrow product. It is cut into panels of columns, and each of
// those into blocks of depth. The copy of a long-lived factor lasts as long as that does.
class PackedFactor {
 public:
  PackedFactor(const Context& context, const NarrowFactor& factor, Narrowing narrowing);

  int64_t depth() const { return depth_; }
  int64_t columns() const { return columns_; }
  int64_t panel_width() const { return panel_width_; }

  // Both for a `row` that starts a block, and a `column` that starts a strip.
  const BlockHead* Head(int64_t row, int64_t column) const;
  const std::byte* Strips(int64_t row, int64_t column) const;

 private:
  int64_t BlockOffset(int64_t row, int64_t column) const;
  int64_t PanelBytes(int64_t rows, int64_t width) const;
  std::shared_ptr<const Buffer> Pack(const Context& context, const NarrowFactor& factor) const;

  const NarrowKernels& kernels_;
  int64_t depth_;
  int64_t columns_;
  int64_t panel_width_;
  std::shared_ptr<const Buffer> packed_;
};

}  // namespace tensord::core
