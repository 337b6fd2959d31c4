#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>

#include "core/base/error.h"
#include "core/tensor/half.h"
#include "tests/core/each_build.h"

namespace tensord::core {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using Kernels = EachBuild;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Every order of magnitude with both signs, the stretches where exp leaves the normal range, and the special values.
std::vector<double> Sweep() {
  std::vector<double> points{0, kInfinity, std::nan("")};
  for (int exponent = -1074 * 4; exponent < 1024 * 4; exponent += std::abs(exponent) < 600 ? 1 : 37) {
    points.push_back(std::exp2(exponent / 4.0));
  }
  for (int step = 0; step < 300; ++step) points.insert(points.end(), {step / 20.0, 78 + step / 10.0, 695 + step / 5.0});
  for (size_t i = points.size(); i-- > 0;) points.push_back(-points[i]);
  return points;
}

template <class T>
void ExpectWithinUlps(Workbench& bench, const std::string& op, long double (*exact)(long double), double ulps) {
  using Limits = std::numeric_limits<T>;
  const std::vector<double> points = bench.Doubles("x");
  const std::vector<double> results = bench.Doubles(op + "(x)");
  for (size_t i = 0; i < points.size(); ++i) {
    const auto rounded = static_cast<T>(exact(points[i]));
    const double want = rounded;
    const double tolerance = ulps * std::max<double>(std::abs(want) * Limits::epsilon(), Limits::denorm_min());
    const bool agrees = std::isfinite(want) ? std::abs(results[i] - want) <= tolerance
                                            : results[i] == want || (std::isnan(want) && std::isnan(results[i]));
    ASSERT_TRUE(agrees) << fmt::format("{}({}) is {}, not {}", op, points[i], results[i], want);
  }
}

template <class T>
void ExpectAccurateFunctions(Workbench& bench, DType dtype) {
  const std::vector<double> points = Sweep();
  bench.Set("x", bench.Make(dtype, {std::ssize(points)}, points));
  ExpectWithinUlps<T>(bench, "exp", expl, 2);
  ExpectWithinUlps<T>(bench, "log", logl, 2);
  ExpectWithinUlps<T>(bench, "sqrt", sqrtl, 1);
  ExpectWithinUlps<T>(bench, "tanh", tanhl, 4);
  ExpectWithinUlps<T>(bench, "erf", erfl, 4);
  ExpectWithinUlps<T>(bench, "sin", sinl, 4);
  ExpectWithinUlps<T>(bench, "cos", cosl, 4);
  const std::map<std::string, long double (*)(long double)> others{
      {"arccos", acosl}, {"arccosh", acoshl}, {"arcsin", asinl}, {"arcsinh", asinhl},
      {"arctan", atanl}, {"arctanh", atanhl}, {"cbrt", cbrtl},   {"cosh", coshl},
      {"erfc", erfcl},   {"exp2", exp2l},     {"expm1", expm1l}, {"log10", log10l},
      {"log1p", log1pl}, {"log2", log2l},     {"sinh", sinhl},   {"tan", tanl}};
  for (const auto& [op, exact] : others) ExpectWithinUlps<T>(bench, op, exact, 4);
  ExpectWithinUlps<T>(bench, "sigmoid", [](long double x) { return 1 / (1 + std::exp(-x)); }, 4);
}

TEST_P(Kernels, Float32FunctionsAreAccurateOverTheirWholeRange) {
  ExpectAccurateFunctions<float>(bench_, DType::kFloat32);
}

TEST_P(Kernels, Float64FunctionsAreAccurateOverTheirWholeRange) {
  ExpectAccurateFunctions<double>(bench_, DType::kFloat64);
}

TEST_P(Kernels, PowersAndRootsOfWholeNumbersAreExact) {
  for (const char* dtype : {"float32", "float64"}) {
    const std::string n = fmt::format("arange(1, 11, dtype='{}')", dtype);
    for (const char* same : {"log10(cumprod({0} * 0 + 10))", "log2(cumprod({0} * 0 + 2))", "log2(exp2({0}))",
                             "-cbrt(-{0} * {0} * {0})", "power({0}, {0} * 0 + 5) / ({0} * {0} * {0} * {0})"}) {
      EXPECT_EQ(bench_.Doubles(fmt::format(fmt::runtime(same), n)), bench_.Doubles(n)) << same << " in " << dtype;
    }
  }
  EXPECT_THAT(bench_.Doubles("cbrt(arange(256.0) ** 3) - arange(256.0)"), Each(0));
}

TEST_P(Kernels, FunctionsStayWithinTheDomainsOfTheirInverses) {
  for (const auto& [dtype, reach] : {std::pair("float32", 3e-4), std::pair("float64", 1e-8)}) {
    bench_.Set(
        "x",
        bench_.Eval(fmt::format(
            "cast(arange(-20, 21, dtype='float64')[:, None] * {} + linspace(-{}, {}, 4001, dtype='float64'), '{}')",
            std::numbers::pi / 2, reach, reach, dtype)));
    for (const char* round_trip : {"arcsin(sin(x))", "arccos(cos(x))", "arctanh(tanh(x))", "arccosh(cosh(x))",
                                   "erfinv(erf(x))", "arccos((abs(x) + 1) / hypot(abs(x) + 1, x * 1e-12))"}) {
      EXPECT_THAT(bench_.Doubles(fmt::format("sum(isnan({}))", round_trip)), ElementsAre(0))
          << round_trip << " in " << dtype;
    }
  }
}

TEST_P(Kernels, ErfinvOfFloatsAgreesWithThatOfDoubles) {
  bench_.Set("x",
             bench_.Eval("concatenate([linspace(-0.999, 0.999, 2000), 1 - exp2(-arange(1.0, 25.0)), array([1e-30])])"));
  EXPECT_LT(bench_.Doubles("max(abs(erfinv(x) / erfinv(cast(x, 'float64')) - 1))")[0], 6e-7);
  EXPECT_THAT(bench_.Doubles("erfinv([0.0, 1.0, -1.0, 1.5])"),
              ElementsAre(0, kInfinity, -kInfinity, ::testing::IsNan()));
}

TEST_P(Kernels, NarrowIntegersDivideAsWideOnesDo) {
  const std::vector<double> edges{INT32_MIN, INT32_MIN + 1, -65537,        -7,       -2, -1, 1, 2, 3,
                                  7,         46341,         INT32_MAX - 1, INT32_MAX};
  for (const DType dtype : {DType::kInt32, DType::kUInt32}) {
    bench_.Set("x", bench_.Eval(fmt::format("cast(array([{}], 'int64'), '{}')", fmt::join(edges, ", "), dtype)));
    for (const char* op : {"floor_divide", "mod", "fmod"}) {
      EXPECT_EQ(bench_.Doubles(fmt::format("{}(x[:, None], x)", op)),
                bench_.Doubles(fmt::format("cast({}(cast(x, 'int64')[:, None], cast(x, 'int64')), '{}')", op, dtype)))
          << op << " in " << Name(dtype);
    }
  }
}

TEST_P(Kernels, RemaindersAndScalingsOfFloatsAreExact) {
  bench_.Set("b", bench_.Random(random_, DType::kFloat32, {4000}, 0.5, 2));
  bench_.Set("n", bench_.Random(random_, DType::kFloat32, {4000}, -1, 1));
  for (const char* scale : {"0", "3", "1e4", "6e7", "1e20"}) {
    // Whole multiples, give or take a rounding, are the hard cases.
    bench_.Set("a", bench_.Eval(fmt::format("round(n * {}) * b", scale)));
    EXPECT_EQ(bench_.Doubles("fmod(a, -b)"), bench_.Doubles("fmod(cast(a, 'float64'), cast(-b, 'float64'))")) << scale;
  }
  EXPECT_THAT(bench_.Doubles("signbit(fmod([-4.0, 4.0, -0.0], 2))"), ElementsAre(1, 0, 1));
  EXPECT_EQ(bench_.Doubles("ldexp(b, arange(-2000, 2000))"),
            bench_.Doubles("cast(ldexp(cast(b, 'float64'), arange(-2000, 2000)), 'float32')"));
}

TEST_P(Kernels, TransposesMoveEachElementToItsPlace) {
  for (const char* dtype : {"int32", "float64", "int16"}) {
    bench_.Set("x", bench_.Eval(fmt::format("cast(reshape(arange(3 * 37 * 270), (3, 37, 270)), '{}')", dtype)));
    for (Ints order{0, 1, 2}; std::ranges::next_permutation(order).found;) {
      const Ints sizes{3, 37, 270};
      std::vector<double> expected;
      for (int64_t i = 0; i < ElementCount(sizes); ++i) {
        Ints at(3);
        at[order[2]] = i % sizes[order[2]];
        at[order[1]] = i / sizes[order[2]] % sizes[order[1]];
        at[order[0]] = i / sizes[order[2]] / sizes[order[1]];
        expected.push_back(static_cast<double>((at[0] * 37 + at[1]) * 270 + 269 - at[2]));
      }
      const std::string transposed = fmt::format("transpose(x[..., ::-1], {})", ToString(order));
      EXPECT_EQ(bench_.Doubles(transposed), expected) << transposed << " in " << dtype;
      EXPECT_EQ(bench_.Doubles(fmt::format("-negative(transpose(x[..., ::-1] * 1, {}))", ToString(order))), expected);
    }
  }
}

TEST_P(Kernels, FourierTransformsMatchTheirSumsForEveryRadix) {
  for (const int64_t length : {2, 8, 60, 77, 208}) {
    for (const char* part : {"a", "b"}) bench_.Set(part, bench_.Random(random_, DType::kFloat64, {11, length}));
    bench_.Set("angle",
               bench_.Eval(fmt::format("outer(arange({0}, dtype='float64'), arange({0}, dtype='float64')) * {1}",
                                       length, -2 * std::numbers::pi / static_cast<double>(length))));
    EXPECT_LT(bench_.Doubles("max(abs(fft((a, b))[0] - (a @ cos(angle) - b @ sin(angle))))")[0], 1e-10) << length;
    EXPECT_LT(bench_.Doubles("max(abs(fft((a, b))[1] - (a @ sin(angle) + b @ cos(angle))))")[0], 1e-10) << length;
    EXPECT_LT(bench_.Doubles("max(abs(stack(fft((cast(a, 'float32'), cast(b, 'float32')))) - stack(fft((a, b)))))")[0],
              2e-5)
        << length;
  }
}

TEST_P(Kernels, CastsSaturateAndRoundOnce) {
  bench_.Set("x", bench_.Make(DType::kFloat64, {5}, {std::nan(""), 1e30, -1e30, -1.9, 1 + 0x1p-11 + 0x1p-40}));
  EXPECT_THAT(bench_.Doubles("cast(x, 'int8')"), ElementsAre(0, 127, -128, -1, 1));
  EXPECT_THAT(bench_.Doubles("cast(x, 'uint64')"), ElementsAre(0, 0x1p64, 0, 0, 1));
  EXPECT_THAT(bench_.Doubles("cast(x, 'float16')[1:]"), ElementsAre(kInfinity, -kInfinity, -1.900390625, 1 + 0x1p-10));
}

TEST(Halves, EveryValueSurvivesARoundTripAndMidpointsGoToEven) {
  const auto check = []<class Half>(Half largest) {
    for (uint16_t bits = 0; bits < largest.bits; ++bits) {
      const float value = Half{bits}.Widen();
      const float midpoint = std::midpoint(value, Half{static_cast<uint16_t>(bits + 1)}.Widen());
      ASSERT_EQ(Half::From(value).bits, bits);
      ASSERT_EQ(Half::From(-value).bits, bits | 0x8000);
      ASSERT_EQ(Half::From(midpoint).bits, bits + bits % 2);
    }
  };
  check(Float16{0x7bff});
  check(BFloat16{0x7f7f});
  EXPECT_EQ(Float16{0x7bff}.Widen(), 65504);
  EXPECT_EQ(Float16{1}.Widen(), 0x1p-24);
}

TEST_P(Kernels, IntegerEdgesWrapOrFailButNeverTrap) {
  EXPECT_THAT(bench_.Doubles("array([-2**31]) // -1"), ElementsAre(-0x1p31));
  EXPECT_THAT(bench_.Doubles("array([-2**63]) % -1"), ElementsAre(0));
  EXPECT_THAT(bench_.Doubles("array([127], 'int8') + 1"), ElementsAre(-128));
  EXPECT_THAT(bench_.Doubles("array([100], 'int8') < 300"), ElementsAre(1));
  EXPECT_THROW(bench_.Eval("ones(200000, 'int32') // 0"), Error);
  EXPECT_THROW(bench_.Eval("array([2]) ** -1"), Error);
}

TEST_P(Kernels, ReductionsMatchPlainLoopsAtEverySize) {
  for (const Ints& sizes : std::vector<Ints>{
           {700, 3, 1}, {3, 513, 1}, {2, 70000, 1}, {2, 12000, 3}, {3, 70, 1100}, {1, 4200, 513}, {5, 2, 300}}) {
    const int64_t rows = sizes[1];
    const int64_t inner = sizes[2];
    bench_.Set("x", bench_.Random(random_, DType::kInt32, sizes, -1e6, 1e6));
    const std::vector<double> x = bench_.Doubles("x");
    std::vector<double> sums(sizes[0] * inner);
    std::vector<double> largest(sums.size(), -kInfinity);
    for (size_t i = 0; i < x.size(); ++i) {
      const size_t at = i / inner / rows * inner + i % inner;
      sums[at] += x[i];
      largest[at] = std::max(largest[at], x[i]);
    }
    EXPECT_EQ(bench_.Doubles("sum(cast(x, 'float64'), axis=1)"), sums) << ToString(sizes);
    EXPECT_EQ(bench_.Doubles("max(x, axis=1)"), largest) << ToString(sizes);
  }
}

TEST_P(Kernels, LongSumsKeepTheirDigits) {
  EXPECT_NEAR(bench_.Doubles("mean(ones(50_000_000) * 0.1)")[0], 0.1, 1e-6);
  EXPECT_NEAR(bench_.Doubles("mean(ones((10_000_000, 2)) * 0.1, axis=0)")[0], 0.1, 1e-6);
  EXPECT_NEAR(bench_.Doubles("(ones(4_000_000) * 0.1) @ ones(4_000_000)")[0], 400'000, 40);
}

TEST_P(Kernels, NanWinsMaxAndArgmax) {
  bench_.Set("x", bench_.Eval("where((arange(2000) == 777) | (arange(2000) == 1500), float('nan'), arange(2000.0))"));
  EXPECT_TRUE(std::isnan(bench_.Doubles("max(x)")[0]));
  EXPECT_THAT(bench_.Doubles("argmax(x)"), ElementsAre(777));
}

// The sizes cross every way in which a product is cut. Small integers make each order of summation exact.
TEST_P(Kernels, ProductsMatchSumsOfProductsInEveryLayout) {
  for (const Ints& sizes : std::vector<Ints>{
           {1, 1, 1}, {1, 300, 1100}, {7, 5, 3}, {270, 12, 1030}, {3, 2100, 1040}, {130, 2100, 17}, {600, 64, 1}}) {
    const auto [m, k, n] = std::array{sizes[0], sizes[1], sizes[2]};
    bench_.Set("i", bench_.Random(random_, DType::kInt32, {m, k}, -4, 4));
    bench_.Set("j", bench_.Random(random_, DType::kInt32, {k, n}, -4, 4));
    bench_.Set("want", bench_.Eval("sum(i[:, :, None] * j, axis=1) + j[0]"));
    for (const char* dtype : {"float32", "float64", "int32"}) {
      for (const auto& [name, source] :
           {std::pair{"a", "i"}, {"b", "j"}, {"at", "transpose(i)"}, {"bt", "transpose(j)"}}) {
        bench_.Set(name, bench_.Eval(fmt::format("cast({}, '{}')", source, dtype)));
      }
      for (const char* product :
           {"a @ b", "transpose(at) @ b", "a @ transpose(bt)", "a @ (b + 0)", "(a[::-1] @ stack([b, b]))[1, ::-1]"}) {
        EXPECT_THAT(bench_.Doubles(fmt::format("all({} + b[0] == want)", product)), ElementsAre(1))
            << product << " of " << dtype << " " << ToString(sizes);
      }
    }
  }
}

TENSORD_FOR_EACH_BUILD(Kernels);

TEST_P(Kernels, AProductHasTheSameBitsPackedOrNotOnAnyThreads) {
  Workbench alone({.kernels = std::string(GetParam())});
  for (const auto& [m, k, n] : {std::array<int64_t, 3>{1, 1300, 210}, {7, 300, 1100}, {205, 70, 27}}) {
    for (const auto& [name, sizes] : {std::pair{"a", Ints{m, k}}, {"b", Ints{k, n}}}) {
      const Tensor value = bench_.Random(random_, DType::kFloat32, sizes);
      bench_.Set(name, value);
      alone.Set(name, alone.Make(DType::kFloat32, sizes, ToDoubles(value)));
    }
    const std::vector<double> first = alone.Doubles("a @ b");
    for (int call = 0; call < 3; ++call) EXPECT_EQ(bench_.Doubles("a @ b"), first);
  }
}

TEST(PackedWeights, LastJustAsLongAsTheValue) {
  Workbench bench;
  for (const double value : {1, 2}) {
    bench.Set("w", bench.Eval(fmt::format("ones((512, 512)) * {}", value)));
    EXPECT_THAT(bench.Doubles("ones((4, 512)) @ w"), Each(512 * value));
    EXPECT_THAT(bench.Doubles("ones((9, 512)) @ w"), Each(512 * value));
  }
  bench.Set("w", bench.Eval("0"));
  EXPECT_LT(bench.memory().used(), 512 * 512);
}

TEST(Evaluation, StopsAtItsDeadlineAndFreesItsMemory) {
  Workbench bench({.threads = 2});
  for (const char* endless :
       {"sum(tanh(ones((500000, 500000))))", "ones((9000, 9000), 'float64') @ ones((9000, 9000), 'float64')"}) {
    try {
      bench.EvalAll(endless, Cancellation(Now() + std::chrono::milliseconds(100)));
      ADD_FAILURE() << endless << " ran to its end";
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), Code::kDeadlineExceeded) << error.what();
    }
  }
  bench.engine().plans().Forget(0);
  EXPECT_EQ(bench.memory().used(), 0);
}

}  // namespace
}  // namespace tensord::core
