#include "core/kernels/convolution/channel_windows.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/kernels/indexing.h"

namespace tensord::core {
namespace {

constexpr int64_t kMostTaps = 256;
// Of the result. The epilogue finds them in the L1 cache.
constexpr int64_t kElementsAtOnce = 4096;

// Finds the taps of windows, over the images or the other way, over the results. One thread uses it.
class TapFinder {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the taps that are set are read.
  TapFinder(const ConvolutionShape& shape, const Tensor& source, const std::byte* weights)
      : shape_(shape),
        last_(shape.axes.back()),
        source_(source.data()),
        weights_(weights),
        pixel_bytes_(shape.groups * SizeOf(source.dtype())),
        tap_lines_(shape.ProductOf(&ConvolutionAxis::taps) / last_.taps) {}

  // For neighbours along the last axis, from the result's pixel `first` on: up to `most`, as long as the same taps fall
  // on padding.
  TapRun OverImages(int64_t first, int64_t most) {
    const int64_t output = first % last_.outputs;
    const int64_t room = last_.inputs - 1 - last_.InputOf(output, last_.taps - 1);
    const bool is_inside = last_.InputOf(output, 0) >= 0 && room >= 0;
    const int64_t count = is_inside ? std::min({most, last_.outputs - output, room / last_.stride + 1}) : 1;
    FindLines(first / last_.outputs, InputLine);
    used_ = 0;
    for (int64_t tap_line = 0; tap_line < tap_lines_; ++tap_line) {
      for (int64_t tap = 0; tap < last_.taps && lines_[tap_line] != kPadding; ++tap) {
        if (const int64_t input = last_.InputOf(output, tap); last_.Has(input)) {
          Add(lines_[tap_line] * last_.inputs + input, tap_line * last_.taps + tap);
        }
      }
    }
    return {{taps_.data(), used_}, count > 1 ? last_.stride * shape_.groups : 0, count, shape_.groups};
  }

  // For up to `most` pixels of a line of the images, a stride apart from `input` on, as long as the same taps reach
  // them.
  TapRun OverResults(int64_t line, int64_t input, int64_t most) {
    FindLines(line, OutputLine);
    used_ = 0;
    for (int64_t tap = 0; tap < last_.taps; ++tap) {
      const int64_t distance = input - last_.InputOf(0, tap);
      const int64_t output = distance / last_.stride;
      if (distance % last_.stride != 0 || output >= last_.outputs) continue;
      most = std::min(most, output < 0 ? -output : last_.outputs - output);
      for (int64_t tap_line = 0; tap_line < tap_lines_ && output >= 0; ++tap_line) {
        if (lines_[tap_line] != kPadding) Add(lines_[tap_line] * last_.outputs + output, tap_line * last_.taps + tap);
      }
    }
    return {{taps_.data(), used_}, shape_.groups, most, shape_.groups};
  }

 private:
  void FindLines(int64_t line, int64_t (*find)(const ConvolutionShape&, int64_t, int64_t)) {
    if (std::exchange(line_, line) == line) return;
    for (int64_t tap_line = 0; tap_line < tap_lines_; ++tap_line) lines_[tap_line] = find(shape_, line, tap_line);
  }

  void Add(int64_t pixel, int64_t tap) {
    taps_[used_++] = {source_ + pixel * pixel_bytes_, weights_ != nullptr ? weights_ + tap * pixel_bytes_ : nullptr};
  }

  const ConvolutionShape& shape_;
  ConvolutionAxis last_;
  const std::byte* source_;
  const std::byte* weights_;
  int64_t pixel_bytes_;
  int64_t tap_lines_;
  int64_t line_ = -1;
  std::array<int64_t, kMostTaps> lines_;  // Those of the source that each line of taps reads for `line_`.
  std::array<Tap, kMostTaps> taps_;
  size_t used_ = 0;
};

int64_t PixelsAtOnce(const ConvolutionShape& shape) { return DivideRoundingUp(kElementsAtOnce / 4, shape.groups) * 4; }

int64_t PixelCost(const ConvolutionShape& shape) {
  return shape.groups * DivideRoundingUp(shape.ProductOf(&ConvolutionAxis::taps), 4);
}

}  // namespace

bool SuitsChannelWindows(DType dtype, int64_t taps) { return IsFloat(dtype) && taps <= kMostTaps; }

void RunChannelWindows(const Context& context, const ConvolutionShape& shape, ScalarOp op, const Tensor& x,
                       const std::byte* weights, Tensor& result, const Epilogue& epilogue) {
  const TapKernel kernel = context.kernels.taps(op, x.dtype());
  const int64_t channels = shape.groups;
  const int64_t pixels_at_once = PixelsAtOnce(shape);
  context.ParallelFor(result.count() / channels, PixelCost(shape), [&](int64_t begin, int64_t end) {
    TapFinder finder(shape, x, weights);
    Finisher finish(context, epilogue, result.mutable_data());
    for (int64_t done = begin; begin < end; begin = done) {
      while (done < std::min(begin + pixels_at_once, end)) {
        const TapRun run = finder.OverImages(done, std::min(pixels_at_once, end - done));
        kernel(run, result.mutable_data() + done * channels * SizeOf(x.dtype()), channels);
        done += run.windows;
      }
      finish(begin * channels, (done - begin) * channels);
    }
  });
}

void SpreadChannelWindows(const Context& context, const ConvolutionShape& shape, const Tensor& y, const Tensor& weights,
                          Tensor& result, const Epilogue& epilogue) {
  const TapKernel kernel = context.kernels.taps(ScalarOp::kMultiply, y.dtype());
  const ConvolutionAxis& last = shape.axes.back();
  const int64_t channels = shape.groups;
  const int64_t stride = std::min(last.stride, last.inputs);
  context.ParallelFor(result.count() / channels, PixelCost(shape), [&](int64_t begin, int64_t end) {
    TapFinder finder(shape, y, weights.data());
    Finisher finish(context, epilogue, result.mutable_data());
    for (int64_t count = 0; begin < end; begin += count) {
      const int64_t line = begin / last.inputs;
      const int64_t first = begin % last.inputs;
      count = std::min({PixelsAtOnce(shape), last.inputs - first, end - begin});
      for (int64_t phase = 0; phase < std::min(stride, count); ++phase) {
        for (int64_t done = phase; done < count;) {
          const TapRun run = finder.OverResults(line, first + done, DivideRoundingUp(count - done, stride));
          kernel(run, result.mutable_data() + (begin + done) * channels * SizeOf(y.dtype()), stride * channels);
          done += run.windows * stride;
        }
      }
      finish(begin * channels, count * channels);
    }
  });
}

void UnpoolChannelWindows(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& y,
                          const Tensor& dy, Tensor& result) {
  const UnpoolKernel kernel = context.kernels.unpool(x.dtype());
  const int64_t pixel_bytes = shape.groups * SizeOf(x.dtype());
  const auto unpool = [&](int64_t begin, int64_t end) {
    for (TapFinder finder(shape, x, nullptr); begin < end;) {
      const TapRun run = finder.OverImages(begin, end - begin);
      kernel(run, x.data(), y.data() + begin * pixel_bytes, dy.data() + begin * pixel_bytes, result.mutable_data());
      begin += run.windows;
    }
  };
  FillWithZeros(context, result);
  // Windows may overlap, so an image is one thread's. Large ones go in turn, which keeps the tasks short.
  constexpr int64_t kMostPerTask = 64 * Context::kTaskCost;
  const int64_t pixels = shape.ProductOf(&ConvolutionAxis::outputs);
  if (pixels > kMostPerTask / PixelCost(shape)) {
    return context.SerialFor(shape.images * pixels, PixelCost(shape), unpool);
  }
  context.ParallelFor(shape.images, pixels * PixelCost(shape),
                      [&](int64_t begin, int64_t end) { unpool(begin * pixels, end * pixels); });
}

}  // namespace tensord::core
