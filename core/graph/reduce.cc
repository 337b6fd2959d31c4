#include "core/graph/reduce.h"

#include <algorithm>
#include <array>
#include <span>

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/primitive.h"
#include "core/graph/scalar_functions.h"
#include "core/graph/views.h"
#include "core/kernels/context.h"
#include "core/kernels/reduction.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

// The product of the other elements. Dividing the whole product would fail at zeros, so they are counted apart.
Value ProductOfOthers(Value x, const Ints& axes) {
  const Value is_zero = Equal(x, 0);
  const Value nonzero = Where(is_zero, 1, x);
  const Value zeros = Where(is_zero, x, 0);
  const Value own_count = Cast(is_zero, DType::kInt32);
  const Value other_zeros = Reduce(kAdd, own_count, axes) - own_count;
  // With one other zero the result is 0 as well, but written as a multiple of that element it has the right gradient.
  const Value factor =
      Where(Equal(other_zeros, 0), 1, Where(Equal(other_zeros, 1), Reduce(kAdd, zeros, axes) - zeros, 0));
  return Reduce(kMultiply, nonzero, axes) / nonzero * factor;
}

Value ReduceGradient(Value y, Value dy, size_t /*input*/) {
  const Value x = y.input(0);
  const auto op = static_cast<ScalarOp>(y.attributes()[0]);
  const Ints axes = AxisRange(y.attributes()[1], y.attributes()[2]);
  if (op == kAdd) return BroadcastTo(dy, x.shape());
  if (op == kMultiply) return dy * ProductOfOthers(x, axes);
  const Value winners = Cast(Equal(x, y), x.dtype());
  return winners * (dy / Reduce(kAdd, winners, axes));
}

constexpr Primitive kReduce{
    .name = "reduce",
    .kind = Primitive::Kind::kReduction,
    .label =
        [](const Node& node) {
          return fmt::format("reduce({})", FunctionOf(static_cast<ScalarOp>(node.attributes[0])).name);
        },
    .gradient = ReduceGradient,
    .kernel =
        [](const KernelCall& call) {
          const Tensor& x = call.inputs[0];
          RunReduction(call.context, ReductionOf(call.attributes, x.sizes()),
                       BlockProgram::Identity(x.dtype(), x.count()), std::array{x.data()}, call.result());
        },
};

constexpr Primitive kSoftmax{
    .name = "softmax",
    .kind = Primitive::Kind::kRowwise,
    .gradient = [](Value y, Value dy, size_t) { return y * (dy - Reduce(kAdd, dy * y, {y.rank() - 1})); },
    .rows = &KernelSet::softmax,
    .kernel =
        [](const KernelCall& call) {
          const Tensor& x = call.inputs[0];
          const int64_t columns = x.sizes().back();
          const int64_t row_bytes = columns * SizeOf(x.dtype());
          call.context.ParallelFor(x.count() / columns, columns, [&](int64_t begin, int64_t end) {
            call.context.kernels.softmax(x.dtype(), x.data() + begin * row_bytes,
                                         call.result().mutable_data() + begin * row_bytes, end - begin, columns);
          });
        },
};

// It gives its first input, which is the variance of its second about its third, the mean. A variance does not change
// with its mean, so the gradient has no sum to make for that.
constexpr Primitive kVariance{
    .name = "variance",
    .kind = Primitive::Kind::kView,
    .gradient =
        [](Value y, Value dy, size_t input) {
          const Value x = y.input(1);
          if (input != 1 || x.count() == 0) return Value();
          // This way round it is not the difference that was squared, which would then have to be stored.
          return (y.input(2) - x) * (dy * (-2.0 / static_cast<double>((x.count() / y.count()).value())));
        },
    .view = [](const Node&, const Layout& value) { return std::optional(value); },
};

// A row has to fit one task, which cannot be cancelled halfway.
constexpr int64_t kLongestSoftmaxRow = int64_t{1} << 18;

// Folds the adjacent axes from `first` up to `last`.
Value ReduceRun(ScalarOp op, Value x, int64_t first, int64_t last) {
  const Dim rows = ElementCount(SubShape(x.shape(), first, last));
  if (rows == 1) return x;
  Shape shape = Splice(x.shape(), first, last, Shape(last - first, 1));
  if (rows == 0) {
    if (op == kAdd || op == kMultiply) return Full(x.graph(), std::move(shape), op == kAdd ? 0 : 1, x.dtype());
    throw InvalidArgument("shape {} has no elements along the reduced axes, so none is the largest or smallest",
                          x.shape());
  }
  return x.graph().Add(kReduce, {x}, x.dtype(), std::move(shape), {static_cast<int64_t>(op), first, last});
}

}  // namespace

Reduction ReductionOf(const Ints& attributes, const Ints& input_sizes) {
  const std::span sizes(input_sizes);
  const int64_t first = attributes[1];
  const int64_t last = attributes[2];
  return {static_cast<ScalarOp>(attributes[0]), ElementCount(sizes.first(first)),
          ElementCount(sizes.subspan(first, last - first)), ElementCount(sizes.subspan(last))};
}

Value Reduce(ScalarOp op, Value x, Ints axes) {
  if (axes.empty()) return x;
  std::ranges::sort(axes);
  const bool adjacent = axes.back() - axes.front() + 1 == std::ssize(axes);
  if (!adjacent && (op == kMaximum || op == kMinimum) && IsFloat(x.dtype())) {
    // In one step, so that tied elements share the gradient equally.
    Ints order = OtherAxes(axes, x.rank());
    const int64_t kept = std::ssize(order);
    order.insert(order.end(), axes.begin(), axes.end());
    Shape shape = x.shape();
    for (const int64_t axis : axes) shape[axis] = 1;
    return Reshape(Reduce(op, Transpose(x, order), AxisRange(kept, x.rank())), std::move(shape));
  }

  Value result = x.dtype() == DType::kBool && (op == kMaximum || op == kMinimum) ? x : Widen(x);
  for (auto last = axes.end(); last != axes.begin();) {
    auto first = last - 1;
    while (first != axes.begin() && first[-1] + 1 == *first) --first;
    result = ReduceRun(op, result, *first, last[-1] + 1);
    last = first;
  }
  return Cast(result, x.dtype());
}

Value Variance(Value x, Value mean, const Ints& axes) {
  Dim count = 1;
  for (const int64_t axis : axes) count = count * x.size(axis);
  // The mean of the squares less the square of the mean would cancel badly.
  const Value deviation = x - mean;
  const Value variance = StopGradient(Reduce(kAdd, deviation * deviation, axes) / count.value_or(1));
  return x.graph().Add(kVariance, {variance, x, mean}, x.dtype(), variance.shape());
}

bool IsSoftmax(Value x) { return &x.node().primitive == &kSoftmax && !x.node().value; }

Value Softmax(Value x, const Ints& axes) {
  if (x.count() == 0) return x;
  const Value wide = Widen(x);
  if (axes == Ints{x.rank() - 1} && x.size(-1) <= kLongestSoftmaxRow) {
    return Cast(x.graph().Add(kSoftmax, {wide}, wide.dtype(), x.shape()), x.dtype());
  }
  const Value exponentials = Exp(wide - StopGradient(Reduce(kMaximum, wide, axes)));
  return Cast(exponentials / Reduce(kAdd, exponentials, axes), x.dtype());
}

}  // namespace tensord::core
