#include <gmock/gmock.h>
#include <utility>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/error.h"
#include "core/ops/registry.h"
#include "tests/core/workbench.h"

namespace tensord::core {
namespace {

using nlohmann::json;

// No float result of these varies smoothly with a float argument.
const std::set<std::string_view> kFlat{"all",
                                       "allclose",
                                       "angle",
                                       "any",
                                       "argmax",
                                       "argmin",
                                       "argpartition",
                                       "argsort",
                                       "bartlett",
                                       "bitwise_and",
                                       "bitwise_invert",
                                       "bitwise_left_shift",
                                       "bitwise_not",
                                       "bitwise_or",
                                       "bitwise_right_shift",
                                       "bitwise_xor",
                                       "blackman",
                                       "ceil",
                                       "count_nonzero",
                                       "count_tokens",
                                       "digitize",
                                       "empty",
                                       "empty_like",
                                       "equal",
                                       "eye",
                                       "floor",
                                       "floor_divide",
                                       "gcd",
                                       "greater",
                                       "greater_equal",
                                       "hamming",
                                       "hanning",
                                       "hash_bucket",
                                       "hash_crossing",
                                       "identity",
                                       "imag",
                                       "in_top_k",
                                       "index_in",
                                       "isclose",
                                       "isfinite",
                                       "isin",
                                       "isinf",
                                       "isnan",
                                       "isneginf",
                                       "isposinf",
                                       "isreal",
                                       "lcm",
                                       "left_shift",
                                       "less",
                                       "less_equal",
                                       "logical_and",
                                       "logical_not",
                                       "logical_or",
                                       "logical_xor",
                                       "matrix_rank",
                                       "multi_hot",
                                       "nanargmax",
                                       "nanargmin",
                                       "ndim",
                                       "nonzero",
                                       "not_equal",
                                       "one_hot",
                                       "ones",
                                       "ones_like",
                                       "random.binomial",
                                       "random.categorical",
                                       "random.randint",
                                       "right_shift",
                                       "round",
                                       "round_to_float8",
                                       "searchsorted",
                                       "shape",
                                       "sign",
                                       "signbit",
                                       "size",
                                       "standardize_text",
                                       "stop_gradient",
                                       "tokenize",
                                       "tri",
                                       "trunc",
                                       "unravel_index",
                                       "while_loop",
                                       "zeros",
                                       "zeros_like"};

// The gradient of these is right on average, and not for one seed. tests/python/test_distributions.py checks it.
const std::set<std::string_view> kDrawnByRejection{"random.beta", "random.gamma"};

// For the ops that the conformance cases do not call on floats. `a` is (3, 4).
const std::vector<std::string> kMoreExpressions{
    "cholesky_inverse(a[:, :3])",
    "abs(eig(sin(a[:, :3]) / 4 + diag([1, 3, 5]))[1]) * eig(sin(a[:, 1:]) / 4 + diag([1, 3, 5]))[0]",
    "eigh(a[:, :3])",
    "logdet(a[:, :3]) * slogdet(a[:, 1:])[1]",
    "lstsq(transpose(a), cos(a[0]))",
    "lu_factor(a)",
    "lu_factor(transpose(a))",
    "matrix_power(a[:, :3], -3)",
    "pinv(a)",
    "qr(a)",
    "qr(transpose(a))",
    "svd(a, False)",
    "svd(a, compute_uv=False)",
    "extract_sequences(a, 2, 1)",
    "fft((a, a * a))",
    "fft2((a, a * a))",
    "ifft2((a, a * a))",
    "irfft((a, a * a))",
    "istft((a, a * a), 4, 2, 6)",
    "kaiser(5, a[0, 0])",
    "rfft(a, 17)",
    "stft(a, 3, 1, 4, a[:, 0])",
    "image.affine_transform(reshape(a, (3, 4, 1)), ravel(sin(a))[:8] / 3, fill_mode='wrap')",
    "image.compute_homography_matrix(transpose(a[:2]), transpose(a[:2] + sin(a[1:]) / 9))",
    "image.crop_images(image.pad_images(reshape(a, (3, 4, 1)), 1, 1, 0, 0), 0, 0, 1, 1)",
    "image.elastic_transform(reshape(a, (3, 4, 1)), a[0, 0], 1.0, seed=1)",
    "image.extract_patches_3d(reshape(a, (2, 3, 2, 1)), 2, 1)",
    "image.gaussian_blur(reshape(a, (3, 4, 1)), 3, a[0, :2])",
    "image.hsv_to_rgb(reshape(a, (2, 2, 3)))",
    "image.map_coordinates(a, sin(a[:2]), 1)",
    "image.perspective_transform(reshape(a, (3, 4, 1)), transpose(a[:2]), transpose(a[:2] + sin(a[1:]) / 9))",
    "image.reconstruct_patches(image.extract_patches(reshape(a, (3, 4, 1)), 2, 1), 2, strides=1)",
    "image.rgb_to_grayscale(reshape(a, (2, 2, 3)))",
    "image.rgb_to_hsv(reshape(a, (2, 2, 3)))",
    "image.scale_and_translate(a, (2, 5), a[2, :2], a[1, 2:], (0, 1), 'lanczos3')",
    "image.sobel_edges(reshape(a, (3, 4, 1)))",
    "image.ssim(reshape(a, (3, 4, 1)), sin(reshape(a, (3, 4, 1))), filter_size=2)",
    "rnn.conv_lstm(reshape(a, (1, 3, 4, 1)), a[:2, None], a[1:, None], a[0], mask=[[False, True, True]])",
    "activation(a, 'mish')",
    "arange(a[0, 0], a[0, 0] + 2.5)",
    "array(a)",
    "associative_scan(lambda x, y: x * y, a, axis=1)",
    "batch_dot(a, a * a)",
    "bincount([0, 2, 2, 1], weights=a[0])",
    "case(argmax(a[0]), [lambda x: x, lambda x: x * a, lambda x: sin(x) * a[0]], a * a)",
    "cast(a, 'float64')",
    "ctc_decode(reshape(a, (1, 3, 4)), [3])",
    "cond(a[0, 0] > 0, lambda: cond(a[0, 1] > 0, lambda: a, lambda: exp(a) * a[1]), lambda: a * a)",
    "copy(a)",
    "custom_gradient(lambda x: (sin(x) * a, lambda upstream: upstream * cos(x) * a))(a * a)",
    "fori_loop(0, 3, lambda i, c: (c[1], tanh(c[0] @ a[:, 1:]) * c[1] + a[i, 1:]), (a[:, :3], a[:, 1:]))",
    "fori_loop(0, argmax(a[0]) + 3, lambda i, x: cond(i == 1, lambda: x * a, lambda: sin(x) + a[0]), a)",
    "fori_loop(0, 3, lambda i, x: fori_loop(0, i, lambda j, y: sin(y) * a[j] + x, x), a)",
    "full((2, 2), a[0, 0])",
    "full_like(a, a[0, 0])",
    "gather(a, [2, 0, 2])",
    "histogram(a[0], 3)",
    "l2_normalize(a, axis=1)",
    "linspace(a[0], a[1], 3)",
    "nextafter(a, 10)",
    "map(lambda row: vectorized_map(lambda x: sin(x * row), a), a)",
    "permute_dimensions(a, (1, 0))",
    "random.dropout(a, 0.5, seed=1)",
    "random.normal((3, 4), a, a * a, seed=1)",
    "random.shuffle(a, seed=1)",
    "random.truncated_normal((3, 4), a, a * a, seed=1)",
    "random.uniform((3, 4), a, a * a + 3, seed=1)",
    "rnn.gru(reshape(a, (2, 3, 2)), reshape(a, (2, 6)), reshape(cos(a), (2, 6)), reshape(sin(a), (2, 6)))",
    ("rnn.gru(reshape(a, (2, 3, 2)), reshape(a, (2, 6)), reshape(cos(a), (2, 6)), reset_after=False, "
     "recurrent_dropout_mask=a[1:, 2:])"),
    ("rnn.lstm(reshape(a, (2, 3, 2)), a[:2], a[2:], a[1], [a[:2, :1], a[1:, 3:]], "
     "[[False, True, True], [True, False, True]])"),
    "rnn.simple(rnn.simple(reshape(a, (2, 3, 2)), a[:2, :3], a[:, 1:])[1], a[:, :2], a[1:, 2:], go_backwards=True)",
    "scan(lambda h, x: (tanh(h * x + a[0]), h * x), a[1], a, reverse=True)",
    "scatter_update(a, [[0], [2], [0]], a * a)",
    "scatter_update(a, [[0], [2], [0]], a * a, reduction='mul')",
    "saturate_cast(a, 'float64')",
    "segment_prod(a, [1, 0, 1])",
    "sparsemax(a)",
    "switch(a[:, :1] > 0, a, a * a)",
    "unique(a)",
    "view(a)",
};

std::vector<json> ReadCases() {
  std::vector<json> cases;
  for (const char* name : {"ops", "seeds", "gradients"}) {
    std::ifstream file(fmt::format("tests/data/conformance/{}.jsonl", name));
    for (std::string line; std::getline(file, line);) cases.push_back(json::parse(line));
  }
  std::ifstream file("tests/data/conformance/long_tail.jsonl");
  for (std::string line; std::getline(file, line);) {
    json sample = json::parse(line);
    // The others give NaN, infinities or bits, or are gradients already.
    if (sample["id"].get<std::string>().find("/smooth/") != std::string::npos) cases.push_back(std::move(sample));
  }
  const json a = json::parse(
      R"({"dtype": "float64", "shape": [3, 4], "values": [1, -2, 3, 0.5, -1, 2, 0.25, 1.5, 0.75, 0.6, -3, 0.9]})");
  for (const std::string& expression : kMoreExpressions) {
    cases.push_back({{"expression", expression}, {"inputs", {{"a", a}}}});
  }
  return cases;
}

// Compares the slope of an expression along a random direction, as `gradients` gives it and by central differences.
class SlopeCheck {
 public:
  explicit SlopeCheck(const json& sample) {
    bench_.settings().floatx = DType::kFloat64;
    bench_.settings().image_data_format =
        ParseDataFormat(sample.value("/config/image_data_format"_json_pointer, "channels_last"));
    for (const auto& [name, input] : sample["inputs"].items()) {
      const DType dtype = ParseDType(input["dtype"].get<std::string>());
      std::vector<double> values;
      for (const json& value : input["values"]) {
        values.push_back(value.is_number() ? value.get<double>() : value == true ? 1 : 0);
      }
      const Ints sizes = input["shape"];
      bench_.Set(name, bench_.Make(IsFloat(dtype) ? DType::kFloat64 : dtype, sizes, values));
      if (!IsFloat(dtype)) continue;
      // The recorded inputs often sit on a kink or a tie, where there is no slope to measure.
      bench_.Set("noise", bench_.Random(random_, DType::kFloat64, sizes, 0.002, 0.02));
      bench_.Set(name + "_0", bench_.Eval(name + " + noise"));
      bench_.Set(name + "_direction", bench_.Random(random_, DType::kFloat64, sizes));
      floats_.push_back(name);
    }
  }

  // Returns false if there was nothing to compare: no float64 result, a point outside the domain, or a slope of zero.
  bool Run(const std::string& expression) {
    if (floats_.empty()) return false;
    MoveTo(0);
    const std::string loss = WeightedSum(expression);
    if (loss.empty() || !std::isfinite(Value(loss))) return false;
    const std::string slope = SlopeOf(loss);
    const double first = Compare(loss, slope);
    Compare(slope, SlopeOf(slope));
    return first != 0;
  }

 private:
  double Value(const std::string& scalar) { return bench_.Doubles(scalar).at(0); }

  void MoveTo(double step) {
    for (const std::string& name : floats_) {
      bench_.Set(name, bench_.Eval(fmt::format("{0}_0 + {1} * {0}_direction", name, step)));
    }
  }

  std::string WeightedSum(const std::string& expression) {
    std::string sum;
    const std::vector<AnyTensor> results = bench_.EvalAll(expression);
    for (size_t i = 0; i < results.size(); ++i) {
      const TensorType type = TypeOf(results[i]);
      if (type.dtype != DType::kFloat64) continue;
      bench_.Set(fmt::format("weights_{}", i), bench_.Random(random_, type.dtype, ToInts(type.shape)));
      const std::string result =
          results.size() > 1 ? fmt::format("({})[{}]", expression, i) : fmt::format("({})", expression);
      sum += fmt::format("{}sum(to_dense({}) * weights_{})", sum.empty() ? "" : " + ", result, i);
    }
    return sum;
  }

  std::string SlopeOf(const std::string& scalar) const {
    std::string slope = "0";
    for (const std::string& name : floats_) {
      slope += fmt::format(" + sum(gradients({1}, [{0}])[0] * {0}_direction)", name, scalar);
    }
    return slope;
  }

  double Compare(const std::string& scalar, const std::string& slope) {
    constexpr double kStep = 1e-6;
    MoveTo(kStep);
    const double ahead = Value(scalar);
    MoveTo(-kStep);
    const double behind = Value(scalar);
    MoveTo(0);
    // Where the values themselves jump within the step, as those of `a // b` may, the differences measure no slope.
    if (std::abs(ahead - 2 * Value(scalar) + behind) > std::abs(ahead - behind) / 2 + 1e-9) return 0;
    const double measured = (ahead - behind) / (2 * kStep);
    const double derived = Value(slope);
    EXPECT_NEAR(derived, measured, 1e-5 * std::abs(measured) + 1e-8 * (1 + std::abs(ahead))) << slope;
    return derived;
  }

  Workbench bench_;
  std::mt19937 random_{1};
  std::vector<std::string> floats_;
};

bool Calls(const std::string& expression, std::string_view op) {
  for (size_t at = 0; (at = expression.find(std::string(op) + '(', at)) != std::string::npos; ++at) {
    if (at == 0 || (std::isalnum(expression[at - 1]) == 0 && expression[at - 1] != '_' && expression[at - 1] != '.')) {
      return true;
    }
  }
  return false;
}

TEST(Gradients, OfAnOpThatHasNoneAreRefusedByName) {
  Workbench bench;
  bench.Set("a", bench.Eval("[[1.0, 2.0], [4.0, 3.0]]"));
  const auto refused_for = [](const std::string& op) {
    return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(op + " has no gradient"));
  };
  EXPECT_THAT([&] { bench.Eval("gradients(sum(argmax(a, axis=0)), [a])"); }, refused_for("argmax"));
  EXPECT_THAT([&] { bench.Eval("gradients(a > 0, [a])"); }, refused_for("greater"));
  EXPECT_THAT(bench.Doubles("gradients(a * (a > 2), [a])"), ::testing::ElementsAre(0, 0, 1, 1));
}

TEST(Gradients, OfEveryOpMatchFiniteDifferencesToTheSecondOrder) {
  std::set<std::string_view> checked;
  for (const json& sample : ReadCases()) {
    const std::string expression = sample["expression"];
    // A rounding to fewer bits would drown the differences, and stop_gradient is meant to disagree with them.
    const bool narrows =
        expression.find("float16") != std::string::npos || expression.find("float32") != std::string::npos;
    const bool sparse = sample.dump().find("indices\":") != std::string::npos;
    if (!sample.contains("inputs") || narrows || sparse || Calls(expression, "stop_gradient")) continue;
    SCOPED_TRACE(sample.value("id", expression));
    bool compared = false;
    EXPECT_NO_THROW(compared = SlopeCheck(sample).Run(expression));
    for (const auto& [name, op] : AllOps()) {
      if (compared && Calls(expression, name)) checked.insert(name);
    }
  }
  for (const auto& [name, op] : AllOps()) {
    EXPECT_TRUE(checked.contains(name) || kFlat.contains(name) || kDrawnByRejection.contains(name))
        << "no expression checks the gradient of " << name;
  }
}

}  // namespace
}  // namespace tensord::core
