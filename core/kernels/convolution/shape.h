#pragma once

#include <cstdint>
#include <ranges>
#include <vector>

namespace tensord::core {

inline constexpr int64_t kMostSpatialAxes = 3;

// Tap t of output o reads input o * stride + t * dilation - before, or zero if that is outside the input.
struct ConvolutionAxis {
  int64_t inputs;
  int64_t outputs;
  int64_t taps;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;

  int64_t InputOf(int64_t output, int64_t tap) const { return output * stride + tap * dilation - before; }
  bool Has(int64_t input) const { return input >= 0 && input < inputs; }
};

// An input of (images, inputs..., groups * channels) and a kernel of (taps..., channels, groups * filters) give
// (images, outputs..., groups * filters). No size is zero.
struct ConvolutionShape {
  int64_t images;
  std::vector<ConvolutionAxis> axes;
  int64_t groups;
  int64_t channels;
  int64_t filters;

  bool is_depthwise() const { return groups > 1 && channels == 1 && filters == 1; }

  // Over all axes.
  int64_t ProductOf(int64_t ConvolutionAxis::* size) const {
    int64_t product = 1;
    for (const ConvolutionAxis& axis : axes) product *= axis.*size;
    return product;
  }
};

inline constexpr int64_t kPadding = -1;

// A line is the pixels, or the taps, along the last axis. This gives the number of the input line that one line of taps
// falls on for one line of outputs, or kPadding.
inline int64_t InputLine(const ConvolutionShape& shape, int64_t output_line, int64_t tap_line) {
  int64_t line = 0;
  int64_t lines_per_step = 1;
  for (const ConvolutionAxis& axis : shape.axes | std::views::reverse | std::views::drop(1)) {
    const int64_t input = axis.InputOf(output_line % axis.outputs, tap_line % axis.taps);
    if (!axis.Has(input)) return kPadding;
    line += input * lines_per_step;
    lines_per_step *= axis.inputs;
    output_line /= axis.outputs;
    tap_line /= axis.taps;
  }
  return output_line * lines_per_step + line;
}

// The reverse: the line of outputs for which that line of taps falls on a line of inputs, or kPadding if there is none.
inline int64_t OutputLine(const ConvolutionShape& shape, int64_t input_line, int64_t tap_line) {
  int64_t line = 0;
  int64_t lines_per_step = 1;
  for (const ConvolutionAxis& axis : shape.axes | std::views::reverse | std::views::drop(1)) {
    const int64_t distance = input_line % axis.inputs - axis.InputOf(0, tap_line % axis.taps);
    if (distance < 0 || distance % axis.stride != 0 || distance / axis.stride >= axis.outputs) return kPadding;
    line += distance / axis.stride * lines_per_step;
    lines_per_step *= axis.outputs;
    input_line /= axis.inputs;
    tap_line /= axis.taps;
  }
  return input_line * lines_per_step + line;
}

}  // namespace tensord::core
