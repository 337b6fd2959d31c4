#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>

#include "core/base/function_ref.h"
#include "core/base/memory_budget.h"
#include "core/kernels/context.h"
#include "core/tensor/tensor.h"

// What the factorisations of float64 matrices share. They go block by block. Eigen does the small blocks; the products
// that update the rest go to the KernelSet in tiles, so that they are vectorised, threaded and can be cancelled.
namespace tensord::core {

using Eigen::Index;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using View = Eigen::Ref<Matrix>;
using ConstView = Eigen::Ref<const Matrix>;

inline constexpr Index kTileSide = 256;

inline Index RowsOf(const Tensor& stack) { return stack.sizes().end()[-2]; }
inline Index ColumnsOf(const Tensor& stack) { return stack.sizes().back(); }

inline Eigen::Map<const Matrix> MatrixOf(const Tensor& stack, int64_t index) {
  return {&stack.elements<double>()[index * RowsOf(stack) * ColumnsOf(stack)], RowsOf(stack), ColumnsOf(stack)};
}

inline Eigen::Map<Matrix> MutableMatrixOf(Tensor& stack, int64_t index) {
  return {&stack.mutable_elements<double>()[index * RowsOf(stack) * ColumnsOf(stack)], RowsOf(stack), ColumnsOf(stack)};
}

// Works on one matrix at a time, with all threads unless it is itself inside a parallel loop.
class MatrixWorker {
 public:
  MatrixWorker(const Context& context, bool threaded) : context_(context), threaded_(threaded) {}

  const KernelSet& kernels() const { return context_.kernels; }

  void Checkpoint() const {
    if (threaded_) context_.turn.Checkpoint();
  }

  void ForEach(int64_t count, FunctionRef<void(int64_t)> task) const {
    if (threaded_) {
      context_.turn.ForEach(count, task);
    } else {
      for (int64_t i = 0; i < count; ++i) task(i);
    }
  }

  // Calls task(first, count) on ranges of at most `width` that cover [0, total).
  void ForEachStrip(Index total, Index width, FunctionRef<void(Index, Index)> task) const {
    ForEach(DivideRoundingUp(total, width), [&](int64_t i) { task(i * width, std::min(width, total - i * width)); });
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

 private:
  const Context& context_;
  bool threaded_;
};

// What the work on one matrix takes, roughly.
struct Effort {
  Index passes;       // Over its elements.
  Index scratch = 0;  // The numbers that it allocates.
};

// Threads share out the matrices of `stack`, which is not empty, if they are small, and otherwise each matrix.
inline void ForEachMatrix(const Context& context, const Tensor& stack, Effort effort,
                          FunctionRef<void(const MatrixWorker&, int64_t)> work) {
  constexpr int64_t kLargestUnshared = 1 << 20;
  constexpr int64_t kFixedCost = 256;
  const int64_t elements = RowsOf(stack) * ColumnsOf(stack);
  const int64_t count = stack.count() / elements;
  const bool is_large = effort.passes > kLargestUnshared / elements;
  const int64_t at_once = is_large ? 1 : std::min<int64_t>(count, context.turn.threads());
  const Charge scratch(context.memory, at_once * effort.scratch * SizeOf(DType::kFloat64));
  if (is_large) {
    for (int64_t i = 0; i < count; ++i) {
      context.turn.Checkpoint();
      work(MatrixWorker(context, /*threaded=*/true), i);
    }
    return;
  }
  context.ParallelFor(count, kFixedCost + elements * effort.passes, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) work(MatrixWorker(context, /*threaded=*/false), i);
  });
}

}  // namespace tensord::core
