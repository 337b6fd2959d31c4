#include "core/kernels/convolution/patches.h"

#include <algorithm>
#include <cstring>

#include "core/kernels/matmul.h"

namespace tensord::core {
namespace {

template <int64_t kChunk>
void CopyInChunks(const std::byte* from, int64_t count, std::byte* to) {
  for (int64_t done = 0; done + kChunk < count; done += kChunk) std::memcpy(to + done, from + done, kChunk);
  std::memcpy(to + count - kChunk, from + count - kChunk, kChunk);
}

// For at least 4. With few channels, a call to memcpy would cost more than the copy.
[[gnu::always_inline]] inline void CopyBytes(const std::byte* from, int64_t count, std::byte* to) {
  if (count > 128) {
    std::memcpy(to, from, count);
  } else {
    count >= 16 ? CopyInChunks<16>(from, count, to) : CopyInChunks<4>(from, count, to);
  }
}

// Any convolution is a matrix product for each group, whose left factor has a row for each output pixel: the patch
// under its window, which is (taps..., channels).
class Patches {
 public:
  Patches(const ConvolutionShape& shape, const Tensor& x)
      : shape_(shape),
        last_(shape.axes.back()),
        x_(x.data()),
        element_size_(SizeOf(x.dtype())),
        pixel_bytes_(shape.groups * shape.channels * element_size_),
        line_length_(last_.taps * shape.channels),
        taps_are_adjacent_(shape.groups == 1 && last_.dilation == 1) {}

  // Pixels that are neighbours along the last axis go together, a line of taps at a time.
  void Copy(const MadeFactor::Block& block, std::byte* to) const {
    const int64_t row_bytes = block.columns * element_size_;
    const int64_t first_tap_line = block.column / line_length_;
    const int64_t first_start = block.column % line_length_;
    for (int64_t done = 0, pixels = 0; done < block.rows; done += pixels) {
      const int64_t output_line = (block.row + done) / last_.outputs;
      const int64_t first_output = (block.row + done) % last_.outputs;
      pixels = std::min(block.rows - done, last_.outputs - first_output);
      for (int64_t column = 0, length = 0, tap_line = first_tap_line; column < block.columns; column += length) {
        const int64_t start = column == 0 ? first_start : 0;
        length = std::min(block.columns - column, line_length_ - start);
        const int64_t line = InputLine(shape_, output_line, tap_line++);
        std::byte* parts = to + done * row_bytes + column * element_size_;
        if (line == kPadding) {
          for (int64_t pixel = 0; pixel < pixels; ++pixel) {
            std::memset(parts + pixel * row_bytes, 0, length * element_size_);
          }
        } else {
          const std::byte* inputs =
              x_ + line * last_.inputs * pixel_bytes_ + block.matrix * shape_.channels * element_size_;
          CopyLines(inputs, first_output, pixels, start, length, parts, row_bytes);
        }
      }
    }
  }

 private:
  // For some neighbouring outputs, copies `length` elements of one line of each patch, from number `start` on.
  void CopyLines(const std::byte* inputs, int64_t output, int64_t count, int64_t start, int64_t length, std::byte* to,
                 int64_t row_bytes) const {
    const int64_t last_inside = taps_are_adjacent_ ? last_.inputs - last_.taps : -1;
    const int64_t skipped = start * element_size_;
    const int64_t bytes = length * element_size_;
    for (const int64_t end = output + count; output < end; ++output, to += row_bytes) {
      if (const int64_t first = last_.InputOf(output, 0); first >= 0 && first <= last_inside) {
        CopyBytes(inputs + first * pixel_bytes_ + skipped, bytes, to);
      } else {
        CopyTaps(inputs, output, start, length, to);
      }
    }
  }

  void CopyTaps(const std::byte* pixels, int64_t output, int64_t start, int64_t length, std::byte* to) const {
    for (int64_t tap = start / shape_.channels, channel = start % shape_.channels; length > 0; ++tap, channel = 0) {
      const int64_t count = std::min(shape_.channels - channel, length);
      if (const int64_t input = last_.InputOf(output, tap); last_.Has(input)) {
        CopyBytes(pixels + input * pixel_bytes_ + channel * element_size_, count * element_size_, to);
      } else {
        std::memset(to, 0, count * element_size_);
      }
      to += count * element_size_;
      length -= count;
    }
  }

  const ConvolutionShape& shape_;
  ConvolutionAxis last_;
  const std::byte* x_;
  int64_t element_size_;
  int64_t pixel_bytes_;
  int64_t line_length_;
  bool taps_are_adjacent_;
};

}  // namespace

void RunOnPatches(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& kernel,
                  Tensor& result, const Epilogue& epilogue) {
  const int64_t taps = shape.ProductOf(&ConvolutionAxis::taps);
  const Patches patches(shape, x);
  const Layout by_group{.sizes = {shape.groups, taps * shape.channels, shape.filters},
                        .strides = {shape.filters, shape.groups * shape.filters, 1}};
  const auto copy = [&](const MadeFactor::Block& block, std::byte* to) { patches.Copy(block, to); };
  MultiplyMatrices(context, MadeFactor{shape.images * shape.ProductOf(&ConvolutionAxis::outputs), copy},
                   {kernel, by_group, /*long_lived=*/true}, result, epilogue);
}

}  // namespace tensord::core
