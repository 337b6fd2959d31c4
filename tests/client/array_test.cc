#include "tensord/array.h"

#include <bit>
#include <cmath>
#include <fstream>
#include <functional>
#include <limits>
#include <numeric>
#include <sstream>

#include "tests/client/matchers.h"
#include "tests/support/constants.h"

namespace tensord {
namespace {

using ::testing::ElementsAre;

TEST(DType, NamesTypesAndSizesAgree) {
  for (const char* name : {"bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
                           "bfloat16", "float32", "float64"}) {
    const DType dtype = ParseDType(name);
    EXPECT_EQ(ToString(dtype), name);
    EXPECT_EQ(VisitDType(dtype, []<class T>(T) { return DTypeOf<T>(); }), dtype);
    EXPECT_TRUE(dtype == DType::kBool || ToString(dtype).ends_with(std::to_string(8 * ItemSize(dtype)))) << name;
  }
  static_assert(DTypeOf<long long>() == DType::kInt64);
  EXPECT_ERROR(ParseDType("float"), INVALID_ARGUMENT, "use one of bool, int8");
}

TEST(NarrowFloat, RoundsToEvenAndOverflowsToInfinity) {
  EXPECT_EQ(Float16(1.0).bits(), 0x3c00);
  EXPECT_EQ(Float16(-0.0).bits(), 0x8000);
  EXPECT_EQ(Float16(2049).bits(), Float16(2048).bits());
  EXPECT_EQ(float{Float16(2051)}, 2052);
  EXPECT_EQ(float{Float16(2049.0000001)}, 2050);  // Going by way of float would give 2048.
  EXPECT_EQ(float{Float16(65519)}, 65504);
  EXPECT_EQ(float{Float16(65520)}, kInfinity);
  EXPECT_EQ(Float16(0x1p-24).bits(), 1);
  EXPECT_EQ(Float16(0x1p-25).bits(), 0);
  EXPECT_EQ(BFloat16(3.14159).bits(), 0x4049);
  EXPECT_EQ(float{BFloat16(-1e300)}, -kInfinity);
  EXPECT_TRUE(std::isnan(float{BFloat16(std::nan(""))}));
}

TEST(NarrowFloat, EveryNumberSurvivesWidening) {
  for (int bits = 0; bits <= 0xffff; ++bits) {
    const auto half = std::bit_cast<Float16>(static_cast<std::uint16_t>(bits));
    ASSERT_TRUE(std::isnan(float{half}) || Float16(float{half}).bits() == bits) << bits;
    const auto wide = std::bit_cast<float>(bits << 16);
    ASSERT_TRUE(std::isnan(wide) || (BFloat16(wide).bits() == bits && BFloat16(wide) == wide)) << bits;
  }
}

TEST(Array, TakesItsDTypeFromTheElements) {
  const Array matrix({2, 2}, {1.0F, 2.0F, 3.0F, 4.0F});
  EXPECT_EQ(matrix.dtype(), DType::kFloat32);
  EXPECT_EQ(matrix.shape(), Shape({2, 2}));
  EXPECT_EQ(matrix.size(), 4);
  EXPECT_EQ(matrix.values<float>()[2], 3);
  EXPECT_EQ(Array({2}, std::vector{true, false}), Array(DType::kBool, {2}, std::string("\1\0", 2)));
  EXPECT_EQ(Array(7).ndim(), 0);
  EXPECT_NE(Array(7), Array(7U));
}

TEST(Array, RefusesWhatDoesNotFit) {
  EXPECT_ERROR(Array({2, 2}, {1, 2, 3}), INVALID_ARGUMENT, "int32 (2, 2) takes 4 elements");
  EXPECT_ERROR(Array({-1}, {1}), INVALID_ARGUMENT, "0 or more");
  EXPECT_ERROR(Array(DType::kInt8, {1LL << 32, 1LL << 32}, ""), INVALID_ARGUMENT, "too many elements");
  EXPECT_ERROR(Array(DType::kBool, {1}, "\2"), INVALID_ARGUMENT, "0 or 1");
  const Array pair({2}, {1, 2});
  EXPECT_ERROR(pair.values<float>(), INVALID_ARGUMENT, "holds int32, not float32");
  EXPECT_ERROR(pair.Item<int>(), INVALID_ARGUMENT, "(2,) does not hold exactly one element");
  EXPECT_ERROR(pair[2], INVALID_ARGUMENT, "index 2 is outside shape (2,)");
  EXPECT_ERROR(Array(1).begin(), INVALID_ARGUMENT, "scalar");
}

TEST(Array, ConvertsToIntegersOnlyExactly) {
  EXPECT_THAT(Array({2}, {Float16(0.5), Float16(-2)}).ToVector<double>(), ElementsAre(0.5, -2));
  EXPECT_THAT(Array({3}, {0.0, 0.1, std::nan("")}).ToVector<bool>(), ElementsAre(false, true, true));
  EXPECT_EQ(Array({1, 1}, {-0x1p63}).Item<std::int64_t>(), std::numeric_limits<std::int64_t>::min());
  EXPECT_ERROR(Array(0x1p63).Item<std::int64_t>(), INVALID_ARGUMENT, "int64 cannot hold 9.2");
  EXPECT_ERROR(Array(1.5F).Item<int>(), INVALID_ARGUMENT, "cannot hold 1.5");
  EXPECT_ERROR(Array(-1).Item<unsigned>(), INVALID_ARGUMENT, "cannot hold -1");
}

TEST(Array, IsASequenceAlongItsFirstAxis) {
  static_assert(std::ranges::input_range<Array>);
  const Array matrix({2, 2}, {1, 2, 3, 4});
  std::vector<Array> rows;
  for (const Array& row : matrix) rows.push_back(row);
  EXPECT_THAT(rows, ElementsAre(Array({2}, {1, 2}), Array({2}, {3, 4})));
  EXPECT_EQ(matrix[-1][0], Array(3));
}

TEST(Array, KeepsSparseElementsInRowMajorOrder) {
  const Array sparse = Array::Sparse({2, 3}, {1, 0, 0, 2}, Array({2}, {5, 7}));
  EXPECT_THAT(sparse.indices(), ElementsAre(0, 2, 1, 0));
  EXPECT_EQ(sparse.ToDense(), Array({2, 3}, {0, 0, 7, 5, 0, 0}));
  EXPECT_EQ(ToString(sparse), "sparse (2, 3) with indices\n[[0 2]\n [1 0]]\nand values\n[7 5]");
  EXPECT_EQ(Array::Sparse({1LL << 40, 1LL << 40}, {3, 4}, Array({1}, {1})).size(), 1);

  const Array two({2}, {1, 2});
  EXPECT_ERROR(Array::Sparse({3}, {1, 1}, two), INVALID_ARGUMENT, "[1] is given twice");
  EXPECT_ERROR(Array::Sparse({3}, {1, 3}, two), INVALID_ARGUMENT, "[3] is outside shape (3,)");
  EXPECT_ERROR(Array::Sparse({3}, {1}, two), INVALID_ARGUMENT, "need 2 coordinates");
}

// From the dtype, the rank, the sizes and the elements. Those that are left out count up from 0.
Array ReadArray(std::istringstream words) {
  std::string word;
  std::size_t rank = 0;
  words >> word >> rank;
  Shape shape(rank);
  for (std::int64_t& size : shape) words >> size;
  return VisitDType(ParseDType(word), [&]<class T>(T) {
    std::string bytes;
    for (int i = 0; i < std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()); ++i) {
      if (!(words >> word)) word = std::to_string(i);
      if constexpr (std::integral<T>) {
        bytes += Array(static_cast<T>(std::stoull(word))).bytes();
      } else {
        bytes += Array(static_cast<T>(std::strtod(word.c_str(), nullptr))).bytes();
      }
    }
    return Array(DTypeOf<T>(), shape, bytes);
  });
}

TEST(Array, PrintsAsNumPyDoes) {
  std::ifstream recorded("tests/client/data/printed.txt");
  int cases = 0;
  recorded.ignore();
  for (std::string input, printed; std::getline(recorded, input) && std::getline(recorded, printed, '#'); ++cases) {
    EXPECT_EQ(ToString(ReadArray(std::istringstream(input))) + '\n', printed) << input;
  }
  EXPECT_EQ(cases, 64);
}

TEST(Array, PrintsBFloat16WithTheFewestDigitsThatTellItApart) {
  EXPECT_EQ(ToString(Array({3}, {BFloat16(0.1), BFloat16(3.14159), BFloat16(-2)})), "[ 0.1   3.14 -2.  ]");
}

}  // namespace
}  // namespace tensord
