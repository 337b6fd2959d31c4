#pragma once

#include "core/graph/graph.h"
#include "core/graph/primitive.h"
#include "core/kernels/scalar_op.h"

namespace tensord::core {

struct Reduction;

// Folds `axes` with kAdd, kMultiply, kMaximum or kMinimum. They stay, with size 1, and so does the dtype.
Value Reduce(ScalarOp op, Value x, Ints axes);

// exp(x) / sum(exp(x)) over `axes` of a float tensor, without overflow.
Value Softmax(Value x, const Ints& axes);

// For the planner, which fuses a reduction with what it reduces, and both of these with other work on the same rows.
extern const Primitive kReduce;
extern const Primitive kSoftmax;
Reduction ReductionOf(const Ints& attributes, const Ints& input_sizes);

}  // namespace tensord::core
