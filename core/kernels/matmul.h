#pragma once

#include <cstddef>
#include <cstdint>

#include "core/kernels/block_runner.h"
#include "core/kernels/context.h"
#include "core/kernels/layout.h"
#include "core/kernels/right_factor.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Whether the last two axes are row-major or column-major, gaps allowed.
bool IsMatrixLayout(const Layout& layout);

// Multiplies (batch..., m, k) by (batch..., k, n) into the bytes of `result`. No size is zero.
void MultiplyMatrices(const Context& context, const Factor& a, const Factor& b, Tensor& result,
                      const Epilogue& epilogue = {});

// A stack of left factors that is too large to store, and so is made a block at a time.
struct MadeFactor {
  struct Block {
    int64_t matrix;
    int64_t row;
    int64_t rows;
    int64_t column;
    int64_t columns;
  };

  int64_t rows;
  // Writes the block's rows one after another. Any thread may call it.
  FunctionRef<void(const Block& block, std::byte* to)> make;
};

// Here the products lie side by side: the result is (m, batch..., n).
void MultiplyMatrices(const Context& context, const MadeFactor& a, const Factor& b, Tensor& result,
                      const Epilogue& epilogue = {});

}  // namespace tensord::core
