#include "tensord/eigen.h"

#include <gtest/gtest.h>

#include <cstdint>

#include "tests/client/matchers.h"

namespace tensord {
namespace {

Array TwoByThree() { return Array({2, 3}, {1.0F, 2.0F, 3.0F, 4.0F, 5.0F, 6.0F}); }

TEST(Eigen, KeepsRowsAndColumnsWhateverTheStorageOrder) {
  const Eigen::MatrixXf matrix{{1, 2, 3}, {4, 5, 6}};
  EXPECT_EQ(FromEigen(matrix), TwoByThree());
  EXPECT_EQ(FromEigen(RowMajorMatrix<float>(matrix)), TwoByThree());
  EXPECT_TRUE(ToEigen<Eigen::MatrixXf>(TwoByThree()) == matrix);
  EXPECT_TRUE((ToEigen<Eigen::Matrix<float, 2, 3>>(TwoByThree()) == matrix));
  EXPECT_TRUE(ToEigen<Eigen::ArrayXXf>(TwoByThree()).matrix() == matrix);
  EXPECT_EQ(FromEigen(ToEigen<Eigen::MatrixXd>(Array(DType::kInt32, {0, 3}, ""))).shape(), Shape({0, 3}));
}

TEST(Eigen, EvaluatesExpressions) {
  const Eigen::MatrixXi matrix{{1, 2, 3}, {4, 5, 6}};
  EXPECT_EQ(FromEigen(matrix.transpose().bottomRows(2)), Array({2, 2}, {2, 5, 3, 6}));
  EXPECT_EQ(FromEigen(matrix * matrix.transpose()), Array({2, 2}, {14, 32, 32, 77}));
  EXPECT_EQ(FromEigen(matrix.array() > 2), Array({2, 3}, {false, false, true, true, true, true}));
}

TEST(Eigen, GivesVectorsOneAxis) {
  const Array three({3}, {1.0, 2.0, 3.0});
  EXPECT_EQ(FromEigen(Eigen::Vector3d(1, 2, 3)), three);
  EXPECT_EQ(FromEigen(Eigen::RowVector3d(1, 2, 3)), three);
  EXPECT_EQ(FromEigen(Eigen::MatrixXd::Zero(3, 1)).shape(), Shape({3, 1}));
  EXPECT_TRUE(ToEigen<Eigen::VectorXd>(three) == Eigen::Vector3d(1, 2, 3));
  EXPECT_TRUE(ToEigen<Eigen::RowVectorXd>(three) == Eigen::RowVector3d(1, 2, 3));
  EXPECT_EQ(FromEigen(ToEigen<Eigen::MatrixXd>(three)).shape(), Shape({3, 1}));
  EXPECT_EQ(FromEigen(ToEigen<Eigen::MatrixXd>(Array(7))), Array({1, 1}, {7.0}));
}

TEST(Eigen, ViewsElementsInPlace) {
  const Array array = TwoByThree();
  const auto view = EigenView<float>(array);
  EXPECT_EQ(view.data(), array.values<float>().data());
  EXPECT_EQ(view(1, 0), 4);
  EXPECT_ERROR(EigenView<double>(array), INVALID_ARGUMENT, "float32");
}

TEST(Eigen, ConvertsSparseMatrices) {
  const Array sparse = Array::Sparse({2, 3}, {0, 2, 1, 0, 1, 1}, Array({3}, {7.0, 5.0, 0.0}));
  const Eigen::MatrixXd dense{{0, 0, 7}, {5, 0, 0}};
  const auto matrix = ToEigen<Eigen::SparseMatrix<double>>(sparse);
  EXPECT_TRUE(matrix.toDense() == dense);
  EXPECT_EQ(FromEigen(matrix), sparse);
  EXPECT_TRUE(ToEigen<Eigen::MatrixXd>(sparse) == dense);
  EXPECT_EQ(ToEigen<Eigen::SparseMatrix<double>>(sparse.ToDense()).nonZeros(), 2);
  EXPECT_ERROR(EigenView<double>(sparse), INVALID_ARGUMENT, "use ToEigen");

  const Array wide = Array::Sparse({1, std::int64_t{1} << 32}, {0, 0}, Array({1}, {1.0}));
  EXPECT_ERROR(ToEigen<Eigen::SparseMatrix<double>>(wide), INVALID_ARGUMENT, "StorageIndex");
}

TEST(Eigen, RefusesWhatDoesNotFit) {
  EXPECT_ERROR(ToEigen<Eigen::Matrix3f>(TwoByThree()), INVALID_ARGUMENT, "(2, 3) does not fit");
  EXPECT_ERROR(ToEigen<Eigen::VectorXf>(TwoByThree()), INVALID_ARGUMENT, "of shape (None, 1)");
  EXPECT_ERROR(ToEigen<Eigen::MatrixXi>(Array({1, 1, 1}, {1})), INVALID_ARGUMENT, "reshape");
  EXPECT_ERROR(ToEigen<Eigen::VectorXi>(Array({1}, {1.5})), INVALID_ARGUMENT, "1.5");
}

}  // namespace
}  // namespace tensord
