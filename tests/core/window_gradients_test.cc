// On sizes that reach each path of the kernels, which finite differences are too slow for.

#include <gmock/gmock.h>

#include "tests/core/each_build.h"

namespace tensord::core {
namespace {

class WindowGradients : public EachBuild {
 protected:
  // Their sums are exact in any order.
  void SetWholeNumbers(const std::string& name, const Ints& sizes) {
    bench_.Set(name, bench_.Random(random_, DType::kFloat32, sizes));
    bench_.Set(name, bench_.Eval(fmt::format("round({})", name)));
  }

  double Dot(const std::string& a, const std::string& b) {
    return bench_.Doubles(fmt::format("sum(cast({}, 'float64') * {})", a, b))[0];
  }

  // `form` is linear in each of its two operands, so a gradient's product with any other operand is the form's value.
  void ExpectAdjoint(const std::string& form, const Ints& images, const Ints& kernel) {
    for (const char* name : {"x", "other_x"}) SetWholeNumbers(name, images);
    for (const char* name : {"k", "other_k"}) SetWholeNumbers(name, kernel);
    const auto of = [&](const char* x, const char* k) { return fmt::format(fmt::runtime(form), x, k); };
    SetWholeNumbers("dy", ToInts(bench_.Infer(of("x", "k")).shape));
    const std::string gradients = fmt::format("gradients(sum({} * dy), [x, k])", of("x", "k"));
    EXPECT_EQ(Dot(gradients + "[0]", "other_x"), Dot(of("other_x", "k"), "dy")) << form << ToString(images);
    EXPECT_EQ(Dot(gradients + "[1]", "other_k"), Dot(of("x", "other_k"), "dy")) << form << ToString(images);
  }
};

TEST_P(WindowGradients, OfConvolutionsAreTheirAdjoints) {
  ExpectAdjoint("conv({}, {}, 1, 'same')", {6, 30, 31, 5}, {3, 3, 5, 19});
  ExpectAdjoint("conv({}, {}, 2, 'same')", {2, 15, 12, 40}, {3, 4, 40, 8});
  ExpectAdjoint("conv({}, {}, 1, 'same', dilation_rate=3)", {3, 40, 41, 6}, {2, 3, 3, 10});
  ExpectAdjoint("conv({}, {}, 3)", {3, 7001, 4}, {7, 4, 16});
  ExpectAdjoint("conv({}, {}, (1, 2, 1), 'same')", {2, 5, 7, 6, 2}, {2, 3, 3, 2, 3});
  ExpectAdjoint("conv_transpose({}, {}, 2)", {2, 9, 8, 12}, {2, 2, 9, 12});
}

TEST_P(WindowGradients, OfKernelsSkipTheTapsThatStayInThePadding) {
  for (const int64_t dilation : {2, 3, 4, 5, 7, 9}) {
    for (const int64_t taps : {2, 3, 4, 5}) {
      ExpectAdjoint(fmt::format("conv({{}}, {{}}, 1, 'same', dilation_rate={})", dilation), {2, 4, 9, 2},
                    {taps, 3, 2, 3});
    }
  }
  ExpectAdjoint("conv({}, {}, 3, 'same')", {2, 2, 4, 3}, {7, 9, 3, 2});
  bench_.Set("x", bench_.Eval("ones((1, 4, 4, 2))"));
  bench_.Set("k", bench_.Eval("ones((3, 3, 2, 2))"));
  EXPECT_THAT(bench_.Doubles("gradients(conv(x, k, 1, 'same', dilation_rate=500000), [k])[0][..., 0, 0]"),
              ::testing::ElementsAre(0, 0, 0, 0, 16, 0, 0, 0, 0));
}

TEST_P(WindowGradients, OfDepthwiseConvolutionsAreTheirAdjoints) {
  for (const int64_t channels : {2, 21, 70}) {
    ExpectAdjoint("depthwise_conv({}, {}, 1, 'same')", {2, 19, 23, channels}, {3, 3, channels, 1});
    ExpectAdjoint("depthwise_conv({}, {}, 2, 'same')", {3, 20, 27, channels}, {5, 5, channels, 1});
    ExpectAdjoint("depthwise_conv({}, {}, 3)", {1, 3001, channels}, {2, channels, 1});
    ExpectAdjoint("depthwise_conv({}, {}, 1, 'same', dilation_rate=4)", {2, 9, 3, channels}, {3, 3, channels, 1});
    ExpectAdjoint("average_pool({}, 2, 1) * {}", {2, 11, 13, channels}, {channels});
    ExpectAdjoint("average_pool({}, (4, 2), 3) * {}", {2, 11, 13, channels}, {channels});
  }
}

TEST_P(WindowGradients, OfMaxPoolingGoToTheFirstOfTheLargest) {
  for (const char* options : {"2", "3, 2, 'same'", "(2, 5), 1, 'same'"}) {
    SetWholeNumbers("x", {3, 11, 14, 21});
    SetWholeNumbers("dy", ToInts(bench_.Infer(fmt::format("max_pool(x, {})", options)).shape));
    SetWholeNumbers("other", {3, 11, 14, 21});
    // Lower digits break the ties in favour of the first, and then carry the elements of `other` along.
    const std::string ranked = "cast(x, 'float64') * 4096 - reshape(arange(11 * 14), (11, 14, 1)) * 16";
    EXPECT_EQ(Dot(fmt::format("gradients(sum(max_pool(x, {}) * dy), [x])[0]", options), "other"),
              Dot(fmt::format("max_pool({0} + other, {1}) - max_pool({0}, {1})", ranked, options), "dy"))
        << options;
  }
}

TENSORD_FOR_EACH_BUILD(WindowGradients);

}  // namespace
}  // namespace tensord::core
