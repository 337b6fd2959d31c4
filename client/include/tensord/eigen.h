#pragma once

// Conversions between Array and Eigen's matrices. tensord.h leaves this header out: a program that includes it brings
// its own Eigen, 3.4 or later.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tensord/array.h"
#include "tensord/dtype.h"
#include "tensord/error.h"
#include "tensord/shape.h"

namespace tensord {

// A matrix whose elements lie as an Array's do.
template <Element T>
using RowMajorMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

namespace internal {

// The rows and columns that `shape` has as a `Matrix`. One axis is a column, unless a `Matrix` is a row.
template <class Matrix>
std::pair<Eigen::Index, Eigen::Index> MatrixSize(const Shape& shape) {
  if (shape.size() > 2) {
    throw InvalidArgumentError("an array of shape " + ToString(shape) + " is no matrix; reshape it to two axes");
  }
  Shape size = shape;
  size.insert(Matrix::RowsAtCompileTime == 1 ? size.begin() : size.end(), 2 - shape.size(), 1);

  const auto fits = [](std::int64_t actual, int most, int exactly) {
    return (most == Eigen::Dynamic || actual <= most) && (exactly == Eigen::Dynamic || actual == exactly);
  };
  if (!fits(size[0], Matrix::MaxRowsAtCompileTime, Matrix::RowsAtCompileTime) ||
      !fits(size[1], Matrix::MaxColsAtCompileTime, Matrix::ColsAtCompileTime)) {
    static_assert(Eigen::Dynamic == kUnknownSize);
    throw InvalidArgumentError("an array of shape " + ToString(shape) + " does not fit an Eigen type of shape " +
                               ToString(Shape{Matrix::MaxRowsAtCompileTime, Matrix::MaxColsAtCompileTime}));
  }
  return {size[0], size[1]};
}

}  // namespace internal

// A copy of a matrix, an array or any expression of them. What is a vector by its type gives one axis, all else two.
template <class Derived>
  requires Element<typename Derived::Scalar>
Array FromEigen(const Eigen::DenseBase<Derived>& dense) {
  using Scalar = typename Derived::Scalar;
  const RowMajorMatrix<Scalar> rows = dense.derived().matrix();
  Shape shape = Derived::IsVectorAtCompileTime ? Shape{rows.size()} : Shape{rows.rows(), rows.cols()};
  return Array(std::move(shape), std::span<const Scalar>(rows.data(), rows.size()));
}

// A sparse array with two axes.
template <class Derived>
  requires Element<typename Derived::Scalar>
Array FromEigen(const Eigen::SparseMatrixBase<Derived>& sparse) {
  using Rows = Eigen::SparseMatrix<typename Derived::Scalar, Eigen::RowMajor, std::int64_t>;
  const Rows rows = sparse.derived();
  std::vector<std::int64_t> indices;
  std::vector<typename Derived::Scalar> values;
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    for (typename Rows::InnerIterator element(rows, row); element; ++element) {
      indices.insert(indices.end(), {row, element.col()});
      values.push_back(element.value());
    }
  }
  return Array::Sparse({rows.rows(), rows.cols()}, indices, Array({rows.nonZeros()}, values));
}

// The elements of a dense array of T's own dtype, in place. The array must outlive the view.
template <Element T>
Eigen::Map<const RowMajorMatrix<T>> EigenView(const Array& array) {
  if (array.sparse()) throw InvalidArgumentError("a sparse array has no dense view; use ToEigen");
  const auto [rows, columns] = internal::MatrixSize<RowMajorMatrix<T>>(array.shape());
  return {array.values<T>().data(), rows, columns};
}
template <Element T>
void EigenView(const Array&& array) = delete;  // The view would outlive its elements: use ToEigen.

// A copy, as in `ToEigen<Eigen::MatrixXf>(array)`, with the elements converted as by Array::ToVector. Throws
// InvalidArgumentError if they or the shape do not fit.
template <class Matrix>
  requires std::derived_from<Matrix, Eigen::PlainObjectBase<Matrix>>
Matrix ToEigen(const Array& array) {
  using Scalar = typename Matrix::Scalar;
  const auto [rows, columns] = internal::MatrixSize<Matrix>(array.shape());
  const Array converted({rows, columns}, array.ToVector<Scalar>());
  return EigenView<Scalar>(converted);
}

// Likewise for an Eigen::SparseMatrix, which takes the stored elements of a sparse array, or the nonzero ones of a
// dense one.
template <class Matrix>
  requires std::derived_from<Matrix, Eigen::SparseMatrixBase<Matrix>>
Matrix ToEigen(const Array& array) {
  using Scalar = typename Matrix::Scalar;
  using Index = typename Matrix::StorageIndex;
  const auto [rows, columns] = internal::MatrixSize<Matrix>(array.shape());
  if (!std::in_range<Index>(rows) || !std::in_range<Index>(columns)) {
    throw InvalidArgumentError("an array of shape " + ToString(array.shape()) +
                               " is too large for the StorageIndex of this sparse matrix");
  }
  if (!array.sparse() || array.ndim() < 2) return ToEigen<RowMajorMatrix<Scalar>>(array).sparseView();

  const Array stored(array.dtype(), {array.size()}, std::string(array.bytes()));
  std::vector<Eigen::Triplet<Scalar, Index>> triplets;
  auto index = array.indices().begin();
  for (const Scalar value : stored.ToVector<Scalar>()) {
    triplets.emplace_back(static_cast<Index>(index[0]), static_cast<Index>(index[1]), value);
    index += 2;
  }
  Matrix matrix(rows, columns);
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  return matrix;
}

}  // namespace tensord
