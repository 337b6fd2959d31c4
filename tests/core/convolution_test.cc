#include "core/kernels/convolution/convolution.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "core/kernels/convolution/winograd.h"

namespace tensord::core {
namespace {

int64_t SpanOf(const ConvolutionAxis& axis) { return (axis.taps - 1) * axis.dilation + 1; }

ConvolutionAxis Same(int64_t inputs, int64_t taps, int64_t stride = 1, int64_t dilation = 1) {
  ConvolutionAxis axis{inputs, DivideRoundingUp(inputs, stride), taps, stride, dilation};
  axis.before = std::max<int64_t>((axis.outputs - 1) * stride + SpanOf(axis) - inputs, 0) / 2;
  return axis;
}

ConvolutionAxis Valid(int64_t inputs, int64_t taps, int64_t stride = 1, int64_t dilation = 1) {
  return {inputs, (inputs - (taps - 1) * dilation - 1) / stride + 1, taps, stride, dilation};
}

// Each combination of an output and a tap that reads the input, as row-major positions.
struct Term {
  int64_t input;
  int64_t tap;
  int64_t output;
};

std::vector<Term> TermsOf(const ConvolutionShape& shape) {
  std::vector<Term> terms(shape.images);
  for (int64_t image = 0; image < shape.images; ++image) terms[image] = {image, 0, image};
  for (const ConvolutionAxis& axis : shape.axes) {
    for (const Term& outer : std::exchange(terms, {})) {
      for (int64_t output = 0; output < axis.outputs; ++output) {
        for (int64_t tap = 0; tap < axis.taps; ++tap) {
          const int64_t input = output * axis.stride + tap * axis.dilation - axis.before;
          if (input < 0 || input >= axis.inputs) continue;
          terms.push_back(
              {outer.input * axis.inputs + input, outer.tap * axis.taps + tap, outer.output * axis.outputs + output});
        }
      }
    }
  }
  return terms;
}

std::vector<float> PlainLoop(const ConvolutionShape& shape, const float* x, const float* kernel, int64_t count) {
  std::vector<float> y(count);
  const int64_t filters = shape.groups * shape.filters;
  for (const auto [input, tap, output] : TermsOf(shape)) {
    for (int64_t f = 0; f < filters; ++f) {
      const float* pixel = x + (input * shape.groups + f / shape.filters) * shape.channels;
      const float* weights = kernel + tap * shape.channels * filters + f;
      float sum = 0;
      for (int64_t c = 0; c < shape.channels; ++c) sum += pixel[c] * weights[c * filters];
      y[output * filters + f] += sum;
    }
  }
  return y;
}

class Convolution : public ::testing::Test {
 protected:
  // Under each kernel build, and twice over so that a kept packing is used too.
  void ExpectPlainLoopsResult(const ConvolutionShape& shape) {
    Ints x_sizes{shape.images, shape.groups, shape.channels};
    Ints kernel_sizes{shape.groups, shape.channels, shape.filters};
    Ints y_sizes{shape.images, shape.groups, shape.filters};
    std::string geometry;
    for (const auto& [inputs, outputs, taps, stride, dilation, before] : shape.axes) {
      x_sizes.push_back(inputs);
      kernel_sizes.push_back(taps);
      y_sizes.push_back(outputs);
      geometry += ToString(Ints{inputs, outputs, taps, stride, dilation, before});
    }
    const Tensor x = SmallIntegers(ElementCount(x_sizes));
    const Tensor kernel = SmallIntegers(ElementCount(kernel_sizes));
    const std::vector<float> expected =
        PlainLoop(shape, x.elements<float>().data(), kernel.elements<float>().data(), ElementCount(y_sizes));

    for (const std::string_view build : RunnableKernelBuilds()) {
      for (int pass = 0; pass < 2; ++pass) {
        ThreadPool::Turn turn(pool_, cancellation_);
        Tensor y = SmallIntegers(ElementCount(y_sizes));
        RunConvolution({memory_, cancellation_, PickKernels(build), turn}, shape, x, kernel, y);
        EXPECT_TRUE(std::ranges::equal(y.elements<float>(), expected))
            << build << ", " << shape.images << " images, " << ToString(kernel_sizes) << ", " << geometry;
      }
    }
  }

  int64_t Between(int64_t lowest, int64_t highest) { return std::uniform_int_distribution(lowest, highest)(random_); }

  // Their sums are exact in any order. None is zero, since a kernel with many zeros is not transformed.
  Tensor SmallIntegers(int64_t count) {
    Tensor tensor(memory_, DType::kFloat32, {count});
    constexpr std::array<float, 6> kChoices{-3, -2, -1, 1, 2, 3};
    for (float& element : tensor.mutable_elements<float>()) element = kChoices[random_() % kChoices.size()];
    return tensor;
  }

  MemoryBudget memory_{int64_t{1} << 30};
  Cancellation cancellation_;
  ThreadPool pool_{2};
  std::minstd_rand random_;
};

TEST_F(Convolution, CutsLargeImagesIntoPieces) {
  ExpectPlainLoopsResult({2, {Same(47, 3), Same(40, 3)}, 1, 48, 48});
  ExpectPlainLoopsResult({1, {Same(201, 7, 2), Same(190, 7, 2)}, 1, 3, 16});
  ExpectPlainLoopsResult({2, {Valid(20'001, 4, 2, 3)}, 1, 5, 7});
  ExpectPlainLoopsResult({1, {Same(21, 3), Valid(30, 2), Same(31, 3, 2)}, 1, 4, 6});
}

TEST_F(Convolution, TakesSmallImagesSeveralAtATime) {
  ExpectPlainLoopsResult({150, {Valid(14, 3, 2), Same(6, 3)}, 1, 8, 20});
}

TEST_F(Convolution, KeepsGroupsApart) {
  ExpectPlainLoopsResult({2, {Same(20, 3), Same(20, 3)}, 2, 16, 16});
  ExpectPlainLoopsResult({1, {Same(100, 3), Same(90, 3)}, 24, 1, 1});
  ExpectPlainLoopsResult({2, {Same(30, 3, 2), Same(30, 3)}, 5, 1, 3});
}

TEST_F(Convolution, TakesEachChannelAloneAtAnyWidth) {
  for (const int64_t channels : {2, 7, 12, 33, 150}) {
    ExpectPlainLoopsResult({2, {Same(9, 3), Same(14, 5, 2)}, channels, 1, 1});
    ExpectPlainLoopsResult({1, {Same(4, 2), Valid(5, 2, 1, 3), Same(3, 3, 1, 4)}, channels, 1, 1});
  }
  ExpectPlainLoopsResult({1, {Same(400, 300)}, 3, 1, 1});
}

TEST_F(Convolution, TransformsThreeByThreeWindowsWithOddEdges) {
  ExpectPlainLoopsResult({3, {Same(13, 3), Same(11, 3)}, 1, 37, 45});
  ExpectPlainLoopsResult({1, {Valid(3, 3), Valid(131, 3)}, 1, 32, 32});
  ExpectPlainLoopsResult({1, {Valid(14, 3), {12, 17, 3, 1, 1, 4}}, 1, 270, 33});
}

// Inputs on which Winograd's method alone would not give the plain sum.
class ThreeByThree : public Convolution {
 protected:
  static constexpr int64_t kSide = 13;
  static constexpr int64_t kChannels = 35;
  static constexpr int64_t kImage = kSide * kSide * kChannels;
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  static ConvolutionShape ShapeFor(int64_t images) {
    return {images, {Same(kSide, 3), Same(kSide, 3)}, 1, kChannels, kChannels};
  }

  Tensor Fractions(int64_t count) {
    Tensor tensor(memory_, DType::kFloat32, {count});
    std::uniform_real_distribution<float> fraction(0.25F, 1);
    for (float& element : tensor.mutable_elements<float>()) element = fraction(random_);
    return tensor;
  }

  float& Pixel(int64_t row, int64_t column, int64_t channel) {
    return x_.mutable_elements<float>()[(row * kSide + column) * kChannels + channel];
  }
  // Those of all filters.
  std::span<float> Weights(int64_t tap, int64_t channel) {
    return kernel_.mutable_elements<float>().subspan((tap * kChannels + channel) * kChannels, kChannels);
  }

  void ExpectPlainSums(bool is_transformed) {
    const std::vector<float> expected =
        PlainLoop(ShapeFor(2), x_.elements<float>().data(), kernel_.elements<float>().data(), 2 * kImage);
    const auto agree = [](float a, float b) {
      return std::isfinite(b) ? std::abs(a - b) <= 1e-5F * std::abs(b) : a == b || (std::isnan(a) && std::isnan(b));
    };
    for (const std::string_view build : RunnableKernelBuilds()) {
      ThreadPool::Turn turn(pool_, cancellation_);
      const Context context{memory_, cancellation_, PickKernels(build), turn};
      Tensor y = Fractions(2 * kImage);
      EXPECT_EQ(TryWinograd(context, ShapeFor(2), x_, kernel_, y, {}), is_transformed) << build;
      RunConvolution(context, ShapeFor(2), x_, kernel_, y);
      EXPECT_TRUE(std::ranges::equal(y.elements<float>(), expected, agree)) << build;
    }
  }

  Tensor x_ = Fractions(2 * kImage);
  Tensor kernel_ = Fractions(9 * kChannels * kChannels);
};

TEST_F(ThreeByThree, KeepsInfinitiesAndNanAsTheyAre) {
  Pixel(0, 0, 0) = -kInfinity;
  Pixel(5, 6, 34) = -kInfinity;
  Pixel(12, 12, 17) = kInfinity;
  Pixel(9, 1, 3) = std::nanf("");
  ExpectPlainSums(/*is_transformed=*/true);
}

TEST_F(ThreeByThree, KeepsALargePixelFromPassingAZeroTap) {
  std::ranges::fill(Weights(5, 7), 0.0F);
  for (const int64_t place : {1, 6, 11}) Pixel(place, place, 7) = 1e8;
  ExpectPlainSums(/*is_transformed=*/true);
}

TEST_F(ThreeByThree, KeepsALargePixelAmongZerosFromPassingAZeroTap) {
  std::ranges::fill(Weights(5, 7), 0.0F);
  std::ranges::fill(x_.mutable_elements<float>(), 0.0F);
  Pixel(6, 6, 7) = 1e8;
  ExpectPlainSums(/*is_transformed=*/true);
}

TEST_F(ThreeByThree, DoesNotOverflowWhereTheSumDoesNot) {
  for (float& element : x_.mutable_elements<float>()) element *= 3e38F;
  for (float& weight : kernel_.mutable_elements<float>()) weight *= 1e-4F;
  ExpectPlainSums(/*is_transformed=*/true);
}

TEST_F(ThreeByThree, DoesNotTransformAMaskedKernel) {
  for (int64_t channel = 0; channel < kChannels; ++channel) std::ranges::fill(Weights(8, channel), 0.0F);
  Pixel(6, 6, 7) = 1e8;
  ExpectPlainSums(/*is_transformed=*/false);
}

TEST_F(ThreeByThree, DoesNotTransformAnInfiniteWeight) {
  Weights(4, 2)[9] = -kInfinity;
  ExpectPlainSums(/*is_transformed=*/false);
}

TEST_F(ThreeByThree, GivesAnImageTheSameBitsInAnyBatchAndOnAnyThreads) {
  for (int64_t row = 0; row < 2 * kSide; row += 5) Pixel(row, row % kSide, 1) = 1e4;
  Tensor both = Fractions(2 * kImage);
  {
    ThreadPool::Turn turn(pool_, cancellation_);
    RunConvolution({memory_, cancellation_, PickKernels("auto"), turn}, ShapeFor(2), x_, kernel_, both);
  }
  Tensor second = Fractions(kImage);
  std::ranges::copy(x_.elements<float>().last(kImage), second.mutable_elements<float>().begin());
  Tensor alone = Fractions(kImage);
  ThreadPool single(1);
  ThreadPool::Turn turn(single, cancellation_);
  RunConvolution({memory_, cancellation_, PickKernels("auto"), turn}, ShapeFor(1), second, kernel_, alone);
  EXPECT_TRUE(std::ranges::equal(alone.elements<float>(), both.elements<float>().last(kImage)));
}

TEST_F(Convolution, TilesDeepAndWideKernels) { ExpectPlainLoopsResult({1, {Same(100, 40)}, 1, 30, 270}); }

TEST_F(Convolution, AgreesOnRandomShapes) {
  for (int round = 0; round < 40; ++round) {
    ConvolutionShape shape{Between(1, 3), {}, Between(0, 2) == 0 ? Between(2, 4) : 1, Between(1, 20), Between(1, 20)};
    const int64_t axes = Between(1, kMostSpatialAxes);
    for (int64_t i = 0; i < axes; ++i) {
      const int64_t largest = std::array{600, 30, 9}[axes - 1];
      const ConvolutionAxis same = Same(Between(1, largest), Between(1, 6 - axes), Between(1, 3), Between(1, 3));
      const bool valid = SpanOf(same) <= same.inputs && Between(0, 1) == 0;
      shape.axes.push_back(valid ? Valid(same.inputs, same.taps, same.stride, same.dilation) : same);
    }
    ExpectPlainLoopsResult(shape);
  }
}

}  // namespace
}  // namespace tensord::core
