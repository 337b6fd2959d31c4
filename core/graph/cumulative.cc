#include "core/graph/cumulative.h"

#include <utility>
#include <vector>

#include "core/graph/arithmetic.h"
#include "core/graph/indexing.h"
#include "core/graph/primitive.h"
#include "core/graph/views.h"
#include "core/kernels/cumulative.h"

namespace tensord::core {
namespace {

Value Accumulate(Value terms, Value factors);

Value Reversed(Value x) { return SliceAxis(x, x.rank() - 1, {x.size(-1) - 1, x.size(-1), -1}); }

// Each row moved one place on, behind a zero.
Value Delayed(Value x) {
  const Dim length = Max(x.size(-1) - 1, 0);
  Region region = WholeRegion(x.shape());
  region.back() = {1, length};
  return Embed(SliceAxis(x, x.rank() - 1, {0, length}), x.shape(), region);
}

// The same recurrence, run backwards. It divides by nothing, so a product's gradients are exact at zeros.
Value AccumulateGradient(Value y, Value dy, size_t input) {
  const Value factors = y.node().inputs.size() > 1 ? Delayed(Reversed(y.input(1))) : Value();
  const Value for_terms = Reversed(Accumulate(Reversed(dy), factors));
  return input == 0 ? for_terms : for_terms * Delayed(y);
}

// y[i] = factors[i] * y[i - 1] + terms[i]. Its inputs are the terms and, unless they are all 1, the factors.
constexpr Primitive kAccumulate{
    .name = "accumulate",
    .gradient = AccumulateGradient,
    .kernel =
        [](const KernelCall& call) {
          AccumulateRows(call.context, call.inputs[0], call.inputs.size() > 1 ? &call.inputs[1] : nullptr,
                         call.result());
        },
};

Value Accumulate(Value terms, Value factors) {
  std::vector<Value> inputs{terms};
  if (factors) inputs.push_back(factors);
  return terms.graph().Add(kAccumulate, std::move(inputs), terms.dtype(), terms.shape());
}

}  // namespace

Value CumulativeSum(Value x) {
  // Keras numbers the rows and columns of a causal mask this way, and so they need not be written out.
  if (const Value number = RepeatedNumber(x); number && x.dtype() == DType::kInt32) {
    return BroadcastTo((Iota(x.graph(), x.size(-1), x.dtype()) + 1) * Reshape(number, {}), x.shape());
  }
  return Cast(Accumulate(Widen(x), Value()), x.dtype());
}

Value CumulativeProduct(Value x) {
  const Value factors = Widen(x);
  const Value is_first = Equal(Iota(x.graph(), x.size(-1)), 0);
  return Cast(Accumulate(Where(is_first, factors, 0), factors), x.dtype());
}

}  // namespace tensord::core
