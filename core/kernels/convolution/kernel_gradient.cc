#include "core/kernels/convolution/kernel_gradient.h"

#include <algorithm>
#include <array>

#include "core/kernels/matmul.h"
#include "core/kernels/reduction.h"

namespace tensord::core {
namespace {

// Both methods sum the pixels in chunks, which bounds a task and keeps the sums accurate. `fill` gives the partial
// sums, as (outer, chunks, inner).
void SumChunks(const Context& context, int64_t outer, int64_t chunks, Tensor& result, FunctionRef<void(Tensor&)> fill) {
  if (chunks == 1) return fill(result);
  const int64_t inner = result.count() / outer;
  Tensor partials(context.memory, result.dtype(), {outer, chunks, inner});
  fill(partials);
  RunReduction(context, {ScalarOp::kAdd, outer, chunks, inner},
               BlockProgram::Identity(result.dtype(), partials.count()), std::array{partials.data()}, result);
}

// The input pixel under a tap of the window of an output pixel.
int64_t PixelUnder(const ConvolutionShape& shape, int64_t output, int64_t tap) {
  const ConvolutionAxis& last = shape.axes.back();
  return InputLine(shape, output / last.outputs, tap / last.taps) * last.inputs +
         last.InputOf(output % last.outputs, tap % last.taps);
}

// The transposed patches times `dy`. A run is a line of windows.
void MultiplyPatches(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& dy,
                     Tensor& result) {
  constexpr int64_t kFewestPixels = 2048;
  const ConvolutionAxis& last = shape.axes.back();
  const int64_t lines = shape.images * shape.ProductOf(&ConvolutionAxis::outputs) / last.outputs;
  int64_t chunks = std::clamp<int64_t>(lines * last.outputs / kFewestPixels, 1, lines);
  while (lines % chunks != 0) --chunks;
  const int64_t pixels = lines / chunks * last.outputs;
  const int64_t rows = shape.ProductOf(&ConvolutionAxis::taps) * shape.channels;
  const int64_t size = SizeOf(x.dtype());
  const int64_t pixel_length = shape.groups * shape.channels;

  const auto locate = [&](const LocatedFactor::Block& block, const std::byte** starts, std::byte* /*scratch*/) {
    const int64_t first = block.matrix / shape.groups * pixels + block.column;
    const int64_t corner = PixelUnder(shape, first, 0);
    for (int64_t row = 0, count = 0; row < block.rows; row += count) {
      const int64_t channel = (block.row + row) % shape.channels;
      const int64_t pixel = PixelUnder(shape, first, (block.row + row) / shape.channels);
      const std::byte* start =
          x.data() + (pixel * pixel_length + block.matrix % shape.groups * shape.channels + channel) * size;
      count = std::min(shape.channels - channel, block.rows - row);
      for (int64_t i = 0; i < count; ++i) starts[row + i] = start + i * size;
    }
    for (int64_t run = 1; run * last.outputs < block.columns; ++run) {
      const int64_t shift = (PixelUnder(shape, first + run * last.outputs, 0) - corner) * pixel_length * size;
      std::transform(starts, starts + block.rows, starts + run * block.rows,
                     [=](const std::byte* start) { return start + shift; });
    }
  };
  const int64_t filters = shape.groups * shape.filters;
  const Layout by_chunk{.sizes = {chunks, shape.groups, pixels, shape.filters},
                        .strides = {pixels * filters, shape.filters, filters, 1}};
  SumChunks(context, rows, chunks, result, [&](Tensor& sums) {
    MultiplyMatrices(context, LocatedFactor{rows, last.outputs, last.stride * pixel_length, locate}, {dy, by_chunk},
                     sums);
  });
}

// The depthwise loop with the parts exchanged: each pixel of `dy` is a tap, and each tap of a line a window.
void MultiplyChannels(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& dy,
                      Tensor& result) {
  constexpr int64_t kMostPixels = 256;
  constexpr int64_t kManyTaps = 256;  // Even one chunk is then long.
  const ConvolutionAxis& last = shape.axes.back();
  const int64_t taps = shape.ProductOf(&ConvolutionAxis::taps);
  const int64_t pixels = dy.count() / shape.groups;
  const int64_t pixel_bytes = shape.groups * SizeOf(x.dtype());
  const int64_t chunks = DivideRoundingUp(pixels, kMostPixels);
  const TapKernel kernel = context.kernels.taps(ScalarOp::kMultiply, x.dtype());

  const auto sum_chunk = [&](int64_t first, int64_t count, std::byte* sums) {
    std::array<Tap, kMostPixels> list;  // NOLINT(cppcoreguidelines-pro-type-member-init): only those set are read.
    for (int64_t tap = 0; tap < taps; tap += last.taps) {
      if (taps > kManyTaps) context.cancellation.Check();
      for (int64_t i = 0; i < count;) {
        int64_t pixel = PixelUnder(shape, first + i, tap);
        for (const int64_t end = std::min(i + last.outputs - (first + i) % last.outputs, count); i < end;
             ++i, pixel += last.stride) {
          list[i] = {x.data() + pixel * pixel_bytes, dy.data() + (first + i) * pixel_bytes};
        }
      }
      kernel({std::span(list).first(count), last.dilation * shape.groups, last.taps, shape.groups},
             sums + tap * pixel_bytes, shape.groups);
    }
  };
  SumChunks(context, 1, chunks, result, [&](Tensor& sums) {
    context.ParallelFor(chunks, kMostPixels * result.count() / 4, [&](int64_t begin, int64_t end) {
      for (int64_t chunk = begin; chunk < end; ++chunk) {
        const int64_t first = chunk * kMostPixels;
        sum_chunk(first, std::min(kMostPixels, pixels - first), sums.mutable_data() + chunk * result.bytes());
      }
    });
  });
}

}  // namespace

void RunKernelGradient(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& dy,
                       Tensor& result) {
  (shape.is_depthwise() ? MultiplyChannels : MultiplyPatches)(context, shape, x, dy, result);
}

}  // namespace tensord::core
