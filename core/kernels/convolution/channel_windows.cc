#include "core/kernels/convolution/channel_windows.h"

#include <algorithm>
#include <array>

namespace tensord::core {
namespace {

constexpr int64_t kMostTaps = 256;
// Of the result. The epilogue finds them in the L1 cache.
constexpr int64_t kElementsAtOnce = 4096;

class ChannelWindows {
 public:
  ChannelWindows(const ConvolutionShape& shape, TapKernel kernel, const Tensor& x, const std::byte* weights,
                 Tensor& result)
      : shape_(shape),
        last_(shape.axes.back()),
        kernel_(kernel),
        x_(x.data()),
        weights_(weights),
        result_(result.mutable_data()),
        pixel_bytes_(shape.groups * SizeOf(x.dtype())),
        tap_lines_(shape.ProductOf(&ConvolutionAxis::taps) / last_.taps) {}

  // Computes some neighbours along the last axis, from the result's pixel `first` on, and tells how many: up to `most`,
  // as long as the same taps fall on padding.
  int64_t Run(int64_t first, int64_t most) const {
    const int64_t output = first % last_.outputs;
    const int64_t room = last_.inputs - 1 - last_.InputOf(output, last_.taps - 1);
    const bool is_inside = last_.InputOf(output, 0) >= 0 && room >= 0;
    const int64_t count = is_inside ? std::min({most, last_.outputs - output, room / last_.stride + 1}) : 1;

    std::array<Tap, kMostTaps> taps;  // NOLINT(cppcoreguidelines-pro-type-member-init): only those set are read.
    size_t used = 0;
    for (int64_t tap_line = 0; tap_line < tap_lines_; ++tap_line) {
      const int64_t line = InputLine(shape_, first / last_.outputs, tap_line);
      for (int64_t tap = 0; tap < last_.taps && line != kPadding; ++tap) {
        const int64_t input = last_.InputOf(output, tap);
        if (!last_.Has(input)) continue;
        taps[used++] = {x_ + (line * last_.inputs + input) * pixel_bytes_,
                        weights_ != nullptr ? weights_ + (tap_line * last_.taps + tap) * pixel_bytes_ : nullptr};
      }
    }
    kernel_({taps.data(), used}, count > 1 ? last_.stride * shape_.groups : 0, count, shape_.groups,
            result_ + first * pixel_bytes_);
    return count;
  }

 private:
  const ConvolutionShape& shape_;
  ConvolutionAxis last_;
  TapKernel kernel_;
  const std::byte* x_;
  const std::byte* weights_;
  std::byte* result_;
  int64_t pixel_bytes_;
  int64_t tap_lines_;
};

}  // namespace

bool SuitsChannelWindows(DType dtype, int64_t taps) { return IsFloat(dtype) && taps <= kMostTaps; }

void RunChannelWindows(const Context& context, const ConvolutionShape& shape, ScalarOp op, const Tensor& x,
                       const std::byte* weights, Tensor& result, const Epilogue& epilogue) {
  const ChannelWindows windows(shape, context.kernels.taps(op, x.dtype()), x, weights, result);
  const int64_t channels = shape.groups;
  const int64_t pixels_at_once = DivideRoundingUp(kElementsAtOnce / 4, channels) * 4;
  const int64_t pixel_cost = channels * DivideRoundingUp(shape.ProductOf(&ConvolutionAxis::taps), 4);
  context.ParallelFor(result.count() / channels, pixel_cost, [&](int64_t begin, int64_t end) {
    Finisher finish(context, epilogue, result.mutable_data());
    for (int64_t done = begin; begin < end; begin = done) {
      while (done < std::min(begin + pixels_at_once, end)) {
        done += windows.Run(done, std::min(pixels_at_once, end - done));
      }
      finish(begin * channels, (done - begin) * channels);
    }
  });
}

}  // namespace tensord::core
