#include "core/kernels/linear_algebra.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/Jacobi>
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/kernels/indexing.h"

// The factorisations go block by block. Eigen does the blocks on the diagonal; the products that update the rest are
// nearly all of the work, and go to the KernelSet in tiles, so that they are vectorised, threaded and can be cancelled.
namespace tensord::core {
namespace {

using Eigen::Index;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using View = Eigen::Ref<Matrix>;
using ConstView = Eigen::Ref<const Matrix>;

constexpr Index kBlock = 64;
constexpr Index kTileSide = 256;

Index RowsOf(const Tensor& stack) { return stack.sizes().end()[-2]; }
Index ColumnsOf(const Tensor& stack) { return stack.sizes().back(); }

Eigen::Map<const Matrix> MatrixOf(const Tensor& stack, int64_t index) {
  return {&stack.elements<double>()[index * RowsOf(stack) * ColumnsOf(stack)], RowsOf(stack), ColumnsOf(stack)};
}

Eigen::Map<Matrix> MutableMatrixOf(Tensor& stack, int64_t index) {
  return {&stack.mutable_elements<double>()[index * RowsOf(stack) * ColumnsOf(stack)], RowsOf(stack), ColumnsOf(stack)};
}

void Copy(const Context& context, const Tensor& from, Tensor& to) {
  WriteThrough(context, from, Layout::RowMajor(from.sizes()), to);
}

// Works on one matrix at a time, with all threads unless it is itself inside a parallel loop.
class Solver {
 public:
  Solver(const Context& context, bool threaded) : context_(context), threaded_(threaded) {}

  // Overwrites symmetric `a` with its upper Cholesky factor.
  void Cholesky(View a) const {
    const Index n = a.rows();
    for (Index k = 0; k < n; k += kBlock) {
      const Index size = std::min(kBlock, n - k);
      SubtractProduct(a.block(0, k, k, size).transpose(), a.topRightCorner(k, n - k), a.block(k, k, size, n - k));
      const Eigen::LLT<Matrix> corner(a.block(k, k, size, size));
      if (corner.info() != Eigen::Success || corner.matrixLLT().hasNaN()) {
        throw InvalidArgument("the matrix is not positive definite; adding a little to its diagonal may make it so");
      }
      a.block(k, 0, size, k).setZero();
      a.block(k, k, size, size) = corner.matrixU();
      Substitute<Eigen::Lower>(corner.matrixLLT(), a.block(k, k + size, size, n - k - size));
    }
  }

  // Overwrites `a` with its factors L, of which the unit diagonal is left out, and U. Partial pivoting swaps the rows
  // of `b` along with those of `a`. Returns the sign of that permutation.
  double Lu(View a, View b) const {
    const Index n = a.rows();
    double sign = 1;
    for (Index k = 0; k < n; k += kBlock) {
      const Index end = std::min(k + kBlock, n);
      for (Index j = k; j < end; ++j) {
        if (threaded_) context_.turn.Checkpoint();
        Index offset = 0;
        if (a.col(j).tail(n - j).cwiseAbs().maxCoeff(&offset) == 0) continue;
        if (offset != 0) {
          a.row(j).swap(a.row(j + offset));
          b.row(j).swap(b.row(j + offset));
          sign = -sign;
        }
        for (Index i = j + 1; i < n; ++i) {
          a(i, j) /= a(j, j);
          a.row(i).segment(j + 1, end - j - 1) -= a(i, j) * a.row(j).segment(j + 1, end - j - 1);
        }
      }
      const View right = a.block(k, end, end - k, n - end);
      Substitute<Eigen::UnitLower>(a.block(k, k, end - k, end - k), right);
      SubtractProduct(a.block(end, k, n - end, end - k), right, a.bottomRightCorner(n - end, n - end));
    }
    return sign;
  }

  // Overwrites `b` with the x for which that triangle of `a`, times x, is `b`.
  template <Eigen::UpLoType kTriangle>
  void Substitute(const ConstView& a, View b) const {
    constexpr bool kUpwards = kTriangle == Eigen::Upper;
    const Index n = a.rows();
    for (Index done = 0; done < n; done += kBlock) {
      const Index size = std::min(kBlock, n - done);
      const Index rest = n - done - size;
      const Index k = kUpwards ? rest : done;
      ForEach(DivideRoundingUp(b.cols(), kTileSide), [&](int64_t tile) {
        View strip = b.block(k, tile * kTileSide, size, std::min(kTileSide, b.cols() - tile * kTileSide));
        a.block(k, k, size, size).triangularView<kTriangle>().solveInPlace(strip);
      });
      const Index first = kUpwards ? 0 : k + size;
      SubtractProduct(a.block(first, k, rest, size), b.middleRows(k, size), b.middleRows(first, rest));
    }
  }

  // One-sided Jacobi rotations, which converge within a few sweeps.
  void Orthogonalize(View a) const {
    constexpr int kMostSweeps = 40;
    const double tolerance = std::sqrt(static_cast<double>(a.cols())) * std::numeric_limits<double>::epsilon();
    bool rotated = true;
    for (int sweep = 0; sweep < kMostSweeps && std::exchange(rotated, false); ++sweep) {
      for (Index p = 0; p < a.rows(); ++p) {
        for (Index q = 0; q < p; ++q) {
          if (threaded_) context_.turn.Checkpoint();
          const double pp = a.row(p).squaredNorm();
          const double pq = a.row(p).dot(a.row(q));
          const double qq = a.row(q).squaredNorm();
          if (Eigen::JacobiRotation<double> rotation;
              std::abs(pq) > tolerance * std::sqrt(pp) * std::sqrt(qq) && rotation.makeJacobi(pp, pq, qq)) {
            a.applyOnTheLeft(p, q, rotation.adjoint());
            rotated = true;
          }
        }
      }
    }
  }

 private:
  void ForEach(int64_t count, FunctionRef<void(int64_t)> task) const {
    if (threaded_) {
      context_.turn.ForEach(count, task);
    } else {
      for (int64_t i = 0; i < count; ++i) task(i);
    }
  }

  // c -= a @ b.
  void SubtractProduct(const auto& a, const ConstView& b, View c) const {
    const Index across = DivideRoundingUp(c.cols(), kTileSide);
    ForEach(DivideRoundingUp(c.rows(), kTileSide) * across, [&](int64_t tile) {
      const Index row = tile / across * kTileSide;
      const Index column = tile % across * kTileSide;
      for (Index k = 0; k < a.cols(); k += kTileSide) {
        context_.cancellation.Check();
        const Matrix left = -a.block(row, k, std::min(kTileSide, a.rows() - row), std::min(kTileSide, a.cols() - k));
        const GemmShape shape{left.rows(),
                              std::min(kTileSide, c.cols() - column),
                              left.cols(),
                              {left.cols(), 1},
                              {b.outerStride(), 1},
                              c.outerStride(),
                              true};
        context_.kernels.gemm(DType::kFloat64, shape, left.data(), b.row(k).data() + column, &c(row, column));
      }
    });
  }

  const Context& context_;
  bool threaded_;
};

// Threads share out the matrices of `stack` if they are small, and otherwise each matrix. The work on one takes about
// rows * rows * `columns` steps.
void ForEachMatrix(const Context& context, const Tensor& stack, Index columns,
                   FunctionRef<void(const Solver&, int64_t)> work) {
  constexpr int64_t kLargestUnshared = 1 << 20;
  constexpr int64_t kFixedCost = 256;
  const int64_t rows = RowsOf(stack);
  const int64_t count = stack.count() / (rows * ColumnsOf(stack));
  if (columns > kLargestUnshared / rows / rows) {
    for (int64_t i = 0; i < count; ++i) work(Solver(context, /*threaded=*/true), i);
    return;
  }
  context.ParallelFor(count, kFixedCost + rows * rows * columns, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) work(Solver(context, /*threaded=*/false), i);
  });
}

}  // namespace

void FactorCholesky(const Context& context, const Tensor& a, Tensor& u) {
  Copy(context, a, u);
  ForEachMatrix(context, a, ColumnsOf(a),
                [&](const Solver& solver, int64_t i) { solver.Cholesky(MutableMatrixOf(u, i)); });
}

void FindDeterminants(const Context& context, const Tensor& a, Tensor& result) {
  Tensor factors(context.memory, a.dtype(), a.sizes());
  Copy(context, a, factors);
  ForEachMatrix(context, a, ColumnsOf(a), [&](const Solver& solver, int64_t i) {
    View lu = MutableMatrixOf(factors, i);
    const double sign = solver.Lu(lu, lu.leftCols(0));
    result.mutable_elements<double>()[i] = sign * lu.diagonal().prod();
  });
}

void SolveSystems(const Context& context, const Tensor& a, const Tensor& b, Tensor& x) {
  Tensor factors(context.memory, a.dtype(), a.sizes());
  Copy(context, a, factors);
  Copy(context, b, x);
  ForEachMatrix(context, a, ColumnsOf(a) + ColumnsOf(b), [&](const Solver& solver, int64_t i) {
    solver.Lu(MutableMatrixOf(factors, i), MutableMatrixOf(x, i));
    solver.Substitute<Eigen::UnitLower>(MatrixOf(factors, i), MutableMatrixOf(x, i));
    solver.Substitute<Eigen::Upper>(MatrixOf(factors, i), MutableMatrixOf(x, i));
  });
}

void SolveTriangularSystems(const Context& context, const Tensor& a, Triangle triangle, const Tensor& b, Tensor& x) {
  Copy(context, b, x);
  ForEachMatrix(context, a, ColumnsOf(b), [&](const Solver& solver, int64_t i) {
    if (triangle == Triangle::kLower) {
      solver.Substitute<Eigen::Lower>(MatrixOf(a, i), MutableMatrixOf(x, i));
    } else {
      solver.Substitute<Eigen::Upper>(MatrixOf(a, i), MutableMatrixOf(x, i));
    }
  });
}

void OrthogonalizeRows(const Context& context, const Tensor& a, Tensor& result) {
  constexpr int64_t kPassesPerPair = 32;
  Copy(context, a, result);
  ForEachMatrix(context, a, ColumnsOf(a) * kPassesPerPair,
                [&](const Solver& solver, int64_t i) { solver.Orthogonalize(MutableMatrixOf(result, i)); });
}

}  // namespace tensord::core
