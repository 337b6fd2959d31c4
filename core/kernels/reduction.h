#pragma once

#include <cstdint>

#include "core/kernels/block_runner.h"
#include "core/kernels/context.h"
#include "core/kernels/scalar_op.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Folds the middle axis of (outer, rows, inner) elements with `op`. There is at least one row.
struct Reduction {
  ScalarOp op;
  int64_t outer;
  int64_t rows;
  int64_t inner;

  // Whether one thread reduces each outer index in one go.
  bool IsShort() const;
};

// Reduces what `program` yields, without storing it. Rows are combined in a shallow tree, so long sums stay accurate,
// and the tree depends on the sizes alone: neither the program nor the number of threads changes a bit of the result.
void RunReduction(const Context& context, const Reduction& reduction, const BlockProgram& program, Sources sources,
                  Tensor& result);

// The same for some outer indices of a short reduction, on this thread.
void ReduceShort(const KernelSet& kernels, const Reduction& reduction, BlockRunner& runner, DType dtype, int64_t begin,
                 int64_t end, std::byte* result);

}  // namespace tensord::core
