#include "core/models/layers/stft_kernel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/error.h"

namespace tensord::core {
namespace {

// The window of that name, at `phase` from 0 to 1.
double NamedWindowAt(const Json& name, double phase) {
  static const std::map<std::string_view, std::vector<double>> cosine_sums{
      {"boxcar", {1}},
      {"hann", {0.5, -0.5}},
      {"hamming", {0.54, -0.46}},
      {"blackman", {0.42, -0.5, 0.08}},
      {"blackmanharris", {0.35875, -0.48829, 0.14128, -0.01168}}};
  if (name == "bartlett") return 1 - std::abs(2 * phase - 1);
  const auto found = cosine_sums.find(name.is_string() ? name.get<std::string_view>() : "");
  if (found == cosine_sums.end()) {
    throw InvalidArgument(
        "'window' is {}; give bartlett, blackman, blackmanharris, boxcar, hamming, hann, null or a list of "
        "frame_length numbers",
        Excerpt(name));
  }
  double sum = 0;
  for (double harmonic = 0; const double weight : found->second) {
    sum += weight * std::cos(2 * std::numbers::pi * harmonic++ * phase);
  }
  return sum;
}

std::vector<double> ScaledWindow(const Config& config, int64_t length) {
  std::vector<double> window(length, 1);
  const Json& given = config["window"];
  if (given.is_null()) return window;
  const bool is_listed =
      given.is_array() && std::ssize(given) == length && std::ranges::all_of(given, &Json::is_number);
  const auto period = static_cast<double>(config.Flag("periodic") ? length : length - 1);
  double squares = 0;
  double magnitudes = 0;
  for (int64_t i = 0; i < length; ++i) {
    window[i] =
        is_listed ? given[i].get<double>() : NamedWindowAt(given, length == 1 ? 0.5 : static_cast<double>(i) / period);
    squares += window[i] * window[i];
    magnitudes += std::abs(window[i]);
  }
  if (!config.Has("scaling")) return window;
  for (double& weight : window) weight /= config.Text("scaling") == "density" ? std::sqrt(squares) : magnitudes;
  return window;
}

}  // namespace

int64_t StftBins(const Config& config) {
  const int64_t length = config.Int("frame_length");
  if (!config.Has("fft_length")) return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(length)) / 2 + 1);
  if (config.Int("fft_length") < length) {
    throw InvalidArgument("'fft_length' is {}, but must be at least 'frame_length', {}", config.Int("fft_length"),
                          length);
  }
  return config.Int("fft_length") / 2 + 1;
}

Initializer StftKernel(const Layer& layer, StftPart part) {
  constexpr int64_t kCopies = 8;  // Made on the way to the initializer's text.
  const Config& config = layer.config();
  if (config.Has("keras_version")) return Zeros();
  const int64_t length = config.Int("frame_length");
  const int64_t bins = StftBins(config);
  const Resources& resources = layer.tracing().context.resources;
  const Charge charge(resources.memory, (Dim(length) * bins * kCopies * sizeof(Argument)).value());

  const double radians = -std::numbers::pi / static_cast<double>(std::max<int64_t>(bins - 1, 1));
  Argument::List kernel;
  for (int64_t time = 0; const double weight : ScaledWindow(config, length)) {
    resources.cancellation.Check();
    Argument::List waves;
    for (int64_t bin = 0; bin < bins; ++bin) {
      const double angle = radians * static_cast<double>(time * bin);
      waves.items.emplace_back(Scalar(weight * (part == StftPart::kReal ? std::cos(angle) : std::sin(angle))));
    }
    kernel.items.emplace_back(Argument::List{{Argument(std::move(waves))}});
    ++time;
  }
  return Initializer::FromConfig("Constant", {{Argument(std::move(kernel))}});
}

}  // namespace tensord::core
