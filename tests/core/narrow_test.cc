// Products and convolutions on bfloat16 and int8.

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "tests/core/each_build.h"

namespace tensord::core {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;

// Rows, depth and columns, on both sides of each size that the kernels go by.
constexpr std::array<std::array<int64_t, 3>, 8> kProductSizes{
    {{1, 32, 32}, {2, 33, 49}, {3, 258, 80}, {4, 255, 64}, {5, 515, 33}, {13, 64, 1100}, {97, 35, 70}, {200, 300, 40}}};

// Uniform numbers lose 0.4% to a code. Without VNNI the left factor's steps are up to three and a half times as long.
constexpr double kInt8Error = 0.015;

class Narrow : public EachBuild {
 protected:
  std::vector<std::string> Steps(const std::string& text) {
    std::vector<std::string> steps;
    for (const Explanation::Step& step : bench_.Explain(text).steps) steps.push_back(step.work);
    return steps;
  }

  // The norm of the difference, over that of the second.
  static double Distance(const std::vector<double>& found, const std::vector<double>& wanted) {
    EXPECT_EQ(found.size(), wanted.size());
    const double squares = std::transform_reduce(found.begin(), found.end(), wanted.begin(), 0.0, std::plus(),
                                                 [](double a, double b) { return (a - b) * (a - b); });
    return std::sqrt(squares / std::inner_product(wanted.begin(), wanted.end(), wanted.begin(), 0.0));
  }

  std::vector<double> In(Precision precision, const std::string& text) {
    bench_.settings().precision = precision;
    return bench_.Doubles(text);
  }

  double ErrorIn(Precision precision, const std::string& text) {
    const std::vector<double> exact = In(Precision::kFloat32, text);
    return Distance(In(precision, text), exact);
  }

  void SetFactors(DType dtype, const std::array<int64_t, 3>& sizes, double low = -2, double high = 2) {
    bench_.Set("a", bench_.Random(random_, dtype, {sizes[0], sizes[1]}, low, high));
    bench_.Set("b", bench_.Random(random_, dtype, {sizes[1], sizes[2]}, low, high));
    bench_.Set("at", bench_.Eval("transpose(a)"));
    bench_.Set("bt", bench_.Eval("transpose(b)"));
  }
};

TEST_P(Narrow, ProductsOfInt8AreExactInEveryLayout) {
  for (const auto& sizes : kProductSizes) {
    SetFactors(DType::kInt8, sizes, -129, 128);
    const std::vector<double> exact = bench_.Doubles("cast(a, 'float64') @ cast(b, 'float64')");
    for (const char* text : {"a @ b", "transpose(at) @ b", "einsum('ik,jk->ij', a, bt)"}) {
      EXPECT_THAT(Steps(text), Contains("matmul(int8)"));
      EXPECT_EQ(bench_.Doubles(text), exact) << text << " of " << sizes[0];
    }
    EXPECT_EQ(bench_.Doubles("(stack([a, a]) @ stack([b, b]))[1]"), exact);
  }
  for (const int extreme : {-128, 127}) {
    SetFactors(DType::kInt8, {2, 2000, 3}, extreme, extreme);
    EXPECT_THAT(bench_.Doubles("a @ b"), Each(2000 * extreme * extreme));
    EXPECT_THAT(bench_.Doubles("stack([a, a]) @ stack([b, b])"), Each(2000 * extreme * extreme));
  }
}

TEST_P(Narrow, ProductsOfBFloat16AreSummedInFloat32) {
  for (const auto& sizes : kProductSizes) {
    SetFactors(DType::kBFloat16, sizes);
    const std::vector<double> exact = bench_.Doubles("cast(a, 'float64') @ cast(b, 'float64')");
    for (const char* text : {"cast(a, 'float32') @ cast(b, 'float32')",
                             "cast(transpose(at), 'float32') @ transpose(cast(bt, 'float32'))"}) {
      EXPECT_THAT(Steps(text), Contains("matmul(bfloat16)"));
      EXPECT_LT(Distance(bench_.Doubles(text), exact), 1e-6) << text << " of " << sizes[0];
    }
  }
}

TEST_P(Narrow, BFloat16RoundsAsACastDoes) {
  SetFactors(DType::kFloat32, {7, 300, 50});
  const std::vector<double> rounded =
      bench_.Doubles("cast(cast(a, 'bfloat16'), 'float64') @ cast(cast(b, 'bfloat16'), 'float64')");
  EXPECT_LT(
      Distance(bench_.Doubles("cast(cast(a, 'bfloat16'), 'float32') @ cast(cast(b, 'bfloat16'), 'float32')"), rounded),
      1e-6);
  EXPECT_LT(Distance(In(Precision::kBFloat16, "a @ b"), rounded), 1e-6);
}

TEST_P(Narrow, QuantizedProductsAreClose) {
  for (const auto& sizes : kProductSizes) {
    SetFactors(DType::kFloat32, sizes);
    for (const char* text : {"relu(a @ b + 1)", "transpose(at) @ transpose(bt)"}) {
      const double error = ErrorIn(Precision::kInt8, text);
      EXPECT_THAT(Steps(text), Contains(HasSubstr("matmul(int8)")));
      EXPECT_LT(error, kInt8Error) << text << " of " << sizes[0];
    }
  }
}

TEST_P(Narrow, QuantizedSumsNeverSaturate) {
  SetFactors(DType::kFloat32, {8, 300, 40});
  for (const char* left :
       {"1 + a / 1000", "-1 + a / 1000", "sign(a)", "where(arange(300) % 8 % 4 < 2, 1.0, a / 1000)"}) {
    for (const char* right : {"sign(b)", "0 * b + where(arange(40) % 2 == 0, 1.0, -1.0)"}) {
      EXPECT_LT(ErrorIn(Precision::kInt8, fmt::format("({}) @ ({})", left, right)), 0.02) << left << " by " << right;
    }
  }
}

TEST_P(Narrow, QuantizingCopesWithUnevenSizes) {
  SetFactors(DType::kFloat32, {6, 300, 200});
  bench_.Set("big", bench_.Eval("where(arange(300) % 100 == 7, 500.0, 1.0)"));
  bench_.Set("by_row", bench_.Eval("10.0 ** (5.0 * arange(6) - 15)[:, None]"));
  bench_.Set("by_column", bench_.Eval("10.0 ** -(arange(200) % 5)"));
  EXPECT_LT(ErrorIn(Precision::kInt8, "(a * by_row) @ b / by_row"), kInt8Error);
  EXPECT_LT(ErrorIn(Precision::kInt8, "a @ (b * by_column) / by_column"), kInt8Error);
  // As in GPT-2's last layer: huge activations meet weights that are tiny, or all alike.
  EXPECT_LT(ErrorIn(Precision::kInt8, "(a * big) @ (b / big[:, None])"), kInt8Error);
  EXPECT_LT(ErrorIn(Precision::kInt8, "diff((a * big) @ (b / big[:, None] + cast(big > 1, 'float32')[:, None]))"),
            kInt8Error);
  EXPECT_THAT(In(Precision::kInt8, "(0 * a) @ b"), Each(0));
  EXPECT_THAT(In(Precision::kInt8, "a @ (0 * b)"), Each(0));
}

TEST_P(Narrow, WhatIsNotFiniteStaysInItsRowOrColumn) {
  SetFactors(DType::kFloat32, {3, 40, 40});
  for (const Precision precision : {Precision::kBFloat16, Precision::kInt8}) {
    for (const char* bad : {"log(0.0)", "log(-1.0)"}) {
      bench_.Set("a2", bench_.Eval(fmt::format("scatter_update(a, [[1, 5]], {})", bad)));
      bench_.Set("b2", bench_.Eval(fmt::format("scatter_update(b, [[5, 1]], {})", bad)));
      EXPECT_EQ(In(precision, "sum(isfinite(a2 @ b), 1)"), (std::vector<double>{40, 0, 40}));
      EXPECT_EQ(In(precision, "sum(isfinite(a @ b2), 0)[:3]"), (std::vector<double>{3, 0, 3}));
    }
  }
}

TEST_P(Narrow, ARowHasTheSameBitsOnAnyThreadsAndInAnyBatch) {
  SetFactors(DType::kFloat32, {100, 600, 1100});
  Workbench alone({.threads = 1, .kernels = std::string(GetParam())});
  for (const char* name : {"a", "b"}) {
    alone.Set(name, alone.Make(DType::kFloat32, bench_.Eval(name).sizes(), bench_.Doubles(name)));
  }
  for (const Precision precision : {Precision::kBFloat16, Precision::kInt8}) {
    alone.settings().precision = precision;
    const std::vector<double> row = alone.Doubles("a[57] @ b");
    EXPECT_EQ(In(precision, "a[57] @ b"), row);
    EXPECT_EQ(In(precision, "(a @ b)[57]"), row);
  }
}

TEST_P(Narrow, ConvolutionsAreClose) {
  bench_.Set("x", bench_.Random(random_, DType::kFloat32, {2, 13, 12, 35}));
  bench_.Set("w", bench_.Random(random_, DType::kFloat32, {3, 3, 35, 40}));
  for (const char* text : {"conv(x, w, strides=2, padding='same')", "relu(conv(x, w, dilation_rate=2))",
                           "conv(x, w[:1, :1])", "conv(x[0], w[0], padding='same')"}) {
    EXPECT_LT(ErrorIn(Precision::kBFloat16, text), 0.004) << text;
    EXPECT_LT(ErrorIn(Precision::kInt8, text), kInt8Error) << text;
    EXPECT_THAT(Steps(text), Contains(HasSubstr("(int8)"))) << text;
  }
  EXPECT_LT(ErrorIn(Precision::kInt8, "conv(x, w, padding='same')"), kInt8Error);
}

TEST_P(Narrow, QuantizedWeightsAreReadAsTheyAreStored) {
  // The half of each byte of `p`, as Keras unpacks it.
  const auto half = [](const std::string& p, int shift) {
    return fmt::format("bitwise_xor(bitwise_and(right_shift({}, {}), 15), 8) - 8", p, shift);
  };
  for (const auto& [rows, depth, columns] : kProductSizes) {
    SetFactors(DType::kFloat32, {rows, depth, columns});
    bench_.Set("bytes", bench_.Random(random_, DType::kInt8, {depth, columns}, -129, 128));
    bench_.Set("wide", bench_.Eval(fmt::format("bytes[:, :{}]", (columns + 1) / 2)));
    bench_.Set("deep", bench_.Eval(fmt::format("bytes[:{}]", (depth + 1) / 2)));
    bench_.Set("scales", bench_.Random(random_, DType::kFloat32, {9, columns}, 0.5, 2));
    bench_.Set("zeros_", bench_.Random(random_, DType::kInt8, {9, columns}, -8, 8));
    const std::array<std::pair<std::string, const char*>, 3> packings{
        {{"bytes", "matmul(int8 weights)"},
         {fmt::format("reshape(stack([{}, {}], 2), ({}, -1))[:, :{}]", half("wide", 0), half("wide", 4), depth,
                      columns),
          "matmul(int4 weights)"},
         {fmt::format("reshape(stack([{}, {}], 1), (-1, {}))[:{}]", half("deep", 0), half("deep", 4), columns, depth),
          "matmul(int4 weights)"}}};
    for (const auto& [codes, label] : packings) {
      for (const int group_size : {64, 61}) {
        bench_.Set("g", bench_.Eval(fmt::format("arange({}) // {}", depth, group_size)));
        for (const char* form : {"cast({}, 'float32')", "cast({}, 'float32') / scales[0]",
                                 "take(scales, g, 0) * (cast({}, 'float32') - cast(take(zeros_, g, 0), 'float32'))"}) {
          const std::string weights = fmt::format(fmt::runtime(form), codes);
          EXPECT_THAT(Steps("a @ (" + weights + ")"), Contains(HasSubstr(label))) << weights;
          EXPECT_LT(Distance(bench_.Doubles("a @ (" + weights + ")"),
                             bench_.Doubles("cast(a, 'float64') @ cast(" + weights + ", 'float64')")),
                    2e-6)
              << weights;
        }
      }
    }
  }
  const std::string swapped = fmt::format("reshape(stack([{}, {}], 1), (300, 40))", half("deep", 4), half("deep", 0));
  EXPECT_LT(Distance(bench_.Doubles("a @ cast(" + swapped + ", 'float32')"),
                     bench_.Doubles("cast(a, 'float64') @ cast(" + swapped + ", 'float64')")),
            2e-6);
  EXPECT_LT(Distance(bench_.Doubles(
                         "a @ cast(reshape(concatenate([reshape(bytes, (150, 2, 40)), zeros((150, 0, 40), 'int8')], "
                         "1), (300, 40)), 'float32')"),
                     bench_.Doubles("a @ cast(bytes, 'float32')")),
            2e-6);
  EXPECT_THROW(bench_.Eval("a @ (take(scales, g + 5, 0) * cast(bytes, 'float32'))"), Error);
  bench_.Set("g", bench_.Eval("g + 5"));
  EXPECT_THROW(bench_.Eval("a @ (take(scales, g, 0) * (cast(bytes, 'float32') - cast(take(zeros_, g, 0), 'float32')))"),
               Error);
}

TEST_P(Narrow, OpsOnBFloat16RoundWithoutLeavingAProductsStep) {
  SetFactors(DType::kBFloat16, {5, 40, 51});
  const std::string text = "relu(a @ b + b[0]) * 1.5 - b[1]";
  EXPECT_THAT(Steps("cast(" + text + ", 'float32')").back(), HasSubstr("matmul(bfloat16) round(bfloat16) add"));
  bench_.Set("product", bench_.Eval("a @ b"));
  EXPECT_EQ(bench_.Doubles(text), ToDoubles(bench_.EvalUnfused("relu(product + b[0]) * 1.5 - b[1]").front()));
}

TEST_P(Narrow, SmallProductsAndThoseWithoutWeightsStayAsTheyAre) {
  SetFactors(DType::kFloat32, {64, 64, 64});
  bench_.settings().precision = Precision::kInt8;
  for (const char* text :
       {"a @ b[:, :10]", "a[:, :3] @ b[:3]", "a @ cumsum(b, 0)", "cast(a, 'float64') @ cast(b, 'float64')"}) {
    EXPECT_THAT(Steps(text), Not(Contains(HasSubstr("int8")))) << text;
  }
}

TENSORD_FOR_EACH_BUILD(Narrow);

TEST(NarrowWeights, StayNarrowInMemory) {
  for (const char* dtype : {"bfloat16", "int8"}) {
    Workbench bench;
    bench.Set("w", bench.Eval(fmt::format("ones((1024, 1024), '{}')", dtype)));
    const int64_t before = bench.memory().used();
    for (int run = 0; run < 3; ++run) {
      EXPECT_THAT(bench.Doubles(fmt::format("ones((2, 1024), '{}') @ w", dtype)), Each(1024));
    }
    EXPECT_LT(bench.memory().used() - before, bench.Eval("w").bytes() * 9 / 8) << dtype;
  }
}

}  // namespace
}  // namespace tensord::core
