#include "core/graph/loops.h"

#include <array>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "core/graph/body.h"
#include "core/graph/indexing.h"
#include "core/graph/scan.h"
#include "core/graph/views.h"
#include "core/ops/families/tracer.h"
#include "core/ops/op_table.h"
#include "core/ops/structure.h"

namespace tensord::core {
namespace {

// How a loop calls its function.
struct Carrying {
  std::string_view function_name;
  std::string_view carry_name;
  FunctionRef<std::vector<Argument>(const Argument& carry)> arguments;
  // Checks the result, and may put it into its usual form.
  FunctionRef<Argument(Argument result)> finish;
  bool gives_pair = false;  // Whose first item is the next carry.
};

// Makes a closure of `function`, and tensors of the numbers in `carry`. As in JAX, such a number takes the dtype that
// the function gives in its place, so that a sum can start from 0.
void TraceCarrying(Argument& function, Argument& carry, const Carrying& how, const OpContext& context) {
  const std::vector<Argument> given = LeavesOf(carry);
  carry = WithTensors(carry, how.carry_name, context);
  for (bool may_adapt = true;; may_adapt = false) {
    Argument closure = TraceSubgraph(function, how.function_name, how.arguments(carry), context.resources, how.finish);
    const Argument& next = how.gives_pair ? TracedResult(closure).children().front() : TracedResult(closure);
    const std::vector<Argument> next_leaves = LeavesOf(next);
    bool adapted = false;
    if (size_t place = 0; may_adapt && next_leaves.size() == given.size()) {
      carry = MapLeaves(carry, [&](const Argument& leaf) {
        const auto* number = given[place].get<Scalar>();
        const auto* tensor = next_leaves[place++].get<Symbol>();
        if (number == nullptr || tensor == nullptr) return leaf;
        const DType dtype = tensor->type().dtype;
        if (dtype == leaf.get<Symbol>()->type().dtype || !number->FitsIn(dtype)) return leaf;
        adapted = true;
        return TensorOfNumbers(*number, ToString(dtype), context);
      });
    }
    if (adapted) continue;
    CheckAlike(next, fmt::format("the result of {}", how.function_name), carry, how.carry_name);
    function = std::move(closure);
    return;
  }
}

// The function's result, in place of `states`.
std::vector<Value> NextStates(const Arg& function, std::span<const Value> parameters, Value step,
                              std::span<const Value> states) {
  std::vector<Value> next;
  Invoke(function, parameters, step, [&](const Arg& result) { next = LeafValuesLike(result, states); });
  return next;
}

Value LoopBound(const Arg& bound) {
  const Value value = OneElement(bound);
  if (!IsInteger(value.dtype())) bound.Refuse("an integer");
  return Cast(value.dtype() == DType::kUInt64 ? Minimum(value, INT64_MAX) : value, DType::kInt64);
}

Argument TraceWhileLoop(std::vector<Argument>& arguments, const OpContext& context) {
  Argument& loop_vars = arguments[2];
  const bool is_spread = loop_vars.is<Argument::List>();
  const size_t count = is_spread ? loop_vars.children().size() : 1;
  const auto spread = [&](const Argument& carry) { return is_spread ? carry.children() : std::vector{carry}; };
  // One variable may come back alone or in a tuple.
  const auto finish = [&](Argument result) {
    if (count != 1 || result.is<Argument::List>() == is_spread) return AsStructure(std::move(result));
    if (is_spread) return AsStructure(TupleOf({std::move(result)}));
    return AsStructure(result.children().size() == 1 ? result.children().front() : result);
  };
  TraceCarrying(arguments[1], loop_vars, {"body", "loop_vars", spread, finish}, context);
  arguments[0] = TraceSubgraph(arguments[0], "cond", spread(loop_vars), context.resources, [](Argument result) {
    if (!result.is<Symbol>() && !result.is<Scalar>()) {
      throw InvalidArgument("the result must be a single truth value, but is {}", result.Describe());
    }
    return result;
  });
  return loop_vars;
}

Results WhileLoopOp(const Arg& cond, const Arg& body, const Arg& loop_vars, const Arg& maximum_iterations) {
  const Value most = maximum_iterations.is_none() ? Value() : LoopBound(maximum_iterations);
  const std::vector<Value> initial = LeafValues(loop_vars);
  if (initial.empty()) return initial;
  const auto proceeds = [&](Value step, std::span<const Value> states) {
    Value holds;
    Invoke(cond, MapValues(states, &Identity), step,
           [&](const Arg& result) { holds = Cast(OneElement(result), DType::kBool); });
    return most ? holds & (step < most) : holds;
  };
  return WhileLoop(initial, proceeds,
                   [&](Value step, std::span<const Value> states) { return NextStates(body, states, step, states); });
}

// That of the bounds, or int32 for plain numbers that fit it.
DType IndexDType(const Argument& lower, const Argument& upper, const OpContext& context) {
  std::optional<DType> dtype;
  for (const Argument* bound : {&lower, &upper}) {
    const auto* tensor = bound->get<Symbol>();
    const auto* number = bound->get<Scalar>();
    if (tensor != nullptr ? !IsInteger(tensor->type().dtype) : number == nullptr || !number->is_integer()) {
      throw InvalidArgument("{} must be an integer, but is {}", bound == &lower ? "lower" : "upper", bound->Describe());
    }
    if (tensor == nullptr) continue;
    dtype = Promote(dtype.value_or(tensor->type().dtype), tensor->type().dtype, context.settings.floatx);
  }
  for (const Argument* bound : {&lower, &upper}) {
    const auto* number = bound->get<Scalar>();
    if (number != nullptr && !number->FitsIn(dtype.value_or(DType::kInt32))) return DType::kInt64;
  }
  return !dtype ? DType::kInt32 : IsInteger(*dtype) ? *dtype : DType::kInt64;
}

Argument TraceForiLoop(std::vector<Argument>& arguments, const OpContext& context) {
  const Argument index = Example({IndexDType(arguments[0], arguments[1], context), {}}, context);
  const auto with_index = [&](const Argument& carry) { return std::vector{index, carry}; };
  TraceCarrying(arguments[2], arguments[3], {"body_fun", "init_val", with_index, &AsStructure}, context);
  return arguments[3];
}

Results ForiLoop(const Arg& lower, const Arg& upper, const Arg& body_fun, const Arg& init_val) {
  const Value first = LoopBound(lower);
  const Value end = LoopBound(upper);
  const Value count = Where(end > first, Where(end - first < 0, INT64_MAX, end - first), 0);
  const DType dtype = body_fun.argument().get<Argument::Closure>()->subgraph->parameters.front().type().dtype;
  return CountedLoop(count, LeafValues(init_val), [&](Value step, std::span<const Value> states) {
    return NextStates(body_fun, Joined(std::array{Cast(first + step, dtype)}, states), step, states);
  });
}

// Makes tensors of `sequences`, and gives the type of a slice of each. Here a list of numbers is one tensor.
Argument SliceExamples(Argument& sequences, std::string_view parameter, const OpContext& context) {
  if (const auto* list = sequences.get<Argument::List>();
      list != nullptr && !list->is_tuple && !sequences.HasSymbol()) {
    sequences = TensorOfNumbers(sequences, {}, context);
  }
  sequences = WithTensors(sequences, parameter, context);
  return MapLeaves(sequences, [&](const Argument& leaf) {
    const TensorType& type = leaf.get<Symbol>()->type();
    if (type.shape.empty()) throw InvalidArgument("{} has a scalar; give tensors with a first axis", parameter);
    return Example({type.dtype, Splice(type.shape, 0, 1, {})}, context);
  });
}

Dim CommonLength(std::span<const Value> sequences, int64_t axis, std::optional<Dim> length) {
  for (const Value sequence : sequences) {
    const Dim size = sequence.size(axis);
    if (length && Differ(*length, size)) {
      throw InvalidArgument("it is given the lengths {} and {}; they must be equal", *length, size);
    }
    length = Merge(length.value_or(size), size);
  }
  if (!length) throw InvalidArgument("it has no length; give a tensor to go through");
  if (*length < 0) throw InvalidArgument("length must not be negative, but is {}", *length);
  return *length;
}

// Gives the final states, and then what was collected. Without `carry`, the function's whole result is collected.
std::vector<Value> ScanWith(const Arg& function, const Arg* carry, const Arg& xs, std::optional<Dim> length,
                            bool reverse) {
  Graph& graph = function.graph();
  const std::vector<Value> initial = carry != nullptr ? LeafValues(*carry) : std::vector<Value>();
  const std::vector<Value> sequences = LeafValues(xs);
  const Value zero = graph.Constant(Scalar(0), DType::kInt64);
  Loop loop{.steps = CommonLength(sequences, 0, length), .reversed = reverse, .first_id = graph.size()};
  const Value step = loop.AddState(zero);
  const std::vector<Value> states = loop.AddStates(initial);
  const std::vector<Value> slices = MapValues(sequences, [&](Value sequence) { return loop.AddSequence(sequence); });
  loop.next_states = {step + 1};
  Invoke(function, Joined(states, slices), step, [&](const Arg& result) {
    if (carry != nullptr) loop.next_states = Joined(loop.next_states, LeafValuesLike(result.children()[0], states));
    loop.collected = LeafValues(carry != nullptr ? result.children()[1] : result);
  });
  const LoopResults results = Scan(loop);
  return Joined(std::span(results.final_states).subspan(1), results.collected);
}

Argument TraceScan(std::vector<Argument>& arguments, const OpContext& context) {
  const Argument slices = SliceExamples(arguments[2], "xs", context);
  const auto with_slices = [&](const Argument& carry) { return std::vector{carry, slices}; };
  const auto finish = [](Argument result) {
    CheckPair(result, "(carry, y)");
    return AsStructure(std::move(result));
  };
  TraceCarrying(arguments[0], arguments[1], {"f", "init", with_slices, finish, true}, context);
  return TupleOf({arguments[1], TracedResult(arguments[0]).children()[1]});
}

std::vector<Value> ScanOp(const Arg& f, const Arg& init, const Arg& xs, std::optional<Dim> length, bool reverse,
                          const Arg& unroll) {
  const auto* factor = unroll.argument().get<Scalar>();
  if (factor == nullptr || factor->is_float() || (factor->is_integer() && factor->ToInt64() < 1)) {
    unroll.Refuse("a positive integer, True or False");
  }
  return ScanWith(f, &init, xs, length, reverse);
}

Argument TraceMap(std::vector<Argument>& arguments, const OpContext& context) {
  const Argument slices = SliceExamples(arguments[1], "the input", context);
  arguments[0] = TraceSubgraph(arguments[0], "the function", {slices}, context.resources, &AsStructure);
  return TracedResult(arguments[0]);
}

Results MapOp(const Arg& f, const Arg& xs) { return ScanWith(f, nullptr, xs, std::nullopt, false); }

// The function is traced for any length, since it gets ever shorter runs of the elements.
Argument TraceAssociativeScan(std::vector<Argument>& arguments, const OpContext& context) {
  SliceExamples(arguments[1], "elems", context);
  const auto* axis = arguments[3].get<Scalar>();
  if (axis == nullptr || !axis->is_integer()) {
    throw InvalidArgument("axis must be an integer, but is {}", arguments[3].Describe());
  }
  const Dim length = Dim::Unknown();
  const Argument runs = MapLeaves(arguments[1], [&](const Argument& leaf) {
    TensorType type = leaf.get<Symbol>()->type();
    type.shape[NormalizeAxis(axis->ToInt64(), std::ssize(type.shape))] = length;
    return Example(std::move(type), context);
  });
  arguments[0] = TraceSubgraph(arguments[0], "f", {runs, runs}, context.resources, &AsStructure);
  CheckAlike(TracedResult(arguments[0]), "the result of f", runs, "elems");
  return arguments[1];
}

// Combines pairs, scans those, and fills in the places between: linear work, in a logarithmic number of passes.
std::vector<Value> ScanByPairs(const Arg& f, const std::vector<Value>& elements, int64_t length, int64_t axis) {
  if (length < 2) return elements;
  const auto axis_of = [&](Value x) { return NormalizeAxis(axis, x.rank()); };
  const auto part = [&](std::span<const Value> whole, const Range& range) {
    return MapValues(whole, [&](Value x) { return Identity(SliceAxis(x, axis_of(x), range)); });
  };
  const auto combine = [&](const std::vector<Value>& a, const std::vector<Value>& b) {
    return NextStates(f, Joined(a, b), {}, b);
  };
  const int64_t pairs = length / 2;
  const int64_t between = (length - 1) / 2;
  const std::vector<Value> odd =
      ScanByPairs(f, combine(part(elements, {0, pairs, 2}), part(elements, {1, pairs, 2})), pairs, axis);
  const std::vector<Value> even =
      between > 0 ? combine(part(odd, {0, between}), part(elements, {2, between, 2})) : std::vector<Value>();

  std::vector<Value> scanned = part(elements, {0, 1});
  for (size_t i = 0; i < scanned.size(); ++i) {
    const int64_t at = axis_of(odd[i]);
    std::vector<Value> pieces{scanned[i]};
    if (between > 0) {
      const Value woven = Stack(std::array{SliceAxis(odd[i], at, {0, between}), even[i]}, at + 1);
      pieces.push_back(Reshape(woven, Splice(woven.shape(), at, at + 2, {2 * between})));
    }
    if (pairs > between) pieces.push_back(SliceAxis(odd[i], at, {between, 1}));
    scanned[i] = Concatenate(pieces, at);
  }
  return scanned;
}

Results AssociativeScan(const Arg& f, const Arg& elems, bool reverse, int64_t axis) {
  const std::vector<Value> elements = LeafValues(elems);
  const Dim length = CommonLength(elements, axis, std::nullopt);
  if (f.graph().is_inferring() || length == 0) return elements;
  const auto ordered = [&](Value x) {
    return reverse ? SliceAxis(x, NormalizeAxis(axis, x.rank()), {length - 1, length, -1}) : x;
  };
  return MapValues(ScanByPairs(f, MapValues(elements, ordered), length.value(), axis), ordered);
}

}  // namespace

void DefineLoopOps(OpTable& table) {
  table.Family("Control flow");
  table
      .Define("while_loop(cond, body, loop_vars, maximum_iterations=None)",
              "Replaces loop_vars with what body gives for them, as long as cond is true of them. It has no gradient.",
              WhileLoopOp)
      .trace = TraceWhileLoop;
  table
      .Define("fori_loop(lower, upper, body_fun, init_val)",
              "Replaces the value with body_fun(i, value) for each i from lower up to upper.", ForiLoop)
      .trace = TraceForiLoop;
  table
      .Define("scan(f, init, xs=None, length=None, reverse=False, unroll=1)",
              "Takes `carry, y = f(carry, x)` along the first axis of xs, and gives the last carry and the stacked ys.",
              ScanOp)
      .trace = TraceScan;
  table.Define("map(f, xs)", "The results of f for each slice along the first axis of xs, stacked.", MapOp).trace =
      TraceMap;
  table.Alias("vectorized_map(function, elements)", "map");
  table
      .Define("associative_scan(f, elems, reverse=False, axis=0)",
              "The running combination by an associative f, which is given many elements at a time.", AssociativeScan)
      .trace = TraceAssociativeScan;
}

}  // namespace tensord::core
