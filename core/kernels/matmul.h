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

// A stack of left factors whose rows are made of runs that lie here and there in another tensor.
struct LocatedFactor {
  // It has whole runs, or a part of one.
  struct Block {
    int64_t matrix;
    int64_t row;
    int64_t rows;
    int64_t column;
    int64_t columns;
  };

  int64_t rows;
  int64_t run_length;
  int64_t step;  // The elements from one of a run to the next.
  // Fills in `starts` as in LocatedRows. `scratch` has room for the block, for runs that lie nowhere. Any thread may
  // call it.
  FunctionRef<void(const Block& block, const std::byte** starts, std::byte* scratch)> locate;
};

// Here the products lie side by side: the result is (m, batch..., n).
void MultiplyMatrices(const Context& context, const LocatedFactor& a, const Factor& b, Tensor& result,
                      const Epilogue& epilogue = {});

}  // namespace tensord::core
