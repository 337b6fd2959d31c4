#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/function_ref.h"
#include "core/graph/cumulative.h"
#include "core/graph/matmul.h"
#include "core/graph/scan.h"
#include "core/ops/families/activations.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using OptionalValue = std::optional<Value>;
using States = std::vector<Value>;  // The first is the output, h.

// The arguments that all cells have.
struct Arguments {
  Value inputs;
  Value kernel;
  Value recurrent_kernel;
  OptionalValue bias;
  Arg initial_state;
  OptionalValue mask;
  bool go_backwards;
  bool zero_output_for_mask;
  OptionalValue recurrent_dropout_mask;
};

struct CellSize {
  int64_t gates;
  size_t states;
  bool recurrent_bias = false;  // The bias has a second row, which is added to the recurrent product.
};

void ExpectShape(std::string_view name, OptionalValue x, std::string_view meaning, const Shape& shape) {
  if (x && !MayEqual(x->shape(), shape)) {
    throw InvalidArgument("{} must have shape {}, which is {}, but has {}", name, meaning, shape, x->shape());
  }
}

// An activation within a cell, which must leave each unit its one value.
class CellActivation {
 public:
  explicit CellActivation(const Arg& name) : name_(name), function_(ActivationFor(name)) {}

  Value operator()(Value x) const {
    const Value y = function_(x);
    if (!MayEqual(x.shape(), y.shape())) name_.Refuse("an activation that keeps the shape");
    return y;
  }

 private:
  Arg name_;
  Activation function_;
};

// What Keras's RNN layer does around a cell. It computes in the wide dtype throughout, and rounds only its results.
class Recurrence {
 public:
  // Gives the next states, from one step's inputs times the kernel plus the bias.
  using Cell = FunctionRef<States(Value projected, const States& states)>;

  Recurrence(const Arguments& arguments, CellSize size) : arguments_(arguments), size_(size) {
    CheckShapes();
    std::vector<Operand> operands{arguments.inputs, arguments.kernel, arguments.recurrent_kernel};
    if (arguments.bias) operands.emplace_back(*arguments.bias);
    dtype_ = CommonType(operands);
    if (!IsFloat(dtype_)) dtype_ = arguments.inputs.graph().settings().floatx;
  }

  // Some consecutive gates' columns of a matrix.
  Value Gates(Value x, int64_t first, int64_t count = 1) const {
    return SliceAxis(x, 1, {first * units(), count * units()});
  }

  Value recurrent_kernel() const { return Wide(arguments_.recurrent_kernel); }
  Value Dropped(Value h) const {
    return arguments_.recurrent_dropout_mask ? h * Wide(*arguments_.recurrent_dropout_mask) : h;
  }
  // What the previous output adds to all gates.
  Value Feedback(Value h) const {
    const Value product = MatMul(Dropped(h), recurrent_kernel());
    return size_.recurrent_bias ? Biased(product, 1) : product;
  }

  // The last output, the outputs and the final states.
  std::vector<Value> Run(Cell cell) const {
    Loop loop{.steps = steps()};
    const Value inputs = InStepOrder(Wide(arguments_.inputs));
    const Value projected = loop.AddSequence(Biased(MatMul(inputs, Wide(arguments_.kernel)), 0));
    const Value mask = arguments_.mask ? InStepOrder(Cast(*arguments_.mask, DType::kBool)) : Value();
    const Value active = mask ? InsertAxis(loop.AddSequence(mask), 1) : Value();
    States states = InitialStates();
    for (Value& state : states) state = loop.AddState(state);
    loop.next_states = cell(projected, states);
    for (size_t i = 0; active && i < states.size(); ++i) {
      loop.next_states[i] = Where(active, loop.next_states[i], states[i]);
    }
    loop.collected = {loop.next_states.front()};
    const LoopResults scanned = Scan(loop);

    Value last = steps() == 0 ? FullLike(scanned.final_states.front(), 0) : scanned.final_states.front();
    Value outputs = MoveAxis(scanned.collected.front(), 0, 1);
    if (mask && !(steps() == 0)) {
      const Value shown = Shown(MatrixTranspose(mask));
      last = Where(SliceAxis(shown, 1, {steps() - 1, 1}), last, 0);
      outputs = Where(InsertAxis(shown, 2), outputs, 0);
    }
    std::vector<Value> results{Reshape(last, {batch(), units()}), Reshape(outputs, {batch(), steps(), units()})};
    results.insert(results.end(), scanned.final_states.begin(), scanned.final_states.end());
    for (Value& result : results) result = Cast(result, dtype_);
    return results;
  }

 private:
  Dim batch() const { return arguments_.inputs.size(0); }
  Dim steps() const { return arguments_.inputs.size(1); }
  Dim units() const { return arguments_.recurrent_kernel.size(0); }
  Value Wide(Value x) const { return Cast(x, ComputeType(dtype_)); }

  void CheckShapes() const {
    if (arguments_.inputs.rank() != 3) {
      throw InvalidArgument("inputs must have shape (batch, time, features), but has {}", arguments_.inputs.shape());
    }
    const std::string columns = size_.gates == 1 ? "units" : fmt::format("{} * units", size_.gates);
    const Value recurrent = arguments_.recurrent_kernel;
    if (recurrent.rank() != 2 || Differ(recurrent.size(1), size_.gates * units())) {
      throw InvalidArgument("recurrent_kernel must have shape (units, {}), but has {}", columns, recurrent.shape());
    }
    const Dim width = Merge(size_.gates * units(), recurrent.size(1));
    ExpectShape("kernel", arguments_.kernel, fmt::format("(features, {})", columns),
                {arguments_.inputs.size(2), width});
    if (size_.recurrent_bias) {
      ExpectShape("bias", arguments_.bias, fmt::format("(2, {}) with reset_after", columns), {2, width});
    } else {
      ExpectShape("bias", arguments_.bias, fmt::format("({},)", columns), {width});
    }
    ExpectShape("mask", arguments_.mask, "(batch, time)", {batch(), steps()});
    ExpectShape("recurrent_dropout_mask", arguments_.recurrent_dropout_mask, "(batch, units)", {batch(), units()});
  }

  States InitialStates() const {
    const Arg& given = arguments_.initial_state;
    const Shape shape{batch(), units()};
    if (given.is_none()) return States(size_.states, Full(given.graph(), shape, 0, ComputeType(dtype_)));
    const std::vector<Arg> items = given.is_list() ? given.children() : std::vector{given};
    if (items.size() != size_.states) given.Refuse(size_.states == 1 ? "a list of one tensor" : "a list of h and c");
    States states;
    for (const Arg& item : items) {
      const Value state = item.AsTensorOf(ComputeType(dtype_));
      ExpectShape("each initial_state", state, "(batch, units)", shape);
      states.push_back(Reshape(state, shape));
    }
    return states;
  }

  // From (batch, time, ...) to (step, batch, ...).
  Value InStepOrder(Value x) const {
    return MoveAxis(arguments_.go_backwards ? SliceAxis(x, 1, {steps() - 1, steps(), -1}) : x, 1, 0);
  }

  Value Biased(Value x, int64_t row) const {
    if (!arguments_.bias) return x;
    const Value bias = Wide(*arguments_.bias);
    return x + (size_.recurrent_bias ? SliceAxis(bias, 0, {row, 1}) : bias);
  }

  // Where the output is h rather than zero. A masked step repeats the previous output, and before the first there is
  // none, whatever the initial state.
  Value Shown(Value mask) const {
    return arguments_.zero_output_for_mask ? mask : CumulativeSum(Cast(mask, DType::kInt64)) > 0;
  }

  Arguments arguments_;
  CellSize size_;
  DType dtype_;
};

std::vector<Value> Simple(Value inputs, Value kernel, Value recurrent_kernel, OptionalValue bias,
                          const Arg& initial_state, OptionalValue mask, const Arg& activation, bool go_backwards,
                          bool zero_output_for_mask, OptionalValue recurrent_dropout_mask) {
  const Recurrence rnn({inputs, kernel, recurrent_kernel, bias, initial_state, mask, go_backwards, zero_output_for_mask,
                        recurrent_dropout_mask},
                       {.gates = 1, .states = 1});
  const CellActivation activate(activation);
  return rnn.Run([&](Value x, const States& states) { return States{activate(x + rnn.Feedback(states[0]))}; });
}

std::vector<Value> Lstm(Value inputs, Value kernel, Value recurrent_kernel, OptionalValue bias,
                        const Arg& initial_state, OptionalValue mask, const Arg& activation,
                        const Arg& recurrent_activation, bool go_backwards, bool zero_output_for_mask,
                        OptionalValue recurrent_dropout_mask) {
  const Recurrence rnn({inputs, kernel, recurrent_kernel, bias, initial_state, mask, go_backwards, zero_output_for_mask,
                        recurrent_dropout_mask},
                       {.gates = 4, .states = 2});
  const CellActivation activate(activation);
  const CellActivation gate(recurrent_activation);
  return rnn.Run([&](Value x, const States& states) {
    const Value z = x + rnn.Feedback(states[0]);
    const Value c = gate(rnn.Gates(z, 1)) * states[1] + gate(rnn.Gates(z, 0)) * activate(rnn.Gates(z, 2));
    return States{gate(rnn.Gates(z, 3)) * activate(c), c};
  });
}

std::vector<Value> Gru(Value inputs, Value kernel, Value recurrent_kernel, OptionalValue bias, const Arg& initial_state,
                       OptionalValue mask, const Arg& activation, const Arg& recurrent_activation, bool go_backwards,
                       bool zero_output_for_mask, OptionalValue recurrent_dropout_mask, bool reset_after) {
  const Recurrence rnn({inputs, kernel, recurrent_kernel, bias, initial_state, mask, go_backwards, zero_output_for_mask,
                        recurrent_dropout_mask},
                       {.gates = 3, .states = 1, .recurrent_bias = reset_after});
  const CellActivation activate(activation);
  const CellActivation gate(recurrent_activation);
  return rnn.Run([&](Value x, const States& states) {
    const Value h = states[0];
    const Value feedback =
        reset_after ? rnn.Feedback(h) : MatMul(rnn.Dropped(h), rnn.Gates(rnn.recurrent_kernel(), 0, 2));
    const Value update = gate(rnn.Gates(x, 0) + rnn.Gates(feedback, 0));
    const Value reset = gate(rnn.Gates(x, 1) + rnn.Gates(feedback, 1));
    const Value recalled = reset_after ? reset * rnn.Gates(feedback, 2)
                                       : MatMul(reset * rnn.Dropped(h), rnn.Gates(rnn.recurrent_kernel(), 2));
    return States{update * h + (1 - update) * activate(rnn.Gates(x, 2) + recalled)};
  });
}

}  // namespace

void DefineRecurrentOps(OpTable& table) {
  table.Family("Recurrent networks");
  table.Define(
      "rnn.simple(inputs, kernel, recurrent_kernel, bias=None, initial_state=None, mask=None, activation='tanh', "
      "go_backwards=False, zero_output_for_mask=False, recurrent_dropout_mask=None)",
      "Keras's SimpleRNN over (batch, time, features): the last output, all outputs, and the final h.", Simple);
  table.Define(
      "rnn.lstm(inputs, kernel, recurrent_kernel, bias=None, initial_state=None, mask=None, activation='tanh', "
      "recurrent_activation='sigmoid', go_backwards=False, zero_output_for_mask=False, recurrent_dropout_mask=None)",
      "Keras's LSTM over (batch, time, features): the last output, all outputs, and the final h and c.", Lstm);
  table.Define(
      "rnn.gru(inputs, kernel, recurrent_kernel, bias=None, initial_state=None, mask=None, activation='tanh', "
      "recurrent_activation='sigmoid', go_backwards=False, zero_output_for_mask=False, recurrent_dropout_mask=None, "
      "reset_after=True)",
      "Keras's GRU over (batch, time, features): the last output, all outputs, and the final h.", Gru);
}

}  // namespace tensord::core
