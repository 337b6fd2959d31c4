#include "core/kernels/orthogonal_factors.h"

#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <Eigen/Householder>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/kernels/bidiagonal.h"
#include "core/kernels/matrix_worker.h"

namespace tensord::core {
namespace {

using Eigen::VectorXd;

constexpr Index kPanel = 32;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Eigen::Map<VectorXd> MutableVectorOf(Tensor& stack, int64_t index) {
  return {&stack.mutable_elements<double>()[index * ColumnsOf(stack)], ColumnsOf(stack)};
}

// A power of two near the largest element. Dividing by it is exact, and keeps sums of squares in range.
double MagnitudeOf(const ConstView& a) {
  return std::ldexp(1.0, std::ilogb(std::max(a.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min())));
}

// A product of Householder reflections, as LAPACK keeps one. Reflection j is 1 - scales[j] * outer(v, v), where v is
// column j of `vectors` below the diagonal, with a one on it and zeros above.
struct Reflections {
  // Multiplies `c` on the left by the panel of reflections from `first` on, or by its transpose. `c` has the rows from
  // `first` on. Together they are 1 - v @ t @ transpose(v) for a small triangular t, which makes this three products.
  void ApplyPanel(const MatrixWorker& worker, Index first, bool transposed, const View& c) const {
    if (c.cols() == 0) return;
    const Index size = std::min(kPanel, scales.size() - first);
    Matrix v = vectors.block(first, first, c.rows(), size);
    for (Index j = 0; j < size; ++j) {
      v.row(j).tail(size - j).setZero();
      v(j, j) = 1;
    }
    Matrix t = Matrix::Zero(size, size);
    Matrix negated_gram = t;
    worker.SubtractProduct(v.transpose(), v, negated_gram);
    for (Index j = 0; j < size; ++j) {
      t(j, j) = scales[first + j];
      for (Index i = 0; i < j; ++i) t(i, j) = t(j, j) * t.row(i).head(j).dot(negated_gram.row(j).head(j));
    }
    if (transposed) t.transposeInPlace();
    Matrix negated_overlaps = Matrix::Zero(size, c.cols());
    Matrix weights = negated_overlaps;
    worker.SubtractProduct(v.transpose(), c, negated_overlaps);
    worker.SubtractProduct(t, negated_overlaps, weights);
    worker.SubtractProduct(v, weights, c);
  }

  // c = product @ c.
  void Apply(const MatrixWorker& worker, View c) const {
    for (Index first = (DivideRoundingUp(scales.size(), kPanel) - 1) * kPanel; first >= 0; first -= kPanel) {
      ApplyPanel(worker, first, /*transposed=*/false, c.bottomRows(c.rows() - first));
    }
  }

  Matrix vectors;
  VectorXd scales;
};

// The numbers that ApplyPanel and FactorInPanels allocate for a matrix, and for one with up to `columns`.
Index PanelScratch(const Tensor& a, Index columns) {
  return 2 * std::min({kPanel, RowsOf(a), ColumnsOf(a)}) * (RowsOf(a) + std::max(ColumnsOf(a), columns) + kPanel);
}

// Finds the reflection that takes `x` to a multiple of its first unit vector, and applies it to the rows of `others`.
// Leaves that multiple in x[0] and the rest of its vector behind it, and returns its scale.
double ReflectRows(Eigen::Ref<Eigen::RowVectorXd> x, View others) {
  double scale = 0;
  double length = 0;
  x.makeHouseholderInPlace(scale, length);
  x[0] = 1;
  for (Index i = 0; i < others.rows(); ++i) others.row(i) -= scale * others.row(i).dot(x) * x;
  x[0] = length;
  return scale;
}

// The q of a = q @ r. Its vectors have r on and above their diagonal.
Reflections FactorInPanels(const MatrixWorker& worker, Matrix a) {
  const Index m = a.rows();
  const Index n = a.cols();
  Reflections q{std::move(a), VectorXd(std::min(m, n))};
  for (Index first = 0; first < q.scales.size(); first += kPanel) {
    const Index size = std::min(kPanel, q.scales.size() - first);
    Matrix columns = q.vectors.block(first, first, m - first, size).transpose();
    for (Index j = 0; j < size; ++j) {
      worker.Checkpoint();
      const Index length = m - first - j;
      q.scales[first + j] = ReflectRows(columns.row(j).tail(length), columns.bottomRightCorner(size - j - 1, length));
    }
    q.vectors.block(first, first, m - first, size) = columns.transpose();
    q.ApplyPanel(worker, first, /*transposed=*/true, q.vectors.bottomRightCorner(m - first, n - first - size));
  }
  return q;
}

// A square matrix as left @ middle @ transpose(right), where `right` leaves the first row alone.
struct Bidiagonalization {
  Bidiagonalization(const MatrixWorker& worker, Matrix a) {
    const Index n = a.rows();
    left.scales.resize(n);
    right.scales.resize(n - 1);
    for (Index j = 0; j < n; ++j) {
      worker.Checkpoint();
      const Index rest = n - j - 1;
      Eigen::RowVectorXd column = a.col(j).tail(n - j).transpose();
      left.scales[j] = ReflectRows(column, a.topRows(0));
      a.col(j).tail(n - j) = column.transpose();
      middle.diagonal.push_back(column[0]);
      if (rest == 0) break;

      Eigen::RowVectorXd overlaps = a.row(j).tail(rest);
      for (Index i = 1; i <= rest; ++i) overlaps += column[i] * a.row(j + i).tail(rest);
      overlaps *= left.scales[j];
      a.row(j).tail(rest) -= overlaps;
      for (Index i = 1; i <= rest; ++i) a.row(j + i).tail(rest) -= column[i] * overlaps;

      right.scales[j] = ReflectRows(a.row(j).tail(rest), a.bottomRightCorner(rest, rest));
      middle.above.push_back(a(j, j + 1));
    }
    right.vectors = a.topRightCorner(n - 1, n - 1).transpose();
    left.vectors = std::move(a);
  }

  Reflections left;
  Bidiagonal middle;
  Reflections right;
};

// The product of some rotations, transposed. They are put off and applied in bulk, to strips that stay in the cache.
class RotatedRows {
 public:
  static constexpr Index kSweepsAtOnce = 32;

  RotatedRows(const MatrixWorker& worker, Index n) : worker_(worker), rows_(Matrix::Identity(n, n)) {}

  void Add(const Rotation& rotation) {
    waiting_.push_back(rotation);
    if (std::ssize(waiting_) == kSweepsAtOnce * rows_.rows()) Flush();
  }

  // Writes the rows as the first columns of `to`, in the order of `values` and, if `signs`, with their signs.
  void WriteColumns(const std::vector<SingularValue>& values, bool signs, View to) {
    Flush();
    for (Index j = 0; const SingularValue& value : values) {
      to.col(j++).head(rows_.cols()) = (signs && value.is_negated ? -1.0 : 1.0) * rows_.row(value.row).transpose();
    }
  }

 private:
  void Flush() {
    constexpr Index kStrip = 64;
    worker_.ForEachStrip(rows_.cols(), kStrip, [&](Index first, Index width) {
      worker_.kernels().rotate_rows(waiting_, &rows_(0, first), rows_.outerStride(), width);
    });
    waiting_.clear();
  }

  const MatrixWorker& worker_;
  Matrix rows_;
  std::vector<Rotation> waiting_;
};

// Eigen's own SVD of large matrices cannot be cancelled, and in 3.4.0 may read out of bounds on one of low rank.
// `u` and `v` are empty if only the values are wanted.
void Decompose(const MatrixWorker& worker, const ConstView& a, View u, Eigen::Map<VectorXd> s, View v) {
  if (!a.allFinite()) {
    for (View factor : {u, v}) factor.setConstant(kNan);
    s.setConstant(kNan);
    return;
  }
  const Index n = a.cols();
  const double magnitude = MagnitudeOf(a);
  Matrix square = a / magnitude;
  Reflections q;
  if (a.rows() > n) {
    q = FactorInPanels(worker, std::move(square));
    square = q.vectors.topRows(n).triangularView<Eigen::Upper>();
  }
  Bidiagonalization parts(worker, std::move(square));

  constexpr int64_t kRotationsPerCheckpoint = 1 << 14;
  int64_t rotations = 0;
  const bool wants_vectors = v.size() > 0;
  RotatedRows left(worker, v.rows());
  RotatedRows right(worker, v.rows());
  const std::vector<SingularValue> values =
      Diagonalize(std::move(parts.middle), [&](BidiagonalSide side, const Rotation& rotation) {
        if (++rotations % kRotationsPerCheckpoint == 0) worker.Checkpoint();
        if (wants_vectors) (side == BidiagonalSide::kLeft ? left : right).Add(rotation);
      });
  for (Index j = 0; j < n; ++j) s[j] = values[j].value * magnitude;
  if (!wants_vectors) return;

  u.setIdentity();
  left.WriteColumns(values, /*signs=*/false, u);
  parts.left.Apply(worker, u.topLeftCorner(n, n));
  q.Apply(worker, u);
  right.WriteColumns(values, /*signs=*/true, v);
  parts.right.Apply(worker, v.bottomRows(n - 1));
}

constexpr Index kPassesPerColumn = 16;  // Of the iterations, which are far slower than elimination.

}  // namespace

void FactorQr(const Context& context, const Tensor& a, Tensor& q, Tensor& r) {
  const Effort effort{4 * std::min(RowsOf(a), ColumnsOf(q)), RowsOf(a) * ColumnsOf(a) + PanelScratch(a, ColumnsOf(q))};
  ForEachMatrix(context, a, effort, [&](const MatrixWorker& worker, int64_t i) {
    View own_q = MutableMatrixOf(q, i);
    View own_r = MutableMatrixOf(r, i);
    if (!MatrixOf(a, i).allFinite()) {
      for (View factor : {own_q, own_r}) factor.setConstant(kNan);
      return;
    }
    const double magnitude = MagnitudeOf(MatrixOf(a, i));
    const Reflections reflections = FactorInPanels(worker, MatrixOf(a, i) / magnitude);
    own_r = reflections.vectors.topRows(own_r.rows()).triangularView<Eigen::Upper>();
    own_r *= magnitude;
    own_q.setIdentity();
    reflections.Apply(worker, own_q);
  });
}

void FactorSvd(const Context& context, const Tensor& a, Tensor& u, Tensor& s, Tensor& v) {
  const Index n = ColumnsOf(a);
  const Index waiting = 4 * RotatedRows::kSweepsAtOnce * n * Index{sizeof(Rotation) / sizeof(double)};
  const Effort effort{kPassesPerColumn * ColumnsOf(u),
                      (RowsOf(a) + 4 * n) * n + waiting + PanelScratch(a, ColumnsOf(u))};
  ForEachMatrix(context, a, effort, [&](const MatrixWorker& worker, int64_t i) {
    Decompose(worker, MatrixOf(a, i), MutableMatrixOf(u, i), MutableVectorOf(s, i), MutableMatrixOf(v, i));
  });
}

void FindSingularValues(const Context& context, const Tensor& a, Tensor& s) {
  const Index n = ColumnsOf(a);
  const Effort effort{kPassesPerColumn * n, (RowsOf(a) + 2 * n) * n + PanelScratch(a, n)};
  ForEachMatrix(context, a, effort, [&](const MatrixWorker& worker, int64_t i) {
    Matrix none;
    Decompose(worker, MatrixOf(a, i), none, MutableVectorOf(s, i), none);
  });
}

void FindEigenpairs(const Context& context, const Tensor& a, Tensor& values, Tensor& vectors) {
  const Index n = RowsOf(a);
  ForEachMatrix(context, a, {kPassesPerColumn * n, 3 * n * n}, [&](const MatrixWorker&, int64_t i) {
    MutableVectorOf(values, i).setConstant(kNan);
    MutableMatrixOf(vectors, i).setConstant(kNan);
    if (!MatrixOf(a, i).allFinite()) return;
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(MatrixOf(a, i).transpose());
    if (solver.info() != Eigen::Success) return;
    MutableVectorOf(values, i) = solver.eigenvalues();
    MutableMatrixOf(vectors, i) = solver.eigenvectors();
  });
}

void FindRealEigenpairs(const Context& context, const Tensor& a, Tensor& values, Tensor& vectors) {
  constexpr double kNoise = 1e-7;  // Rounding can split a repeated value into a pair that is barely complex.
  const Index n = RowsOf(a);
  ForEachMatrix(context, a, {4 * kPassesPerColumn * n, 8 * n * n}, [&](const MatrixWorker&, int64_t i) {
    MutableVectorOf(values, i).setConstant(kNan);
    MutableMatrixOf(vectors, i).setConstant(kNan);
    if (!MatrixOf(a, i).allFinite()) return;
    const double magnitude = MagnitudeOf(MatrixOf(a, i));
    const Eigen::EigenSolver<Eigen::MatrixXd> solver(Eigen::MatrixXd(MatrixOf(a, i) / magnitude));
    if (solver.info() != Eigen::Success) return;
    if (solver.eigenvalues().imag().maxCoeff() > kNoise) {
      throw InvalidArgument("the matrix has complex eigenvalues, and there are no complex dtypes to hold them");
    }
    MutableVectorOf(values, i) = solver.eigenvalues().real() * magnitude;
    MutableMatrixOf(vectors, i) = solver.pseudoEigenvectors().colwise().normalized();
  });
}

}  // namespace tensord::core
