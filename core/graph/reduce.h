#pragma once

#include "core/graph/graph.h"
#include "core/kernels/scalar_op.h"

namespace tensord::core {

struct Reduction;

// Folds `axes` with kAdd, kMultiply, kMaximum or kMinimum. They stay, with size 1, and so does the dtype.
Value Reduce(ScalarOp op, Value x, Ints axes);

// For floats of a compute type, given their mean over `axes`, whose shape it has.
Value Variance(Value x, Value mean, const Ints& axes);

// exp(x) / sum(exp(x)) over `axes` of a float tensor, without overflow.
Value Softmax(Value x, const Ints& axes);
// Whether it has yet to be computed by the kernel for that, along the last axis.
bool IsSoftmax(Value x);

// What a node of the kind kReduction does.
Reduction ReductionOf(const Ints& attributes, const Ints& input_sizes);

}  // namespace tensord::core
