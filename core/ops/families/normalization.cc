#include <optional>
#include <vector>

#include "core/base/error.h"
#include "core/graph/reduce.h"
#include "core/ops/families/linear_algebra.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;
using OptionalValue = std::optional<Value>;

double OrEpsilon(Value x, std::optional<double> epsilon) { return epsilon.value_or(x.graph().settings().epsilon); }

Value AtLeastFloat32(Value x) { return Cast(x, x.dtype() == DType::kFloat64 ? x.dtype() : DType::kFloat32); }
Value AtLeastVector(Value x) { return x.rank() == 0 ? Flatten(x) : x; }

Value MeanSquare(Value x, const Ints& axes) { return Mean(x * x, axes, /*keepdims=*/true); }

// A parameter that broadcasts to `x`, in its dtype.
Value Stretch(std::string_view name, Value parameter, Value x) {
  try {
    return BroadcastTo(Cast(parameter, x.dtype()), x.shape());
  } catch (const Error& error) {
    throw error.At(name);
  }
}

// The same for one that may have just the sizes of `axes`.
Value StretchAlong(std::string_view name, Value parameter, Value x, const Ints& axes) {
  if (parameter.rank() == x.rank() || axes == Ints{x.rank() - 1}) return Stretch(name, parameter, x);
  Shape shape(x.rank(), 1);
  for (const int64_t axis : axes) shape[axis] = x.size(axis);
  return Stretch(name, Differ(parameter.count(), ElementCount(shape)) ? parameter : Reshape(parameter, shape), x);
}

std::vector<Value> Moments(Value x, const Axes& axis, bool keepdims, bool synchronized) {
  if (synchronized) throw InvalidArgument("synchronized=True is not supported, since a session has one device");
  const Ints axes = AxesOf(x, axis);
  const Value wide = AtLeastFloat32(x);
  const Value mean = Mean(wide, axes, /*keepdims=*/true);
  std::vector moments{mean, Variance(wide, mean, axes)};
  for (Value& moment : moments) {
    constexpr double kLargestFloat16 = 65504;
    if (x.dtype() == DType::kFloat16) moment = Minimum(Maximum(moment, -kLargestFloat16), kLargestFloat16);
    moment = Keep(keepdims, IsFloat(x.dtype()) ? Cast(moment, x.dtype()) : moment, axes);
  }
  return moments;
}

Value BatchNormalization(Value x, Value mean, Value variance, int64_t axis, OptionalValue offset, OptionalValue scale,
                         double epsilon) {
  axis = NormalizeAxis(axis, x.rank());
  const DType dtype = CommonType({x, mean, variance, offset.value_or(x), scale.value_or(x), epsilon});
  const auto per_channel = [&](std::string_view name, Value parameter) {
    if (!MayEqual(parameter.shape(), {x.size(axis)})) {
      throw InvalidArgument("{} has shape {}, but must be a vector of {}, as axis {} of shape {} is", name,
                            parameter.shape(), x.size(axis), axis, x.shape());
    }
    return Reshape(Widen(Cast(parameter, dtype)), Splice(Shape(x.rank() - axis, 1), 0, 1, {x.size(axis)}));
  };
  const Value deviation = Sqrt(per_channel("variance", variance) + epsilon);
  const Value factor = scale ? per_channel("scale", *scale) / deviation : 1 / deviation;
  // As in Keras, the mean goes into the shift, which leaves one product and one sum for each element.
  const Value scaled_mean = per_channel("mean", mean) * factor;
  const Value shift = offset ? per_channel("offset", *offset) - scaled_mean : -scaled_mean;
  return Cast(Widen(Cast(x, dtype)) * factor + shift, dtype);
}

Value LayerNormalization(Value x, OptionalValue gamma, OptionalValue beta, const Ints& axis,
                         std::optional<double> epsilon, bool rms_scaling) {
  const Ints axes = AxesOf(x, axis);
  const Value wide = AtLeastFloat32(x);
  const Value centred = wide - Mean(wide, axes, /*keepdims=*/true);
  Value y = (rms_scaling ? wide : centred) * (1 / Sqrt(MeanSquare(centred, axes) + OrEpsilon(x, epsilon)));
  if (gamma) y = y * StretchAlong("gamma", *gamma, y, axes);
  if (beta && !rms_scaling) y = y + StretchAlong("beta", *beta, y, axes);
  return Cast(y, x.dtype());
}

Value RmsNormalization(Value x, OptionalValue scale, const Axes& axis, std::optional<double> epsilon) {
  const Value wide = AtLeastFloat32(AtLeastVector(x));
  const Value y = wide * (1 / Sqrt(MeanSquare(wide, AxesOf(wide, axis)) + OrEpsilon(x, epsilon)));
  return Cast(scale ? y * Stretch("scale", *scale, y) : y, x.dtype());
}

// The floor is applied before the root, whose gradient at zero is infinite.
Value ToUnitLength(Value x, const Ints& axes, double least_square) {
  return x * (1 / Sqrt(Maximum(Reduce(kAdd, x * x, axes), least_square)));
}

Value Normalize(Value x, const Axes& axis, int64_t order, std::optional<double> epsilon) {
  if (order < 1) throw InvalidArgument("order must be at least 1, but is {}", order);
  x = AtLeastVector(ToFloat(x));
  const Value wide = Widen(x);
  const Ints axes = AxesOf(x, axis);
  const double least = OrEpsilon(x, epsilon);
  if (order == 2) return Cast(ToUnitLength(wide, axes, least * least), x.dtype());
  if (axes.size() == 1) {
    return Cast(wide / Maximum(VectorNorm(wide, static_cast<double>(order), axes), least), x.dtype());
  }
  if (axes.size() != 2 || order != 1) {
    throw InvalidArgument("order {} does not apply to {} axes; give one axis, or use order 2", order, axes.size());
  }
  // As in Keras, two axes are a matrix, whose norm of order 1 is that of its largest column.
  if (x.count() == 0) return x;
  return Cast(wide / Maximum(Reduce(kMaximum, VectorNorm(wide, 1, {axes[0]}), {axes[1]}), least), x.dtype());
}

Value L2Normalize(Value x, const Axes& axis) {
  x = ToFloat(x);
  return Cast(ToUnitLength(Widen(x), AxesOf(x, axis), 1e-12), x.dtype());
}

}  // namespace

void DefineNormalizationOps(OpTable& table) {
  table.Family("Normalization");
  table.Define("moments(x, axes, keepdims=False, synchronized=False)", "The mean and the variance along the axes.",
               Moments);
  table.Define("batch_normalization(x, mean, variance, axis, offset=None, scale=None, epsilon=0.001)",
               "(x - mean) / sqrt(variance + epsilon) * scale + offset, with vectors that lie along the axis.",
               BatchNormalization);
  table.Define("layer_normalization(x, gamma=None, beta=None, axis=-1, epsilon=None, rms_scaling=False)",
               "Standardizes x by its own moments along the axes, then scales by gamma and adds beta. "
               "rms_scaling leaves out both shifts.",
               LayerNormalization);
  table.Define("rms_normalization(x, scale=None, axis=-1, epsilon=None)",
               "Divides x by its root mean square along the axes, then scales it.", RmsNormalization);
  table.Define("normalize(x, axis=-1, order=2, epsilon=None)",
               "Divides x by its norm along the axis, or by epsilon if that is larger.", Normalize);
  table.Define("l2_normalize(x, axis=None)",
               "tf.keras.backend's normalize: over all axes by default, with epsilon 1e-6.", L2Normalize);
}

}  // namespace tensord::core
