#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/models/identifier.h"
#include "core/models/layer.h"
#include "core/models/layer_description.h"
#include "core/models/layers/time_distributed.h"
#include "core/models/weights.h"

namespace tensord::core {
namespace {

struct CellKind {
  std::string_view op;
  int64_t gates;
  int64_t states;
};

CellKind KindOfCell(const Layer& cell) {
  const std::string& name = cell.kind().name;
  if (name.starts_with("LSTM")) return {"rnn.lstm", 4, 2};
  if (name.starts_with("GRU")) return {"rnn.gru", 3, 1};
  if (name.starts_with("SimpleRNN")) return {"rnn.simple", 1, 1};
  throw InvalidArgument("{} is no cell; give a SimpleRNNCell, an LSTMCell, a GRUCell or StackedRNNCells", name);
}

// How a cell goes over a sequence.
struct Pass {
  Expr mask;
  bool backwards;
  bool zero_output_for_mask;
};

struct Passed {
  Expr last;
  Expr sequence;
  std::vector<Expr> states;
};

Expr Bias(Layer& cell, int64_t gates, int64_t units) {
  const Config& config = cell.config();
  const Dim width = Dim(gates) * units;
  if (!config.Flag("use_bias")) return {};
  if (!config.Flag("unit_forget_bias")) {
    return cell.Weight("bias", config.Flag("reset_after") ? Shape{2, width} : Shape{width});
  }

  const auto open_forget_gate = [&] {
    constexpr int64_t kCopies = 8;  // Made on the way to the initializer's text.
    const Charge charge(cell.tracing().context.resources.memory, (width * kCopies * sizeof(Argument)).value());
    Ints start(width.value());
    std::fill_n(start.begin() + units, units, 1);
    return Initializer::FromConfig("Constant", {{Expr(start).value()}});
  };
  return cell.Weight("bias", {width}, {.initializer = open_forget_gate});
}

Expr ActivationName(const Layer& cell, std::string_view option) {
  const Json& activation = cell.config()[option];
  if (IsLayerDescription(activation)) throw InvalidArgument("'{}' of a recurrent layer cannot be a layer", option);
  const std::string_view name = activation.is_null() ? "linear" : Identifier(activation).name;
  cell.tracing().differs_from_keras_3 |= name.starts_with("legacy_");
  return name;
}

// A cell's initial states, from the front of `states`. None if there are none.
Expr TakeStates(std::vector<Expr>& states, int64_t count) {
  const auto taken = states.begin() + std::min(count, std::ssize(states));
  Expr initial = states.empty() ? Expr() : Expr(std::vector(states.begin(), taken));
  states.erase(states.begin(), taken);
  return initial;
}

// Dropout is the same at every step.
Passed RunCell(Layer cell, const Expr& x, const Pass& pass, std::vector<Expr>& states) {
  const Config& config = cell.config();
  const auto [op, gates, state_count] = KindOfCell(cell);
  const int64_t units = config.Int("units");
  const Expr initial = TakeStates(states, state_count);

  Expr kept;
  if (const double rate = config.Number("recurrent_dropout"); cell.training() && rate > 0) {
    kept = cell.Dropout(Op(cell.tracing().context, "ones", {List({x.Size(0), units}), cell.dtype()}), rate);
  }
  std::vector<Expr> arguments{cell.Dropout(Cast(x, cell.dtype()), config.Number("dropout"), List({{}, 1, {}})),
                              cell.Weight("kernel", {x.dim(-1), Dim(gates) * units}),
                              cell.Weight("recurrent_kernel", {units, Dim(gates) * units}, {.options_of = "recurrent"}),
                              Bias(cell, gates, units),
                              initial,
                              Cast(pass.mask, DType::kBool),
                              ActivationName(cell, "activation")};
  if (gates > 1) arguments.push_back(ActivationName(cell, "recurrent_activation"));
  arguments.insert(arguments.end(), {pass.backwards, pass.zero_output_for_mask, kept});
  if (op == "rnn.gru") arguments.emplace_back(config.Flag("reset_after"));
  const std::vector<Expr> results = Op(op, arguments).Items();
  return {results[0], results[1], {results.begin() + 2, results.end()}};
}

// One for each gate of a ConvLSTM, for frames of these sizes. None if nothing is dropped.
Expr GateMasks(const Layer& cell, std::string_view option, std::vector<Expr> sizes) {
  const double rate = cell.config().Number(option);
  if (!cell.training() || rate <= 0 || rate >= 1) return {};
  sizes.insert(sizes.begin(), 4);
  return cell.Dropout(Op(cell.tracing().context, "ones", {sizes, cell.dtype()}), rate);
}

Passed RunConvCell(Layer cell, const Expr& inputs, const Pass& pass, std::vector<Expr>& states) {
  const Config& config = cell.config();
  const auto move_channels = [&](const Expr& x, int64_t from, int64_t to) {
    return cell.channels_first() ? Op("moveaxis", {x, from, to}) : x;
  };
  const Expr x = move_channels(Cast(inputs, cell.dtype()), 2, -1);
  for (Expr& state : states) state = move_channels(state, 1, -1);

  const int64_t filters = config.Int("filters");
  const auto kernel_shape = [&](Dim channels) {
    Shape shape = ToShape(config.List("kernel_size", cell.kind().spatial_rank));
    shape.insert(shape.end(), {channels, Dim(4) * filters});
    return shape;
  };
  const Expr kernel = cell.Weight("kernel", kernel_shape(x.dim(-1)));
  const Expr recurrent_kernel = cell.Weight("recurrent_kernel", kernel_shape(filters), {.options_of = "recurrent"});
  const Expr bias = Bias(cell, 4, filters);

  std::vector<Expr> frame = x.Sizes();
  frame.erase(frame.begin() + 1);
  const Expr strides = config.Value("strides");
  const Expr dilations = config.Value("dilation_rate");
  // Only its sizes are read.
  const Expr convolved = Op("conv", {Op(cell.tracing().context, "zeros", {frame, cell.dtype()}), kernel, strides,
                                     config.Text("padding"), "channels_last", dilations});
  std::vector<Expr> state = convolved.Sizes();
  state.front() = frame.front();
  state.back() = filters;

  const std::vector<Expr> results =
      Op("rnn.conv_lstm", {x, kernel, recurrent_kernel, bias, TakeStates(states, 2), Cast(pass.mask, DType::kBool),
                           ActivationName(cell, "activation"), ActivationName(cell, "recurrent_activation"),
                           pass.backwards, pass.zero_output_for_mask, strides, config.Text("padding"), dilations,
                           GateMasks(cell, "dropout", frame), GateMasks(cell, "recurrent_dropout", state)})
          .Items();
  return {move_channels(results[0], -1, 1),
          move_channels(results[1], -1, 2),
          {move_channels(results[2], -1, 1), move_channels(results[3], -1, 1)}};
}

// Stacked cells go over the sequence one after another, which comes to the same as stepping them together.
Passed RunStack(const Layer& stack, const Expr& x, Pass pass, std::vector<Expr>& states) {
  Passed all{.sequence = x};
  for (int place = 0; const Json& description : stack.config()["cells"]) {
    const Layer cell(stack.tracing(), stack.Inner(std::to_string(place++), description));
    Passed own = RunCell(cell, all.sequence, pass, states);
    own.states.insert(own.states.begin(), all.states.begin(), all.states.end());
    all = std::move(own);
    if (std::exchange(pass.backwards, false) && pass.mask) pass.mask = Op("flip", {pass.mask, 1});
  }
  if (!all.last) throw InvalidArgument("'cells' is empty; give at least one");
  return all;
}

// The states that a stateful layer has kept, as of this point in the trace. None before its first call.
std::vector<Expr> KeptStates(const Layer& layer, const Expr& x) {
  Tracing& tracing = layer.tracing();
  std::vector<Expr> states;
  for (ObjectId id = 0; (id = tracing.objects.FindChild(layer.id(), StateName(states.size()))) != kNoObject;) {
    const Expr variable = tracing.Tensor(tracing.objects[id].variable);
    if (Differ(variable.dim(0), x.dim(0))) {
      throw InvalidArgument("it is stateful, and so takes batches of exactly {} samples, but got {}", variable.dim(0),
                            x.dim(0));
    }
    states.push_back(Cast(tracing.Latest(variable), layer.dtype()));
  }
  return states;
}

std::vector<Expr> InitialStates(const Layer& layer, const Expr& x) {
  std::vector<Expr> given = layer["initial_state"].Leaves();
  if (!layer.config().Flag("stateful")) return given;
  std::vector<Expr> kept = KeptStates(layer, x);
  if (given.empty()) return kept;
  if (!layer.version().is_keras_2() || kept.size() != given.size()) return given;
  // Keras 2 takes the given ones only after a reset.
  Expr is_under_way = false;
  for (const Expr& state : kept) is_under_way = Op("logical_or", {is_under_way, Op("any", {state})});
  for (size_t i = 0; i < kept.size(); ++i) given[i] = Where(is_under_way, kept[i], given[i]);
  return given;
}

void KeepStates(const Layer& layer, const std::vector<Expr>& states) {
  Tracing& tracing = layer.tracing();
  for (size_t place = 0; const Expr& state : states) {
    const std::string name = StateName(place++);
    const ObjectId id = tracing.objects.FindChild(layer.id(), name);
    if (id == kNoObject && !IsKnown(state.shape())) {
      throw InvalidArgument("it is stateful, and so needs to know the batch size; give the input one");
    }
    const DType dtype = DTypePolicy::Parse(layer.config().Text("dtype")).variable;
    const Symbol variable = id != kNoObject ? tracing.objects[id].variable
                                            : tracing.builder().AddState(layer.id(), name, {dtype, state.shape()});
    tracing.Assign(tracing.Tensor(variable), Cast(state, dtype));
  }
}

// Swaps the axes of the batch and of time, if the layer wants time first.
Expr ByBatch(const Layer& layer, const Expr& x) {
  if (!x || !layer.config().Flag("time_major")) return x;
  layer.tracing().differs_from_keras_3 = true;
  return Op("swapaxes", {x, 0, 1});
}

Expr Recurrent(Layer& layer, const Expr& inputs) {
  const Config& config = layer.config();
  const bool convolves = layer.kind().spatial_rank > 0;
  layer.CheckRank(inputs, 3 + layer.kind().spatial_rank);
  const Expr x = ByBatch(layer, inputs);
  const std::vector<Expr> masks = layer["mask"].Items();
  const Expr mask = masks.empty() ? Expr() : masks.front();
  Pass pass{ByBatch(layer, mask), config.Flag("go_backwards"), config.Flag("zero_output_for_mask")};
  if (convolves && layer.version().is_keras_2()) {
    layer.tracing().differs_from_keras_3 |=
        std::exchange(pass.zero_output_for_mask, false) && mask;  // It ignores this.
  }
  // Unrolled on TensorFlow, Keras zeroes the outputs afterwards, and forgets to turn the mask around.
  const bool zeroes_afterwards =
      config.Has("keras_version") && config.Flag("unroll") && mask && pass.backwards && pass.zero_output_for_mask;
  if (zeroes_afterwards) pass.zero_output_for_mask = false;
  std::vector<Expr> states = InitialStates(layer, x);

  const Layer cell =
      config.Has("cell") ? Layer(layer.tracing(), layer.Inner("cell", config["cell"])) : layer.Part("cell");
  Passed passed = convolves                    ? RunConvCell(cell, x, pass, states)
                  : cell.config().Has("cells") ? RunStack(cell, x, pass, states)
                                               : RunCell(cell, x, pass, states);
  if (!states.empty()) throw InvalidArgument("initial_state has {} tensors too many", states.size());
  if (zeroes_afterwards) {
    const Expr shown = ExpandDims(Cast(pass.mask, DType::kBool), AxisRange(2, x.rank()));
    passed.sequence = Where(shown, passed.sequence, 0);
    passed.last = Where(Op("take", {shown, 0, 1}), passed.last, 0);
  }
  if (config.Flag("stateful")) KeepStates(layer, passed.states);

  Expr y = config.Flag("return_sequences") ? ByBatch(layer, passed.sequence) : passed.last;
  if (config.Flag("return_sequences") && layer.dialect().sequence_layers_pass_masks) {
    layer.WithMask(y, mask ? mask : layer.MaskOf(inputs));
  }
  if (!config.Flag("return_state")) return y;
  passed.states.insert(passed.states.begin(), y);
  return passed.states;
}

// One direction of a Bidirectional layer.
ObjectId Direction(const Layer& layer, bool backwards) {
  const Config& config = layer.config();
  const bool is_given = !backwards || config.Has("backward_layer");
  Json description = config[backwards && is_given ? "backward_layer" : "layer"];
  if (FindLayerClass(TextOf(description, "class_name")).function != Recurrent) {
    throw InvalidArgument("it wraps {}; give a recurrent layer", Excerpt(MemberOf(description, "class_name")));
  }
  Json& options = description["config"];
  options["zero_output_for_mask"] =
      layer.dialect().bidirectional_zeroes && MemberOf(options, "return_sequences") == true;
  if (!is_given) options["go_backwards"] = !layer.version().is_keras_2() || MemberOf(options, "go_backwards") != true;
  return layer.Inner(backwards ? "backward_layer" : "forward_layer", description);
}

Expr Bidirectional(Layer& layer, const Expr& x) {
  const std::vector<Expr> states = layer["initial_state"].Leaves();
  const auto half = states.begin() + std::ssize(states) / 2;
  const auto run = [&](bool backwards, const std::vector<Expr>& initial) {
    const CallArguments arguments{
        {x.value(), initial.empty() ? Argument() : Expr(initial).value(), layer["mask"].value()}};
    return CallLayer(layer.tracing(), Direction(layer, backwards), arguments).Items();
  };
  const std::vector<Expr> forward = run(false, {states.begin(), half});
  const std::vector<Expr> backward = run(true, {half, states.end()});

  const bool is_sequence = forward[0].rank() == x.rank();
  layer.tracing().differs_from_keras_3 |= is_sequence && layer["mask"] && !layer.dialect().bidirectional_zeroes;
  const int64_t time = MemberOf(MemberOf(layer.config()["layer"], "config"), "time_major") == true ? 0 : 1;
  const Expr a = Cast(forward[0], layer.dtype());
  const Expr b = Cast(is_sequence ? Op("flip", {backward[0], time}) : backward[0], layer.dtype());
  const std::string_view mode = layer.config().Text("merge_mode");
  std::vector results{a, b};
  if (mode == "concat") results = {Op("concatenate", {results, -1})};
  if (mode == "sum") results = {a + b};
  if (mode == "mul") results = {a * b};
  if (mode == "ave") results = {(a + b) / 2};
  for (const Expr& y : results) layer.WithMask(y, layer.MaskOf(forward[0]));
  results.insert(results.end(), forward.begin() + 1, forward.end());
  results.insert(results.end(), backward.begin() + 1, backward.end());
  return results.size() == 1 ? results.front() : results;
}

Expr RefuseCell(Layer& /*layer*/, const Expr& /*x*/) {
  throw InvalidArgument("a cell cannot be called on its own; give its config as the option 'cell' of an RNN");
}

}  // namespace

void DefineRecurrentLayers(LayerTable& table) {
  const std::string common =
      "activation:activation=tanh use_bias=true *kernel=glorot_uniform *recurrent=orthogonal *bias=zeros "
      "dropout:fraction=0 recurrent_dropout:fraction=0 seed:integer=null ";
  const std::string gated = common + "recurrent_activation:activation=sigmoid ";
  const std::string simple = "units:count " + common;
  const std::string lstm = "units:count " + gated + "unit_forget_bias=true ";
  const std::string gru = "units:count " + gated + "reset_after=true ";
  const auto define = [&](const char* name, const std::string& options, LayerClass::Function function) {
    table.Define(name, options, function).CalledWith({"sequences", "initial_state", "mask", "training"});
  };
  const std::string sequence =
      "return_sequences=false return_state=false go_backwards=false zero_output_for_mask=false stateful=false "
      "unroll=false use_cudnn=null time_major=false";

  define("SimpleRNN", simple + sequence, Recurrent);
  define("LSTM", lstm + sequence, Recurrent);
  define("GRU", gru + sequence, Recurrent);
  define("RNN", "cell:layer " + sequence, Recurrent);
  const std::string convolving =
      "filters:count kernel_size:count strides:count=1 padding=valid|same dilation_rate:count=1 " + gated +
      "unit_forget_bias=true" + kDataFormatOption;
  for (const char* name : {"ConvLSTM1D", "ConvLSTM2D", "ConvLSTM3D"}) define(name, convolving + sequence, Recurrent);
  table.Define("SimpleRNNCell", simple, RefuseCell);
  table.Define("LSTMCell", lstm, RefuseCell);
  table.Define("GRUCell", gru, RefuseCell);
  table.Define("StackedRNNCells", "cells:layers", RefuseCell);
  define("Bidirectional", "layer:layer backward_layer:layer=null merge_mode=concat|sum|mul|ave|null", Bidirectional);
  DefineTimeDistributed(table);
}

}  // namespace tensord::core
