#pragma once

#include <vector>

#include "core/graph/graph.h"
#include "core/graph/windows.h"
#include "core/kernels/convolution/shape.h"
#include "core/kernels/scalar_op.h"

// Convolutions, on operands of one compute type whose shapes the caller has checked against each other.
namespace tensord::core {

// Images of (batch, spatial..., groups * channels) and a kernel of (taps..., channels, groups * filters) give
// (batch, windows..., groups * filters). As in Keras, the kernel is not flipped.
Value Convolve(Value images, Value kernel, const Slides& slides);

// Its transpose, which takes a tensor shaped like that result to images of `shape`.
Value ConvolveBackwards(Value y, Value kernel, const Slides& slides, const Shape& shape);

// For the kernels: how windows slide over images of those sizes, and whether they can take each channel by itself.
std::vector<ConvolutionAxis> AxesOfSlides(const Ints& encoded_slides, const Ints& images);
bool SuitsChannelKernels(Value images, const Slides& slides);

ConvolutionShape ShapeOfConvolution(const Ints& encoded_slides, const Ints& images, const Ints& kernel);

// If so, its inputs are the images and the kernel, and its attributes the encoded slides.
bool IsConvolution(Value x);

}  // namespace tensord::core
