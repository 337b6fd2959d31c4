#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>

#include "core/base/error.h"
#include "core/models/identifier.h"
#include "core/models/layer.h"
#include "core/models/layer_description.h"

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

// Takes the cell's initial states from the front of `states`, if there are any. Dropout is the same at every step.
Passed RunCell(Layer cell, const Expr& x, const Pass& pass, std::vector<Expr>& states) {
  const Config& config = cell.config();
  const auto [op, gates, state_count] = KindOfCell(cell);
  const int64_t units = config.Int("units");
  const auto taken = states.begin() + std::min(state_count, std::ssize(states));
  const Expr initial = states.empty() ? Expr() : Expr(std::vector(states.begin(), taken));
  states.erase(states.begin(), taken);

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

Expr Recurrent(Layer& layer, const Expr& x) {
  const Config& config = layer.config();
  layer.CheckRank(x, 3);
  const std::vector<Expr> masks = layer["mask"].Items();
  const Pass pass{masks.empty() ? Expr() : masks.front(), config.Flag("go_backwards"),
                  config.Flag("zero_output_for_mask")};
  std::vector<Expr> states = layer["initial_state"].Leaves();

  const Layer cell =
      config.Has("cell") ? Layer(layer.tracing(), layer.Inner("cell", config["cell"])) : layer.Part("cell");
  Passed passed = cell.config().Has("cells") ? RunStack(cell, x, pass, states) : RunCell(cell, x, pass, states);
  if (!states.empty()) throw InvalidArgument("initial_state has {} tensors too many", states.size());

  Expr y = passed.last;
  if (config.Flag("return_sequences")) y = layer.WithMask(passed.sequence, pass.mask ? pass.mask : layer.MaskOf(x));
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
  options["zero_output_for_mask"] = MemberOf(options, "return_sequences") == true;
  if (!is_given) options["go_backwards"] = true;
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

  const bool is_sequence = forward[0].rank() == 3;
  const Expr a = Cast(forward[0], layer.dtype());
  const Expr b = Cast(is_sequence ? Op("flip", {backward[0], 1}) : backward[0], layer.dtype());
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

// The steps become samples of one batch.
Expr TimeDistributed(Layer& layer, const Expr& x) {
  layer.CheckRank(x, 3, kMaxRank);
  const auto merged = [](const Expr& tensor) {
    std::vector<Expr> sizes = tensor.Sizes();
    sizes[1] = Product({sizes[0], sizes[1]});
    return Reshape(tensor, {sizes.begin() + 1, sizes.end()});
  };
  const Expr mask = layer["mask"];
  const Expr samples = layer.WithMask(merged(x), mask && mask.rank() > 2 ? merged(mask) : Expr());
  const Expr y = CallLayer(layer.tracing(), layer.Inner("layer", layer.config()["layer"]), {{samples.value()}});
  layer.CheckRank(y, 1, kMaxRank);
  std::vector<Expr> sizes = y.Sizes();
  sizes[0] = x.Size(1);
  sizes.insert(sizes.begin(), x.Size(0));
  return Reshape(y, sizes);
}

Expr RefuseCell(Layer& /*layer*/, const Expr& /*x*/) {
  throw InvalidArgument("a cell cannot be called on its own; give its config as the option 'cell' of an RNN");
}

}  // namespace

void DefineRecurrentLayers(LayerTable& table) {
  const std::string simple =
      "units:count activation:activation=tanh use_bias=true *kernel=glorot_uniform *recurrent=orthogonal *bias=zeros "
      "dropout:fraction=0 recurrent_dropout:fraction=0 seed:integer=null ";
  const std::string gated = simple + "recurrent_activation:activation=sigmoid ";
  const std::string lstm = gated + "unit_forget_bias=true ";
  const std::string gru = gated + "reset_after=true ";
  const auto define = [&](const char* name, const std::string& options, LayerClass::Function function) {
    table.Define(name, options, function).CalledWith({"sequences", "initial_state", "mask", "training"});
  };
  const std::string sequence =
      "return_sequences=false return_state=false go_backwards=false zero_output_for_mask=false stateful==false "
      "unroll=false use_cudnn=null time_major==false";

  define("SimpleRNN", simple + sequence, Recurrent);
  define("LSTM", lstm + sequence, Recurrent);
  define("GRU", gru + sequence, Recurrent);
  define("RNN", "cell:layer " + sequence, Recurrent);
  table.Define("SimpleRNNCell", simple, RefuseCell);
  table.Define("LSTMCell", lstm, RefuseCell);
  table.Define("GRUCell", gru, RefuseCell);
  table.Define("StackedRNNCells", "cells:layers", RefuseCell);
  define("Bidirectional", "layer:layer backward_layer:layer=null merge_mode=concat|sum|mul|ave|null", Bidirectional);
  table.Define("TimeDistributed", "layer:layer", TimeDistributed)
      .CalledWith({"inputs", "training", "mask"})
      .PassesMask();
}

}  // namespace tensord::core
