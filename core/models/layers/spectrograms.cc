#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/models/layer.h"
#include "core/models/layers/stft_kernel.h"

namespace tensord::core {
namespace {

// Keras takes a zero for None.
double NumberOr(const Config& config, std::string_view option, double fallback) {
  return config.Number(option) != 0 ? config.Number(option) : fallback;
}

// How much each bin of a spectrum counts for each band. The bands are triangles, evenly spaced in mels.
Expr MelWeights(const Layer& layer, int64_t bins, DType dtype) {
  constexpr double kBreakFrequency = 700;
  const Config& config = layer.config();
  const OpContext& context = layer.tracing().context;
  const int64_t bands = config.Int("num_mel_bins");
  const double nyquist = config.Number("sampling_rate") / 2;
  const double lowest = std::log1p(config.Number("min_freq") / kBreakFrequency);
  const double highest = std::log1p(NumberOr(config, "max_freq", std::trunc(nyquist)) / kBreakFrequency);
  const auto counting = [&](int64_t count) { return Op(context, "arange", {count}, {{"dtype", DType::kFloat64}}); };

  const Expr bin = ExpandDims(counting(bins), 1);
  const Expr mels =
      Op("log1p", {bin * (nyquist / static_cast<double>(std::max<int64_t>(bins - 1, 1)) / kBreakFrequency)});
  const Expr place = (mels - lowest) * ((static_cast<double>(bands) + 1) / (highest - lowest));
  return Cast(Where(bin, Maximum(1 - Abs(place - 1 - counting(bands)), 0), 0), dtype);
}

// The floor follows the loudest of the whole batch, as in Keras.
Expr ToDecibels(const Config& config, const Expr& power) {
  const double least = config.Number("min_power");
  const double reference = std::max(std::abs(config.Number("ref_power")), least);
  const Expr decibels = 10 * Op("log10", {Maximum(power, least)}) - 10 * std::log10(reference);
  return Maximum(decibels, Op("max", {decibels}) - config.Number("top_db"));
}

Expr MelSpectrogram(Layer& layer, const Expr& x) {
  const Config& config = layer.config();
  const Expr signal = AtLeastFloat32(Cast(x, layer.dtype()));
  const int64_t fft_length = config.Int("fft_length");
  const int64_t length = config.Number("sequence_length") != 0 ? config.Int("sequence_length") : fft_length;
  const std::vector<Expr> parts =
      Op("stft", {signal, length, config.Int("sequence_stride"), fft_length, config.Value("window")}).Items();
  const Expr squares = Square(parts[0]) + Square(parts[1]);
  const double exponent = config.Number("mag_exp");
  const Expr power = exponent == 2 ? squares : Op("power", {Sqrt(squares), exponent});
  const Expr bands = Op("matmul", {power, MelWeights(layer, fft_length / 2 + 1, signal.dtype())});
  return Cast(Op("swapaxes", {config.Flag("power_to_db") ? ToDecibels(config, bands) : bands, -1, -2}), layer.dtype());
}

// One part of the spectra of (batch, channels, time), as (batch, channels, frames, bins). Its kernel can be trained.
Expr SpectrumPart(Layer& layer, const Expr& x, StftPart part) {
  const Config& config = layer.config();
  const int64_t length = config.Int("frame_length");
  const int64_t bins = StftBins(config);
  const Expr kernel = layer.Weight(part == StftPart::kReal ? "real_kernel" : "imag_kernel", {length, 1, bins},
                                   {.initializer = [&] { return StftKernel(layer, part); }});
  const int64_t step = config.Has("frame_step") ? config.Int("frame_step") : length / 2;
  const Expr y = Op("conv", {Reshape(x, {Product({x.Size(0), x.Size(1)}), x.Size(2), 1}), kernel, step,
                             config.Text("padding"), "channels_last"});
  return Reshape(y, {x.Size(0), x.Size(1), y.Size(1), bins});
}

Expr SpectraInMode(Layer& layer, const Expr& x) {
  const std::string_view mode = layer.config().Text("mode");
  if (mode == "real" || mode == "imag") {
    return SpectrumPart(layer, x, mode == "real" ? StftPart::kReal : StftPart::kImaginary);
  }
  const Expr real = SpectrumPart(layer, x, StftPart::kReal);
  const Expr imaginary = SpectrumPart(layer, x, StftPart::kImaginary);
  if (mode == "angle") return Op("arctan2", {imaginary, real});
  if (mode == "stft") return Op("concatenate", {List({real, imaginary}), -1});
  const Expr power = Square(real) + Square(imaginary);
  if (mode == "psd") {
    // All bins but the first and the last stand for a negative frequency too.
    const Expr bin = Op(layer.tracing().context, "arange", {power.Size(-1)});
    return Where(Op("mod", {bin, std::max<int64_t>(StftBins(layer.config()) - 1, 1)}), 2 * power, power);
  }
  const Expr magnitude = Sqrt(Maximum(power, Epsilon(x)));
  return mode == "magnitude" ? magnitude : Log(Maximum(magnitude, Epsilon(x)));
}

Expr StftSpectrogram(Layer& layer, const Expr& x) {
  layer.CheckRank(x, 3);
  const bool channels_first = layer.channels_first();
  const Expr y = SpectraInMode(layer, Cast(channels_first ? x : Op("swapaxes", {x, 1, 2}), layer.dtype()));
  if (layer.config().Flag("expand_dims")) return channels_first ? y : Op("moveaxis", {y, 1, -1});
  const Expr merged = Reshape(Op("swapaxes", {y, 1, 2}), {y.Size(0), y.Size(2), Product({y.Size(1), y.Size(3)})});
  return channels_first ? Op("swapaxes", {merged, 1, 2}) : merged;
}

}  // namespace

void DefineSpectrogramLayers(LayerTable& table) {
  table.Define("MelSpectrogram",
               "fft_length:count=2048 sequence_stride:count=512 sequence_length:integer=null window:any=hann "
               "sampling_rate:number=16000 num_mel_bins:count=128 min_freq:number=20 max_freq:number=null "
               "power_to_db=true top_db:number=80 mag_exp:number=2 min_power:number=1e-10 ref_power:number=1",
               MelSpectrogram);
  table.Define("STFTSpectrogram",
               std::string("mode=log|magnitude|psd|real|imag|angle|stft frame_length:count=256 frame_step:count=null "
                           "fft_length:count=null window:any=hann periodic=false scaling=density|spectrum|null "
                           "padding=valid|same expand_dims=false") +
                   kDataFormatOption,
               StftSpectrogram);
}

}  // namespace tensord::core
