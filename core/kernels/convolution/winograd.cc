#include "core/kernels/convolution/winograd.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

constexpr int kTaps = 9;
constexpr int kPoints = 16;  // Of a transformed tile. Each is a matrix product of its own.
constexpr int64_t kStrip = kStripBytes / sizeof(float);
constexpr int64_t kTilesPerTask = 54;

// With fewer channels the transforms outweigh what is saved, and with fewer tiles the larger kernel does.
constexpr int64_t kFewestChannels = 32;
constexpr int64_t kMostChannels = 1024;
constexpr int64_t kFewestTiles = 32;

// The pixels of a tile may differ by this factor. The largest then leaves in a sum of the others about 2^-16 of them.
constexpr float kWidestRange = 256;
// A kernel with more gaps than one in so many weights is masked, and what they hide must leave no trace at all.
constexpr int64_t kWeightsPerGap = 16;
// The three transforms multiply a magnitude by at most 4, 9/4 and 9.
constexpr float kMostGrowth = 128;
constexpr float kLargestFloat = std::numeric_limits<float>::max();

int64_t TilesAlong(const ConvolutionAxis& axis) { return DivideRoundingUp(axis.outputs, 2); }

Tensor Floats(const Context& context, int64_t count) { return {context.memory, DType::kFloat32, {count}}; }

class Winograd {
 public:
  Winograd(const Context& context, const ConvolutionShape& shape)
      : context_(context),
        down_(shape.axes[0]),
        across_(shape.axes[1]),
        channels_(shape.channels),
        filters_(shape.filters),
        strip_stride_((channels_ | 1) * kStrip),
        packed_point_(DivideRoundingUp(filters_, kStrip) * strip_stride_) {}

  // False if the kernel is not fit for this method.
  bool TakeKernel(const Tensor& kernel) {
    kernel_ = kernel.elements<float>().data();
    Recipe recipe{Recipe::Kind::kWinogradKernel, {channels_, filters_}};
    if (auto kept = kernel.buffer().FindDerived(recipe)) {
      transformed_ = *std::move(kept);
    } else {
      transformed_ = TransformKernel();
      if (context_.memory.CanSpare(0)) kernel.buffer().KeepDerived(std::move(recipe), transformed_);
    }
    return transformed_ != nullptr;
  }

  void RunTiles(int64_t first, int64_t count, const float* x, float* y, Finisher& finish) const {
    // An odd line more keeps the points from falling on the same cache sets.
    const int64_t in_stride = (DivideRoundingUp(count * channels_, kStrip) | 1) * kStrip;
    const int64_t out_stride = (DivideRoundingUp(count * filters_, kStrip) | 1) * kStrip;
    Tensor scratch = Floats(context_, kPoints * (in_stride + out_stride) + std::max(channels_, filters_));
    float* in = scratch.mutable_elements<float>().data();
    float* out = in + kPoints * in_stride;
    float* outside = out + kPoints * out_stride;  // Stands for each pixel beyond the edges.

    std::fill_n(outside, channels_, 0.0F);
    std::vector<int64_t> unfit;
    Magnitudes magnitudes{};
    for (int64_t i = 0; i < count; ++i) {
      const Tile tile = TileAt(first + i);
      const std::array<const float*, kPoints> pixels = InputsOf(tile, x, outside);
      Measure(pixels, outside, /*follows=*/i > 0 && tile.column > 0, magnitudes);
      if (!IsFit(magnitudes)) unfit.push_back(first + i);
      context_.kernels.winograd.input(pixels.data(), Points(in + i * channels_, in_stride).data(), channels_);
    }
    const GemmShape product{count, filters_, channels_, {channels_, 1}, {}, filters_, false, strip_stride_};
    for (int point = 0; point < kPoints; ++point) {
      context_.cancellation.Check();
      context_.kernels.gemm(DType::kFloat32, product, in + point * in_stride, transformed() + point * packed_point_,
                            out + point * out_stride);
    }
    if (!unfit.empty()) SumPlainly(unfit, x, outside, in, y);

    for (int64_t i = 0; i < count;) {
      // A run of tiles along one row is finished together.
      const Tile start = TileAt(first + i);
      Tile tile = start;
      for (; i < count && tile.column < across_.outputs; ++i, tile.column += 2) {
        if (std::ranges::binary_search(unfit, first + i)) continue;
        context_.kernels.winograd.output(Points(out + i * filters_, out_stride).data(),
                                         OutputsOf(tile, y, outside).data(), filters_);
      }
      finish(OutputIndex(start.image, start.row, start.column),
             (std::min(tile.column, across_.outputs) - start.column) * filters_,
             std::min<int64_t>(2, down_.outputs - start.row), across_.outputs * filters_);
    }
  }

 private:
  // By its first output.
  struct Tile {
    int64_t image;
    int64_t row;
    int64_t column;
  };

  // Of the pixels in one column of a tile, each by its largest channel.
  struct Range {
    float least = kLargestFloat;
    float most = 0;
  };
  using Magnitudes = std::array<Range, 4>;

  const float* transformed() const { return reinterpret_cast<const float*>(transformed_->data()); }
  int64_t packed_size() const { return kPoints * packed_point_; }

  // A tile that `follows` the one measured last shares two columns with it.
  void Measure(const std::array<const float*, kPoints>& pixels, const float* outside, bool follows,
               Magnitudes& columns) const {
    columns = {columns[2], columns[3]};
    for (int column = follows ? 2 : 0; column < 4; ++column) {
      Range range;
      for (int i = column; i < kPoints; i += 4) {
        if (pixels[i] == outside) continue;
        const float magnitude = LargestOf(pixels[i], channels_);
        // Zeros have no scale of their own, and are too common to rule out every tile that has them.
        range = {std::min(range.least, magnitude > 0 ? magnitude : 1), std::max(range.most, magnitude)};
      }
      columns[column] = range;
    }
  }

  bool IsFit(const Magnitudes& columns) const {
    Range all;
    for (const auto& [least, most] : columns) all = {std::min(all.least, least), std::max(all.most, most)};
    return all.most <= transformed()[packed_size()] && all.most <= all.least * kWidestRange;
  }

  // NaN counts as infinite.
  float LargestOf(const float* run, int64_t length) const {
    const float largest = context_.kernels.winograd.largest(run, length);
    return std::isnan(largest) ? std::numeric_limits<float>::infinity() : largest;
  }

  // A product for each tap, with a row for each output of the tiles. `rows` has room for their pixels.
  void SumPlainly(std::span<const int64_t> tiles, const float* x, const float* zeros, float* rows, float* y) const {
    Tensor sums = Floats(context_, 4 * std::ssize(tiles) * filters_);
    float* sum = sums.mutable_elements<float>().data();
    for (int tap = 0; tap < kTaps; ++tap) {
      context_.cancellation.Check();
      float* row = rows;
      for (const int64_t tile : tiles) {
        const std::array<const float*, kPoints> pixels = InputsOf(TileAt(tile), x, zeros);
        for (const int corner : {0, 1, 4, 5}) row = std::copy_n(pixels[corner + tap / 3 * 4 + tap % 3], channels_, row);
      }
      const GemmShape product{4 * std::ssize(tiles), filters_, channels_, {channels_, 1},
                              {filters_, 1},         filters_, tap > 0};
      context_.kernels.gemm(DType::kFloat32, product, rows, kernel_ + tap * channels_ * filters_, sum);
    }
    for (const int64_t tile : tiles) {
      for (float* pixel : OutputsOf(TileAt(tile), y, nullptr)) {
        if (pixel != nullptr) std::copy_n(sum, filters_, pixel);
        sum += filters_;
      }
    }
  }

  static std::array<float*, kPoints> Points(float* first, int64_t stride) {
    std::array<float*, kPoints> points{};
    for (int point = 0; point < kPoints; ++point) points[point] = first + point * stride;
    return points;
  }

  Tile TileAt(int64_t index) const {
    const int64_t line = index / TilesAlong(across_);
    return {line / TilesAlong(down_), line % TilesAlong(down_) * 2, index % TilesAlong(across_) * 2};
  }

  int64_t OutputIndex(int64_t image, int64_t row, int64_t column) const {
    return ((image * down_.outputs + row) * across_.outputs + column) * filters_;
  }

  std::array<const float*, kPoints> InputsOf(const Tile& tile, const float* x, const float* zeros) const {
    std::array<const float*, kPoints> pixels{};
    for (int i = 0; i < kPoints; ++i) {
      const int64_t row = down_.InputOf(tile.row, i / 4);
      const int64_t column = across_.InputOf(tile.column, i % 4);
      const bool is_inside = down_.Has(row) && across_.Has(column);
      pixels[i] = is_inside ? x + ((tile.image * down_.inputs + row) * across_.inputs + column) * channels_ : zeros;
    }
    return pixels;
  }

  std::array<float*, 4> OutputsOf(const Tile& tile, float* y, float* unwanted) const {
    std::array<float*, 4> pixels{};
    for (int i = 0; i < 4; ++i) {
      const int64_t row = tile.row + i / 2;
      const int64_t column = tile.column + i % 2;
      pixels[i] = row < down_.outputs && column < across_.outputs ? y + OutputIndex(tile.image, row, column) : unwanted;
    }
    return pixels;
  }

  // A packed (channels, filters) matrix for each point, and then the largest input that cannot overflow. Null if the
  // kernel is not fit.
  std::shared_ptr<const Buffer> TransformKernel() const {
    auto buffer = std::make_shared<Buffer>(context_.memory, (packed_size() + 1) * int64_t{sizeof(float)});
    auto* packed = reinterpret_cast<float*>(buffer->data());
    std::vector<float> largest(channels_);
    std::atomic<int64_t> gaps = 0;
    context_.ParallelFor(channels_, kPoints * filters_, [&](int64_t begin, int64_t end) {
      for (int64_t channel = begin; channel < end; ++channel) {
        TransformChannel(channel, packed);
        const std::array<const float*, kTaps> taps = TapsOf(channel, 0);
        gaps += context_.kernels.winograd.count_gaps(taps.data(), filters_);
        for (const float* tap : taps) largest[channel] = std::max(largest[channel], LargestOf(tap, filters_));
      }
    });
    const float weight = std::max(std::ranges::max(largest), 1.0F);
    if (weight > kLargestFloat / kMostGrowth || gaps * kWeightsPerGap > kTaps * channels_ * filters_) return nullptr;
    packed[packed_size()] = kLargestFloat / kMostGrowth / weight / static_cast<float>(channels_);
    return buffer;
  }

  std::array<const float*, kTaps> TapsOf(int64_t channel, int64_t filter) const {
    std::array<const float*, kTaps> taps{};
    for (int tap = 0; tap < kTaps; ++tap) taps[tap] = kernel_ + (tap * channels_ + channel) * filters_ + filter;
    return taps;
  }

  void TransformChannel(int64_t channel, float* packed) const {
    for (int64_t filter = 0; filter < filters_; filter += kStrip) {
      const auto points = Points(packed + filter / kStrip * strip_stride_ + channel * kStrip, packed_point_);
      const int64_t length = std::min(kStrip, filters_ - filter);
      context_.kernels.winograd.kernel(TapsOf(channel, filter).data(), points.data(), length);
      for (float* strip : points) std::fill(strip + length, strip + kStrip, 0.0F);
    }
  }

  const Context& context_;
  ConvolutionAxis down_;
  ConvolutionAxis across_;
  int64_t channels_;
  int64_t filters_;
  int64_t strip_stride_;
  int64_t packed_point_;  // In floats.
  const float* kernel_ = nullptr;
  std::shared_ptr<const Buffer> transformed_;  // It lasts as long as the kernel does, memory allowing.
};

}  // namespace

bool SuitsWinograd(const ConvolutionShape& shape, DType dtype) {
  const auto is_plain = [](const ConvolutionAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return dtype == DType::kFloat32 && shape.groups == 1 && shape.axes.size() == 2 &&
         std::ranges::all_of(shape.axes, is_plain) && std::min(shape.channels, shape.filters) >= kFewestChannels &&
         std::max(shape.channels, shape.filters) <= kMostChannels &&
         shape.ProductOf(&ConvolutionAxis::outputs) >= 4 * kFewestTiles;
}

bool TryWinograd(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& kernel,
                 Tensor& result, const Epilogue& epilogue) {
  Winograd winograd(context, shape);
  if (!winograd.TakeKernel(kernel)) return false;
  const int64_t tiles = shape.images * TilesAlong(shape.axes[0]) * TilesAlong(shape.axes[1]);
  const int64_t threads = std::min<int64_t>(context.turn.threads(), tiles / (kFewestTiles / 2));
  const int64_t per_task = DivideRoundingUp(tiles, DivideRoundingUp(tiles, threads * kTilesPerTask) * threads);
  context.turn.ForEach(DivideRoundingUp(tiles, per_task), [&](int64_t task) {
    Finisher finish(context, epilogue, result.mutable_data());
    winograd.RunTiles(task * per_task, std::min(per_task, tiles - task * per_task), x.elements<float>().data(),
                      result.mutable_elements<float>().data(), finish);
  });
  return true;
}

}  // namespace tensord::core
