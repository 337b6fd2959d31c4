#include <optional>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/graph/convolution.h"
#include "core/graph/cumulative.h"
#include "core/graph/indexing.h"
#include "core/graph/scan.h"
#include "core/ops/families/activations.h"
#include "core/ops/families/common.h"
#include "core/ops/families/spatial.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

constexpr int64_t kConvGates = 4;

Value ConvGate(Value x, int64_t gate) {
  const Dim filters = x.size(-1) / kConvGates;
  return SliceAxis(x, x.rank() - 1, {gate * filters, filters});
}

// Calls `of` for all gates at once, unless each has a dropout mask of its own.
Value ForAllGates(Value kernel, std::optional<Value> masks, FunctionRef<Value(Value kernel, Value mask)> of) {
  if (!masks) return of(kernel, {});
  std::vector<Value> gates;
  gates.reserve(kConvGates);
  for (int64_t gate = 0; gate < kConvGates; ++gate) {
    gates.push_back(of(ConvGate(kernel, gate), RemoveAxes(SliceAxis(*masks, 0, {gate, 1}), {0})));
  }
  return Concatenate(gates, kernel.rank() - 1);
}

// Converts an operand that must have some shape, and gives it the sizes known of that.
Value Shaped(std::string_view name, Value x, const Shape& shape, DType dtype) {
  if (!MayEqual(x.shape(), shape)) throw InvalidArgument("{} must have shape {}, but has {}", name, shape, x.shape());
  return Reshape(Cast(x, dtype), shape);
}

// The inputs' part of all gates, as (time, batch, spatial..., 4 * filters). One convolution serves all steps.
Value ConvolveSteps(Value steps, Value kernel, std::optional<Value> masks, const Slides& slides) {
  const Value all = ForAllGates(kernel, masks, [&](Value part, Value mask) {
    const Shape images = Splice(steps.shape(), 0, 2, {steps.size(0) * steps.size(1)});
    return Convolve(Reshape(mask ? steps * mask : steps, images), part, slides);
  });
  return Reshape(all, Splice(all.shape(), 0, 1, {steps.size(0), steps.size(1)}));
}

std::vector<Value> ConvLstm(Value inputs, Value kernel, Value recurrent_kernel, std::optional<Value> bias,
                            const std::optional<std::vector<Value>>& initial_state, std::optional<Value> mask,
                            const Arg& activation, const Arg& recurrent_activation, bool go_backwards,
                            bool zero_output_for_mask, const Arg& strides, const Arg& padding, const Arg& dilation_rate,
                            std::optional<Value> dropout_masks, std::optional<Value> recurrent_dropout_masks) {
  Graph& graph = inputs.graph();
  const int64_t axes = inputs.rank() - 3;
  if (axes < 1 || axes > 3 || recurrent_kernel.rank() != axes + 2 || recurrent_kernel.count() == 0 ||
      inputs.size(-1) == 0) {
    throw InvalidArgument(
        "inputs has shape {} and recurrent_kernel {}, but they need (batch, time, 1 to 3 spatial axes, channels) and "
        "(window..., filters, 4 * filters)",
        inputs.shape(), recurrent_kernel.shape());
  }
  const DType dtype = CommonType({inputs, kernel, recurrent_kernel, 1.0});
  const DType wide = ComputeType(dtype);
  const Dim batch = inputs.size(0);
  const Dim time = inputs.size(1);
  const Dim filters = recurrent_kernel.size(-2);
  const Dim width = kConvGates * filters;
  const Shape taps = SubShape(recurrent_kernel.shape(), 0, axes);
  kernel = Shaped("kernel", kernel, Splice(taps, axes, axes, {inputs.size(-1), width}), wide);
  recurrent_kernel = Shaped("recurrent_kernel", recurrent_kernel, Splice(taps, axes, axes, {filters, width}), wide);

  const Value frame = Full(graph, Splice(inputs.shape(), 1, 2, {}), 0, wide);
  const Slides slides =
      SlideOver(frame, taps, ReadPerAxis(strides, frame), ReadPerAxis(dilation_rate, frame), ReadPadding(padding));
  const Value zeros = Full(graph, ShapeOverWindows(batch, slides, filters), 0, wide);
  const Slides recurrent_slides = SlideOver(zeros, taps, Ints(axes, 1), Ints(axes, 1), Padding::kSame);
  const auto check_masks = [&](std::string_view name, std::optional<Value>& masks, Value like) {
    if (masks) masks = Shaped(name, *masks, Splice(like.shape(), 0, 0, {kConvGates}), wide);
  };
  check_masks("dropout_masks", dropout_masks, frame);
  check_masks("recurrent_dropout_masks", recurrent_dropout_masks, zeros);
  const std::vector<Value> initial = initial_state.value_or(std::vector{zeros, zeros});
  if (initial.size() != 2) throw InvalidArgument("initial_state must be a list of h and c");

  const auto in_step_order = [&](Value x) {
    return MoveAxis(go_backwards ? SliceAxis(x, 1, {time - 1, time, -1}) : x, 1, 0);
  };
  const auto activated = [](const Arg& name, Value x) {
    const Value y = ActivationFor(name)(x);
    if (!MayEqual(x.shape(), y.shape())) name.Refuse("an activation that keeps the shape");
    return y;
  };
  Value projected = ConvolveSteps(in_step_order(Cast(inputs, wide)), kernel, dropout_masks, slides);
  if (bias) projected = projected + Shaped("bias", *bias, {width}, wide);

  Loop loop{.steps = time};
  const Value h = loop.AddState(Shaped("each initial_state", initial[0], zeros.shape(), wide));
  const Value c = loop.AddState(Shaped("each initial_state", initial[1], zeros.shape(), wide));
  const Value z =
      loop.AddSequence(projected) + ForAllGates(recurrent_kernel, recurrent_dropout_masks, [&](Value part, Value kept) {
        return Convolve(kept ? h * kept : h, part, recurrent_slides);
      });
  const auto gate = [&](int64_t i) { return activated(recurrent_activation, ConvGate(z, i)); };
  Value next_c = gate(1) * c + gate(0) * activated(activation, ConvGate(z, 2));
  Value next_h = gate(3) * activated(activation, next_c);
  Value shown;  // Where the output is h rather than zero. Before the first step that is not masked, there is none.
  if (mask) {
    const Shape spread = Splice(Shape(inputs.rank(), 1), 0, 2, {time, batch});
    const Value steps = in_step_order(Shaped("mask", *mask, {batch, time}, DType::kBool));
    const Value is_active = loop.AddSequence(Reshape(steps, spread));
    next_h = Where(is_active, next_h, h);
    next_c = Where(is_active, next_c, c);
    const Value so_far = MatrixTranspose(CumulativeSum(Cast(MatrixTranspose(steps), DType::kInt64)));
    shown = Reshape(zero_output_for_mask ? steps : so_far > 0, spread);
  }
  loop.next_states = {Reshape(next_h, h.shape()), Reshape(next_c, c.shape())};
  loop.collected = {loop.next_states.front()};
  const auto [states, collected] = Scan(loop);

  Value last = time == 0 ? zeros : states[0];
  if (shown && !(time == 0)) last = Where(RemoveAxes(SliceAxis(shown, 0, {time - 1, 1}), {0}), last, 0);
  const Value outputs = MoveAxis(shown ? Where(shown, collected[0], 0) : collected[0], 0, 1);
  return {Cast(last, dtype), Cast(outputs, dtype), Cast(states[0], dtype), Cast(states[1], dtype)};
}

}  // namespace

void DefineConvLstmOps(OpTable& table) {
  table.Family("Recurrent networks");
  table.Define(
      "rnn.conv_lstm(inputs, kernel, recurrent_kernel, bias=None, initial_state=None, mask=None, activation='tanh', "
      "recurrent_activation='sigmoid', go_backwards=False, zero_output_for_mask=False, strides=1, padding='valid', "
      "dilation_rate=1, dropout_masks=None, recurrent_dropout_masks=None)",
      "Keras's ConvLSTM over (batch, time, spatial..., channels), with the results of rnn.lstm. Dropout takes a stack "
      "of "
      "4 masks, one for each gate.",
      ConvLstm);
}

}  // namespace tensord::core
