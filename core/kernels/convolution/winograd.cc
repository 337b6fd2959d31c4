#include "core/kernels/convolution/winograd.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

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

  // A packed (channels, filters) matrix for each point. It lasts as long as the kernel does, memory allowing.
  std::shared_ptr<const Buffer> Transformed(const Tensor& kernel) const {
    Ints recipe{channels_, filters_};
    if (auto kept = kernel.buffer().FindDerived(recipe)) return *std::move(kept);
    auto packed = std::make_shared<Buffer>(context_.memory, kPoints * packed_point_ * int64_t{sizeof(float)});
    context_.ParallelFor(channels_, kPoints * filters_, [&](int64_t begin, int64_t end) {
      for (int64_t channel = begin; channel < end; ++channel) {
        TransformKernel(kernel.elements<float>().data(), channel, reinterpret_cast<float*>(packed->data()));
      }
    });
    if (context_.memory.CanSpare(0)) kernel.buffer().KeepDerived(std::move(recipe), packed);
    return packed;
  }

  void RunTiles(int64_t first, int64_t count, const float* x, const float* kernel, float* y, Finisher& finish) const {
    // An odd line more keeps the points from falling on the same cache sets.
    const int64_t in_stride = (DivideRoundingUp(count * channels_, kStrip) | 1) * kStrip;
    const int64_t out_stride = (DivideRoundingUp(count * filters_, kStrip) | 1) * kStrip;
    Tensor scratch = Floats(context_, kPoints * (in_stride + out_stride) + std::max(channels_, filters_));
    float* in = scratch.mutable_elements<float>().data();
    float* out = in + kPoints * in_stride;
    float* outside = out + kPoints * out_stride;  // Stands for each pixel beyond the edges.

    std::fill_n(outside, channels_, 0.0F);
    for (int64_t i = 0; i < count; ++i) {
      context_.kernels.winograd.input(InputsOf(TileAt(first + i), x, outside).data(),
                                      Points(in + i * channels_, in_stride).data(), channels_);
    }
    const GemmShape product{count, filters_, channels_, {channels_, 1}, {}, filters_, false, strip_stride_};
    for (int point = 0; point < kPoints; ++point) {
      context_.cancellation.Check();
      context_.kernels.gemm(DType::kFloat32, product, in + point * in_stride, kernel + point * packed_point_,
                            out + point * out_stride);
    }
    for (int64_t i = 0; i < count;) {
      // A run of tiles along one row is finished together.
      const Tile start = TileAt(first + i);
      Tile tile = start;
      for (; i < count && tile.column < across_.outputs; ++i, tile.column += 2) {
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

  void TransformKernel(const float* kernel, int64_t channel, float* packed) const {
    for (int64_t filter = 0; filter < filters_; filter += kStrip) {
      std::array<const float*, kTaps> taps{};
      for (int tap = 0; tap < kTaps; ++tap) taps[tap] = kernel + (tap * channels_ + channel) * filters_ + filter;
      const auto points = Points(packed + filter / kStrip * strip_stride_ + channel * kStrip, packed_point_);
      const int64_t length = std::min(kStrip, filters_ - filter);
      context_.kernels.winograd.kernel(taps.data(), points.data(), length);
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

void RunWinograd(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& kernel,
                 Tensor& result, const Epilogue& epilogue) {
  const Winograd winograd(context, shape);
  const std::shared_ptr<const Buffer> transformed = winograd.Transformed(kernel);
  const int64_t tiles = shape.images * TilesAlong(shape.axes[0]) * TilesAlong(shape.axes[1]);
  const int64_t threads = std::min<int64_t>(context.turn.threads(), tiles / (kFewestTiles / 2));
  const int64_t per_task = DivideRoundingUp(tiles, DivideRoundingUp(tiles, threads * kTilesPerTask) * threads);
  context.turn.ForEach(DivideRoundingUp(tiles, per_task), [&](int64_t task) {
    Finisher finish(context, epilogue, result.mutable_data());
    winograd.RunTiles(task * per_task, std::min(per_task, tiles - task * per_task), x.elements<float>().data(),
                      reinterpret_cast<const float*>(transformed->data()), result.mutable_elements<float>().data(),
                      finish);
  });
}

}  // namespace tensord::core
