#pragma once

#include "core/kernels/attention/operands.h"
#include "core/kernels/context.h"
#include "core/tensor/tensor.h"

// softmax(logits) @ values, a tile at a time, so that the logits are never stored. Keys that a whole block of queries
// cannot see are skipped.
namespace tensord::core {

// Both results have a row for each query. Those of `states` are SoftmaxStates.
void Attend(const Context& context, const AttentionOperands& operands, Tensor& output, Tensor& states);

struct AttentionGradients {
  Tensor& queries;
  Tensor& keys;
  Tensor& values;
};

// `means` has the inner product of each row of `upstream` with that of the output.
void DifferentiateAttention(const Context& context, const AttentionOperands& operands, const StridedRows& upstream,
                            const Tensor& states, const Tensor& means, const AttentionGradients& gradients);

}  // namespace tensord::core
