#include "core/graph/orthogonal_factors.h"

#include <array>
#include <vector>

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/indexing.h"
#include "core/graph/linear_algebra.h"
#include "core/graph/matmul.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/views.h"
#include "core/kernels/orthogonal_factors.h"

namespace tensord::core {
namespace {

// transpose(a) @ b, and a @ transpose(b).
Value ColumnProducts(Value a, Value b) { return MatMul(MatrixTranspose(a), b); }
Value RowProducts(Value a, Value b) { return MatMul(a, MatrixTranspose(b)); }

Value AsRows(Value vectors) { return InsertAxis(vectors, vectors.rank() - 1); }
Value InverseUnlessZero(Value x) { return Where(Equal(x, 0), 0, 1 / Where(Equal(x, 0), 1, x)); }

// 1 / (values[j] - values[i]). The vectors of equal values may turn among themselves, and are taken not to.
Value InverseGaps(Value values) { return InverseUnlessZero(AsRows(values) - InsertAxis(values, values.rank())); }

// A result of a factorisation, and its gradient.
struct Factor {
  Factor(const Node& node, std::span<const Value> dys, size_t result)
      : value(node.graph.Project(node, result)), gradient(dys[result] ? dys[result] : FullLike(value, 0)) {}

  // Drops the orthonormal columns after the first `count`, which must turn as those do so as to stay orthogonal.
  void KeepColumns(Dim count) {
    if (!(value.size(-1) > count)) return;
    const auto [kept, others] = SplitAxis(value, value.rank() - 1, count);
    const auto [of_kept, of_others] = SplitAxis(gradient, value.rank() - 1, count);
    value = kept;
    gradient = of_kept - MatMul(others, ColumnProducts(of_others, kept));
  }

  Value value;
  Value gradient;
};

// The columns of a wide matrix beyond its leading square are just q @ r.
std::vector<Value> QrGradients(const Node& node, std::span<const Value> dys, FunctionRef<bool(Value)> /*wanted*/) {
  const Value a = node.inputs[0];
  const int64_t last = a.rank() - 1;
  const Dim side = Min(a.size(-2), a.size(-1));
  Factor q(node, dys, 0);
  q.KeepColumns(side);
  const Factor whole_r(node, dys, 1);
  const Value r = SliceAxis(SliceAxis(whole_r.value, last - 1, {0, side}), last, {0, side});
  const auto [dr, d_beyond] = SplitAxis(SliceAxis(whole_r.gradient, last - 1, {0, side}), last, side);
  const Value dq = q.gradient + RowProducts(SplitAxis(a, last, side).second, d_beyond);

  const Value m = RowProducts(r, dr) - ColumnProducts(dq, q.value);
  const Value sum = dq + MatMul(q.value, Where(HeightAboveDiagonal(m) <= 0, m, MatrixTranspose(m)));
  const Value leading = MatrixTranspose(SolveTriangular(r, Triangle::kUpper, MatrixTranspose(sum)));
  return {Reshape(Concatenate(std::array{leading, MatMul(q.value, d_beyond)}, last), a.shape())};
}

constexpr Primitive kQr{
    .name = "qr",
    .gradients = QrGradients,
    .kernel = [](const KernelCall& call) { FactorQr(call.context, call.inputs[0], call.results[0], call.results[1]); },
};

std::vector<Value> SvdGradients(const Node& node, std::span<const Value> dys, FunctionRef<bool(Value)> /*wanted*/) {
  Factor u(node, dys, 0);
  const Factor s(node, dys, 1);
  const Factor v(node, dys, 2);
  u.KeepColumns(s.value.size(-1));
  const Value gaps = InverseGaps(s.value * s.value);
  const auto turn = [&](const Factor& factor) {
    const Value overlaps = ColumnProducts(factor.value, factor.gradient);
    return gaps * (overlaps - MatrixTranspose(overlaps));
  };
  Value left = u.value * AsRows(s.gradient);
  if (dys[0]) left = left + MatMul(u.value, turn(u) * AsRows(s.value));
  if (dys[2]) left = left + MatMul(u.value * AsRows(s.value), turn(v));
  if (dys[0] && !(u.value.size(-2) == u.value.size(-1))) {
    const Value outside = u.gradient - MatMul(u.value, ColumnProducts(u.value, u.gradient));
    left = left + outside * AsRows(InverseUnlessZero(s.value));
  }
  return {Reshape(RowProducts(left, v.value), node.inputs[0].shape())};
}

// This and the next take matrices with no more columns than rows.
constexpr Primitive kSvd{
    .name = "svd",
    .gradients = SvdGradients,
    .kernel =
        [](const KernelCall& call) {
          FactorSvd(call.context, call.inputs[0], call.results[0], call.results[1], call.results[2]);
        },
};

constexpr Primitive kSingularValues{
    .name = "singular_values",
    .gradient =
        [](Value s, Value ds, size_t) {
          const SvdFactors factors = Svd(s.input(0), /*complete=*/false);
          return RowProducts(factors.u * AsRows(Where(s > 0, ds, 0)), factors.v);
        },
    .kernel = [](const KernelCall& call) { FindSingularValues(call.context, call.inputs[0], call.result()); },
};

// Passes on its first input, the pseudo-inverse of its second, with Golub and Pereyra's gradient. That of the SVD would
// be wrong where singular values are equal. The products are ordered for a tall matrix.
constexpr Primitive kPseudoInverse{
    .name = "pseudo_inverse",
    .kind = Primitive::Kind::kView,
    .gradient =
        [](Value p, Value dp, size_t input) {
          if (input == 0) return Value();
          const Value a = p.input(1);
          const Value x = ColumnProducts(dp, RowProducts(p, p));
          const Value y = ColumnProducts(p, RowProducts(p, dp));
          return x - MatMul(a, MatMul(p, x)) + y - MatMul(y, MatMul(p, a)) - ColumnProducts(p, RowProducts(dp, p));
        },
    .view = [](const Node&, const Layout& p) { return std::optional(p); },
};

constexpr Primitive kEigenpairs{
    .name = "eigenpairs",
    .gradients =
        [](const Node& node, std::span<const Value> dys, FunctionRef<bool(Value)>) {
          const Factor w(node, dys, 0);
          const Factor v(node, dys, 1);
          Value left = v.value * AsRows(w.gradient);
          if (dys[1]) left = left + MatMul(v.value, InverseGaps(w.value) * ColumnProducts(v.value, v.gradient));
          return std::vector{RowProducts(left, v.value)};
        },
    .kernel =
        [](const KernelCall& call) { FindEigenpairs(call.context, call.inputs[0], call.results[0], call.results[1]); },
};

std::vector<Value> RealEigenpairsGradients(const Node& node, std::span<const Value> dys,
                                           FunctionRef<bool(Value)> /*wanted*/) {
  const Factor w(node, dys, 0);
  const Factor v(node, dys, 1);
  Value inner = IdentityLike(v.value) * AsRows(w.gradient);
  if (dys[1]) {
    // A vector keeps its length, so the part of its gradient that lies along it does not count.
    const Value across = v.gradient - v.value * Reduce(ScalarOp::kAdd, v.value * v.gradient, {v.value.rank() - 2});
    inner = inner + InverseGaps(w.value) * ColumnProducts(v.value, across);
  }
  return {Solve(MatrixTranspose(v.value), RowProducts(inner, v.value))};
}

constexpr Primitive kRealEigenpairs{
    .name = "real_eigenpairs",
    .gradients = RealEigenpairsGradients,
    .kernel =
        [](const KernelCall& call) {
          FindRealEigenpairs(call.context, call.inputs[0], call.results[0], call.results[1]);
        },
};

Value ZerosOf(Value a, const Shape& each) { return Full(a.graph(), StackShape(a, each), 0, a.dtype()); }

Eigenpairs EigenpairsBy(const Primitive& primitive, Value a) {
  const Value values = ZerosOf(a, {a.size(-1)});
  if (a.count() == 0) return {values, a};
  const Node& node = a.graph().Add(primitive, {a}, {{a.dtype(), values.shape()}, {a.dtype(), a.shape()}});
  return {a.graph().Project(node, 0), a.graph().Project(node, 1)};
}

}  // namespace

QrFactors Qr(Value a, bool complete) {
  const Dim inner = complete ? a.size(-2) : Min(a.size(-2), a.size(-1));
  const Value q = ZerosOf(a, {a.size(-2), inner});
  const Value r = ZerosOf(a, {inner, a.size(-1)});
  if (a.count() == 0) return {IdentityLike(q), r};
  const Node& node = a.graph().Add(kQr, {a}, {{a.dtype(), q.shape()}, {a.dtype(), r.shape()}});
  return {a.graph().Project(node, 0), a.graph().Project(node, 1)};
}

SvdFactors Svd(Value a, bool complete) {
  if (a.size(-2) < a.size(-1)) {
    const auto [v, s, u] = Svd(MatrixTranspose(a), complete);
    return {u, s, v};
  }
  const Dim count = Min(a.size(-2), a.size(-1));
  const Value u = ZerosOf(a, {a.size(-2), complete ? a.size(-2) : count});
  const Value s = ZerosOf(a, {count});
  const Value v = ZerosOf(a, {a.size(-1), complete ? a.size(-1) : count});
  if (a.count() == 0) return {IdentityLike(u), s, v};
  Graph& graph = a.graph();
  const Node& node = graph.Add(kSvd, {a}, {{a.dtype(), u.shape()}, {a.dtype(), s.shape()}, {a.dtype(), v.shape()}});
  return {graph.Project(node, 0), graph.Project(node, 1), graph.Project(node, 2)};
}

Value SingularValues(Value a) {
  if (a.size(-2) < a.size(-1)) a = MatrixTranspose(a);
  return a.graph().Add(kSingularValues, {a}, a.dtype(), StackShape(a, {Min(a.size(-2), a.size(-1))}));
}

Value PseudoInverse(Value a, Value cutoff) {
  if (a.size(-2) < a.size(-1)) return MatrixTranspose(PseudoInverse(MatrixTranspose(a), cutoff));
  const auto [u, s, v] = Svd(a, /*complete=*/false);
  const Value largest = SliceAxis(s, s.rank() - 1, {0, Min(s.size(-1), 1)});
  const Value p = RowProducts(v * AsRows(Where(s > cutoff * largest, InverseUnlessZero(s), 0)), u);
  return a.graph().Add(kPseudoInverse, {p, a}, a.dtype(), StackShape(a, {a.size(-1), a.size(-2)}));
}

Eigenpairs SymmetricEigenpairs(Value a) {
  if (a.size(-1) > kLargestEigenproblem) {
    throw InvalidArgument(
        "matrices of {} rows are above the limit of {}, since this work cannot be cancelled; svd has no limit, and "
        "gives the same for positive semidefinite ones",
        a.size(-1), kLargestEigenproblem);
  }
  return EigenpairsBy(kEigenpairs, 0.5 * a + 0.5 * MatrixTranspose(a));
}

Eigenpairs RealEigenpairs(Value a) {
  if (a.size(-1) > kLargestGeneralEigenproblem) {
    throw InvalidArgument(
        "matrices of {} rows are above the limit of {}, since this work cannot be cancelled; eigh takes larger ones, "
        "if they are symmetric",
        a.size(-1), kLargestGeneralEigenproblem);
  }
  return EigenpairsBy(kRealEigenpairs, a);
}

}  // namespace tensord::core
