#include "core/kernels/linear_algebra.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/kernels/indexing.h"
#include "core/kernels/matrix_worker.h"

namespace tensord::core {
namespace {

constexpr Index kBlock = 64;

void Copy(const Context& context, const Tensor& from, Tensor& to) {
  WriteThrough(context, from, Layout::RowMajor(from.sizes()), to);
}

// The triangular factorisations, and substitution with their factors.
class Solver {
 public:
  explicit Solver(const MatrixWorker& worker) : worker_(worker) {}

  // Overwrites symmetric `a` with its upper Cholesky factor.
  void Cholesky(View a) const {
    const Index n = a.rows();
    for (Index k = 0; k < n; k += kBlock) {
      const Index size = std::min(kBlock, n - k);
      worker_.SubtractProduct(a.block(0, k, k, size).transpose(), a.topRightCorner(k, n - k),
                              a.block(k, k, size, n - k));
      const Eigen::LLT<Matrix> corner(a.block(k, k, size, size));
      if (corner.info() != Eigen::Success || corner.matrixLLT().hasNaN()) {
        throw InvalidArgument("the matrix is not positive definite; adding a little to its diagonal may make it so");
      }
      a.block(k, 0, size, k).setZero();
      a.block(k, k, size, size) = corner.matrixU();
      Substitute<Eigen::Lower>(corner.matrixLLT(), a.block(k, k + size, size, n - k - size));
    }
  }

  // Overwrites `a` with its factors L, of which the unit diagonal is left out, and U. `on_swap` hears of each pair of
  // rows that partial pivoting swaps.
  void Lu(View a, FunctionRef<void(Index, Index)> on_swap) const {
    const Index m = a.rows();
    const Index n = a.cols();
    for (Index k = 0; k < std::min(m, n); k += kBlock) {
      const Index end = std::min({k + kBlock, m, n});
      for (Index j = k; j < end; ++j) {
        worker_.Checkpoint();
        Index offset = 0;
        if (a.col(j).tail(m - j).cwiseAbs().maxCoeff(&offset) == 0) continue;
        if (offset != 0) {
          a.row(j).swap(a.row(j + offset));
          on_swap(j, j + offset);
        }
        for (Index i = j + 1; i < m; ++i) {
          a(i, j) /= a(j, j);
          a.row(i).segment(j + 1, end - j - 1) -= a(i, j) * a.row(j).segment(j + 1, end - j - 1);
        }
      }
      const View right = a.block(k, end, end - k, n - end);
      Substitute<Eigen::UnitLower>(a.block(k, k, end - k, end - k), right);
      worker_.SubtractProduct(a.block(end, k, m - end, end - k), right, a.bottomRightCorner(m - end, n - end));
    }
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
      worker_.ForEachStrip(b.cols(), kTileSide, [&](Index column, Index width) {
        View strip = b.block(k, column, size, width);
        a.block(k, k, size, size).triangularView<kTriangle>().solveInPlace(strip);
      });
      const Index first = kUpwards ? 0 : k + size;
      worker_.SubtractProduct(a.block(first, k, rest, size), b.middleRows(k, size), b.middleRows(first, rest));
    }
  }

 private:
  const MatrixWorker& worker_;
};

}  // namespace

void FactorCholesky(const Context& context, const Tensor& a, Tensor& u) {
  Copy(context, a, u);
  ForEachMatrix(context, a, {RowsOf(a)},
                [&](const MatrixWorker& worker, int64_t i) { Solver(worker).Cholesky(MutableMatrixOf(u, i)); });
}

void FactorLu(const Context& context, const Tensor& a, Tensor& lu, Tensor& pivots, Tensor& origins) {
  const Index rows = RowsOf(a);
  const Index steps = std::min(rows, ColumnsOf(a));
  Copy(context, a, lu);
  ForEachMatrix(context, a, {steps}, [&](const MatrixWorker& worker, int64_t i) {
    const std::span own_pivots = pivots.mutable_elements<int64_t>().subspan(i * steps, steps);
    const std::span own_origins = origins.mutable_elements<int64_t>().subspan(i * rows, rows);
    std::iota(own_pivots.begin(), own_pivots.end(), int64_t{0});
    std::iota(own_origins.begin(), own_origins.end(), i * rows);
    Solver(worker).Lu(MutableMatrixOf(lu, i), [&](Index row, Index pivot) {
      own_pivots[row] = pivot;
      std::swap(own_origins[row], own_origins[pivot]);
    });
  });
}

void FindDeterminants(const Context& context, const Tensor& a, Tensor& result) {
  Tensor factors(context.memory, a.dtype(), a.sizes());
  Copy(context, a, factors);
  ForEachMatrix(context, a, {RowsOf(a)}, [&](const MatrixWorker& worker, int64_t i) {
    View lu = MutableMatrixOf(factors, i);
    double sign = 1;
    Solver(worker).Lu(lu, [&](Index, Index) { sign = -sign; });
    result.mutable_elements<double>()[i] = sign * lu.diagonal().prod();
  });
}

void SolveSystems(const Context& context, const Tensor& a, const Tensor& b, Tensor& x) {
  Tensor factors(context.memory, a.dtype(), a.sizes());
  Copy(context, a, factors);
  Copy(context, b, x);
  ForEachMatrix(context, a, {ColumnsOf(a) + ColumnsOf(b)}, [&](const MatrixWorker& worker, int64_t i) {
    const Solver solver(worker);
    View right = MutableMatrixOf(x, i);
    solver.Lu(MutableMatrixOf(factors, i), [&](Index row, Index pivot) { right.row(row).swap(right.row(pivot)); });
    solver.Substitute<Eigen::UnitLower>(MatrixOf(factors, i), right);
    solver.Substitute<Eigen::Upper>(MatrixOf(factors, i), right);
  });
}

void SolveTriangularSystems(const Context& context, const Tensor& a, Triangle triangle, const Tensor& b, Tensor& x) {
  Copy(context, b, x);
  ForEachMatrix(context, a, {ColumnsOf(b)}, [&](const MatrixWorker& worker, int64_t i) {
    if (triangle == Triangle::kLower) {
      Solver(worker).Substitute<Eigen::Lower>(MatrixOf(a, i), MutableMatrixOf(x, i));
    } else {
      Solver(worker).Substitute<Eigen::Upper>(MatrixOf(a, i), MutableMatrixOf(x, i));
    }
  });
}

}  // namespace tensord::core
