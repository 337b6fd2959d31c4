#include "core/kernels/convolution/shape.h"

#include <ranges>

namespace tensord::core {

int64_t ConvolutionShape::ProductOf(int64_t ConvolutionAxis::* size) const {
  int64_t product = 1;
  for (const ConvolutionAxis& axis : axes) product *= axis.*size;
  return product;
}

int64_t InputLine(const ConvolutionShape& shape, int64_t output_line, int64_t tap_line) {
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

}  // namespace tensord::core
