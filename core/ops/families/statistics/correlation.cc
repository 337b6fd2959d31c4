#include <string_view>
#include <utility>

#include "core/base/error.h"
#include "core/graph/convolution.h"
#include "core/graph/matmul.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/diagonals.h"
#include "core/ops/families/reals.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

Value CovarianceMatrix(Value x) {
  if (x.rank() > 2) throw InvalidArgument("x must be a vector or a matrix, but has shape {}", x.shape());
  const Value rows = x.rank() == 2 ? x : InsertAxis(Flatten(x), 0);
  const Value centred = rows - Mean(rows, Ints{1}, true);
  return MatMul(centred, MatrixTranspose(centred)) / Max(rows.size(1) - 1, 0).value_or(1);
}

Value CorrelationMatrix(Value x) {
  const Value covariance = CovarianceMatrix(x);
  const Value deviations = Sqrt(Diagonal(covariance, 0, 0, 1));
  const Value ratios = covariance / deviations / InsertAxis(deviations, 1);
  return Where(ratios > 1, 1, Where(ratios < -1, -1, ratios));  // Rounding can overshoot.
}

// As in NumPy, one variable gives a scalar. The rank must not depend on a size that is fed later, so an unknown number
// of variables always gives a matrix.
template <auto kMatrix>
Value BetweenRows(const Arg& x) {
  const auto* symbol = x.argument().get<Symbol>();
  const auto rows = x.As<Value>();
  const Value matrix = OfReal<kMatrix>(rows);
  const Shape& declared = symbol != nullptr ? symbol->type().shape : rows.shape();
  return declared.size() < 2 || declared.front() == 1 ? Reshape(matrix, {}) : matrix;
}

// The shorter one slides, so that the cost is its length for each result.
Value Correlate(Value signal, Value taps, const Arg& mode_name) {
  const std::string_view mode = mode_name.OneOf({"valid", "same", "full"});
  if (signal.rank() != 1 || taps.rank() != 1 || signal.count() == 0 || taps.count() == 0) {
    throw InvalidArgument("x1 and x2 must be vectors that are not empty, but have shapes {} and {}", signal.shape(),
                          taps.shape());
  }
  const bool swapped = signal.count() < taps.count();
  if (swapped) std::swap(signal, taps);
  const Dim overhang = taps.count() - 1;
  Slide slide{.taps = taps.count(), .windows = signal.count() - overhang};
  if (mode != "valid") {
    slide.before = mode == "full" ? overhang : taps.count() / 2;
    slide.windows = mode == "full" ? signal.count() + overhang : Max(signal.count(), taps.count());
  }
  const Value sums =
      Flatten(Convolve(Reshape(signal, {1, signal.count(), 1}), Reshape(taps, {taps.count(), 1, 1}), {slide}));
  return swapped ? Mirrored(sums, 0) : sums;
}

Value PairDistances(Value x, Value y) {
  if (x.rank() < 2 || y.rank() < 2 || Differ(x.size(-1), y.size(-1))) {
    throw InvalidArgument("shapes {} and {} must be (..., m, d) and (..., n, d)", x.shape(), y.shape());
  }
  return Sqrt(Sum(Power(InsertAxis(x, x.rank() - 1) - InsertAxis(y, y.rank() - 2), 2), Ints{-1}, false));
}

Value PeakSignalToNoise(Value x1, Value x2, const Operand& max_val) {
  if (!MayEqual(x1.shape(), x2.shape())) {
    throw InvalidArgument("shapes {} and {} must be equal", x1.shape(), x2.shape());
  }
  const Value noise = Mean(Power(x1 - x2, 2), std::nullopt, false);
  return 20 * Apply(ScalarOp::kLog10, {Cast(x1.graph(), max_val, x1.dtype())}) - 10 * Apply(ScalarOp::kLog10, {noise});
}

}  // namespace

void DefineCorrelationOps(OpTable& table) {
  table.Family("Statistics");
  table.Define("cov(x)", "The sample covariances of the rows. A single row gives a scalar.",
               BetweenRows<CovarianceMatrix>);
  table.Define("corrcoef(x)", "Pearson's correlations of the rows. A single row gives a scalar.",
               BetweenRows<CorrelationMatrix>);
  table.Define("correlate(x1, x2, mode='valid')",
               "The sums of products as one vector slides along another: 'valid', 'same' or 'full'.",
               OfReals<Correlate, Arg>);
  table.Define("cdist(x, y)", "The Euclidean distance from each row of x to each row of y. Leading axes broadcast.",
               OfReals<PairDistances>);
  table.Define("psnr(x1, x2, max_val)", "The peak signal-to-noise ratio, in decibels.",
               OfReals<PeakSignalToNoise, Operand>);
}

}  // namespace tensord::core
