#include "core/kernels/convolution/patches.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <utility>

#include "core/kernels/matmul.h"
#include "core/kernels/narrow/product.h"

namespace tensord::core {
namespace {

constexpr std::array<double, LocatedRows::kLongestRow> kZeros{};

// Any convolution is a matrix product for each group, whose left factor has a row for each output pixel: the patch
// under its window, which is (taps..., channels). Its runs are lines of taps where those lie side by side, and
// otherwise single taps. They are read where they lie, but for lines that are partly padding.
class Patches {
 public:
  Patches(const ConvolutionShape& shape, const Tensor& x)
      : shape_(shape),
        last_(shape.axes.back()),
        x_(x.data()),
        element_size_(SizeOf(x.dtype())),
        pixel_bytes_(shape.groups * shape.channels * element_size_),
        taps_per_run_(shape.groups == 1 && last_.dilation == 1 ? last_.taps : 1) {}

  int64_t run_length() const { return taps_per_run_ * shape_.channels; }

  // Pixels that are neighbours along the last axis go together.
  void Locate(const LocatedFactor::Block& block, const std::byte** starts, std::byte* scratch) const {
    const int64_t skipped = block.column % run_length();
    const int64_t length = std::min(block.columns, run_length());
    for (int64_t column = block.column; column < block.column + block.columns; column += length) {
      const int64_t tap = column / run_length() * taps_per_run_;
      for (int64_t done = 0, pixels = 0; done < block.rows; done += pixels, starts += pixels) {
        const int64_t output = (block.row + done) % last_.outputs;
        pixels = std::min(block.rows - done, last_.outputs - output);
        const int64_t line = InputLine(shape_, (block.row + done) / last_.outputs, tap / last_.taps);
        if (line == kPadding) {
          std::fill_n(starts, pixels, zeros());
          continue;
        }
        const std::byte* inputs =
            x_ + line * last_.inputs * pixel_bytes_ + block.matrix * shape_.channels * element_size_;
        LocateRuns(inputs, last_.InputOf(output, tap % last_.taps), skipped, length, {starts, starts + pixels},
                   scratch);
      }
    }
  }

 private:
  static const std::byte* zeros() { return reinterpret_cast<const std::byte*>(kZeros.data()); }

  // For neighbours whose first run begins at the pixel `first` of a line: `length` elements of each, after `skipped`.
  void LocateRuns(const std::byte* line, int64_t first, int64_t skipped, int64_t length,
                  std::span<const std::byte*> starts, std::byte*& scratch) const {
    const int64_t last_inside = last_.inputs - taps_per_run_;
    const int64_t stride = last_.stride;
    const int64_t pixel_bytes = pixel_bytes_;
    const int64_t skipped_bytes = skipped * element_size_;
    for (size_t i = 0; i < starts.size(); ++i) {
      const int64_t pixel = first + static_cast<int64_t>(i) * stride;
      starts[i] = pixel >= 0 && pixel <= last_inside ? line + pixel * pixel_bytes + skipped_bytes
                                                     : CopyEdge(line, pixel, skipped, length, scratch);
    }
  }

  const std::byte* CopyEdge(const std::byte* line, int64_t pixel, int64_t skipped, int64_t length,
                            std::byte*& scratch) const {
    if (pixel <= -taps_per_run_ || pixel >= last_.inputs) return zeros();
    const int64_t start = pixel * shape_.channels + skipped;
    const int64_t begin = std::max<int64_t>(start, 0);
    const int64_t end = std::min(start + length, last_.inputs * shape_.channels);
    if (begin >= end) return zeros();
    std::memset(scratch, 0, length * element_size_);
    std::memcpy(scratch + (begin - start) * element_size_, line + begin * element_size_, (end - begin) * element_size_);
    return std::exchange(scratch, scratch + length * element_size_);
  }

  const ConvolutionShape& shape_;
  ConvolutionAxis last_;
  const std::byte* x_;
  int64_t element_size_;
  int64_t pixel_bytes_;
  int64_t taps_per_run_;
};

}  // namespace

void RunOnPatches(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& kernel,
                  Tensor& result, const Epilogue& epilogue, std::optional<Narrowing> narrowing) {
  const int64_t taps = shape.ProductOf(&ConvolutionAxis::taps);
  const Patches patches(shape, x);
  const Layout by_group{.sizes = {shape.groups, taps * shape.channels, shape.filters},
                        .strides = {shape.filters, shape.groups * shape.filters, 1}};
  const auto locate = std::bind_front(&Patches::Locate, &patches);
  const LocatedFactor left{shape.images * shape.ProductOf(&ConvolutionAxis::outputs), patches.run_length(), 1, locate};
  const Factor right{kernel, by_group, /*long_lived=*/true};
  if (narrowing) {
    return MultiplyNarrow(context, *narrowing, left, {right, taps * shape.channels, shape.filters}, result, epilogue);
  }
  MultiplyMatrices(context, left, right, result, epilogue);
}

}  // namespace tensord::core
