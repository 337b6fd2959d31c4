#include "core/language/interpreter.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/kernels/failures.h"
#include "core/language/lexer.h"
#include "core/language/numbers.h"
#include "core/language/parser.h"
#include "core/ops/families/subscripts.h"
#include "core/ops/registry.h"

namespace tensord::core {
namespace {

using Instruction = Postfix::Instruction;

constexpr std::string_view kFloatWord = "float";
constexpr std::string_view kCallWord = "__call__";

// Keras offers each op under several modules: `keras.ops.nn.relu`, `ops.relu` and `relu` are one.
std::string_view WithoutModules(std::string_view name) {
  for (const std::string_view module : {"keras.", "ops.", "numpy.", "nn.", "linalg."}) {
    if (name.starts_with(module)) name.remove_prefix(module.size());
  }
  return name;
}

std::optional<int64_t> PlainBound(const Argument& bound) {
  if (bound.is<Argument::None>()) return std::nullopt;
  const auto* number = bound.get<Scalar>();
  if (number == nullptr || number->is_float()) {
    throw InvalidArgument("a list takes an integer or a slice of integers as its subscript, not {}", bound.Describe());
  }
  return number->ToInt64();
}

// Python's subscript of a list, such as the results of `split`.
Argument Pick(const Argument::List& list, const Argument& key) {
  const int64_t size = std::ssize(list.items);
  if (key.is<Argument::None>()) throw InvalidArgument("a list cannot be given a new axis; wrap it in array()");
  if (!key.is<Argument::Slice>()) return list.items[WrapIndex(*PlainBound(key), size)];
  const std::vector<Argument>& bounds = key.children();
  const Range range =
      ResolveSlice(size, PlainBound(bounds[0]), PlainBound(bounds[1]), PlainBound(bounds[2]).value_or(1));
  Argument::List picked{.is_tuple = list.is_tuple};
  for (int64_t i = 0; i < range.length; ++i) picked.items.push_back(list.items[range.start.value() + i * range.step]);
  return picked;
}

bool NestsWithin(const Argument& value, int64_t levels) {
  return std::ranges::all_of(value.children(),
                             [&](const Argument& item) { return levels > 0 && NestsWithin(item, levels - 1); });
}

// The call `get_item(list, key)`. Its result can go into a list in the next node, and so on without end, where the
// brackets of one text cannot.
Argument PickByCall(const Argument& list, const Argument& key) {
  if (!NestsWithin(list, kMaxNesting)) {
    throw InvalidArgument("get_item: the list nests more than {} deep; flatten it", kMaxNesting);
  }
  return Pick(*list.get<Argument::List>(), key);
}

Argument PythonFloat(const CallArguments& arguments) {
  if (arguments.positional.size() == 1 && arguments.keywords.empty()) {
    if (const auto* text = arguments.positional[0].get<std::string>()) return ParseFloat(*text);
    if (const auto* number = arguments.positional[0].get<Scalar>()) return Scalar(number->ToDouble());
  }
  throw InvalidArgument("float() takes one number or string; a symbolic tensor is not a value, so use cast");
}

ObjectRef TakeCallee(std::vector<Argument>& positional) {
  if (positional.empty() || !positional.front().is<ObjectRef>()) {
    throw InvalidArgument("{} cannot be called; only an op, a function, a layer or a model can",
                          positional.empty() ? "nothing" : positional.front().Describe());
  }
  const ObjectRef callee = *positional.front().get<ObjectRef>();
  positional.erase(positional.begin());
  return callee;
}

// The parameters of a lambda that is being called, and through `outer` those of the lambdas around it.
struct Frame {
  std::map<std::string_view, Argument> values;
  std::shared_ptr<const Frame> outer;
};

// Runs postfix code. Borrows what the interpreter does, and so do the functions that it makes.
class Machine {
 public:
  Machine(const Interpreter& interpreter, Names& names, const Resources& resources, std::shared_ptr<const Postfix> code)
      : interpreter_(interpreter), names_(names), resources_(resources), code_(std::move(code)) {}

  // `instructions` are some of its code.
  Argument Run(std::span<const Instruction> instructions) const {
    std::vector<Argument> stack;
    Charge copies(resources_.memory);
    for (size_t next = 0; next < instructions.size(); next += 1 + instructions[next].body_length) {
      const Instruction& instruction = instructions[next];
      const auto first = stack.end() - static_cast<ptrdiff_t>(instruction.operands);
      std::vector<Argument> operands(std::make_move_iterator(first), std::make_move_iterator(stack.end()));
      stack.erase(first, stack.end());
      try {
        stack.push_back(Perform(instruction, std::move(operands), copies));
      } catch (const Error& error) {
        throw error.At(Column(instruction.column));
      }
    }
    return std::move(stack.back());
  }

  Argument CallLambda(const Instruction& lambda, std::vector<Argument> arguments) const {
    if (arguments.size() != lambda.keywords.size()) {
      throw InvalidArgument("the lambda has {} parameters, but is called with {} arguments", lambda.keywords.size(),
                            arguments.size());
    }
    Frame frame{.outer = frame_};
    for (size_t i = 0; i < arguments.size(); ++i) frame.values.emplace(lambda.keywords[i], std::move(arguments[i]));
    Machine inner = *this;
    inner.frame_ = std::make_shared<const Frame>(std::move(frame));
    return inner.Run({&lambda + 1, lambda.body_length});
  }

 private:
  Argument MakeLambda(const Instruction& lambda) const;

  Argument ValueOf(std::string_view name, Charge& copies) const {
    for (const Frame* frame = frame_.get(); frame != nullptr; frame = frame->outer.get()) {
      const auto found = frame->values.find(name);
      if (found == frame->values.end()) continue;
      copies.Grow(found->second.Footprint());
      return found->second;
    }
    return names_.ValueOf(name);
  }

  Argument Perform(const Instruction& instruction, std::vector<Argument> operands, Charge& copies) const {
    switch (instruction.kind) {
      case Instruction::Kind::kLiteral:
        return instruction.literal;
      case Instruction::Kind::kName:
        return ValueOf(instruction.name, copies);
      case Instruction::Kind::kLambda:
        return MakeLambda(instruction);
      case Instruction::Kind::kOperator:
        return Operate(*instruction.syntax, std::move(operands));
      case Instruction::Kind::kCall:
        return interpreter_.Call(instruction.name, SplitKeywords(std::move(operands), instruction.keywords));
      case Instruction::Kind::kSubscript:
        resources_.cancellation.Check();  // Each slice in a chain copies the list, however long.
        if (const auto* list = operands[0].get<Argument::List>()) return Pick(*list, operands[1]);
        return interpreter_.Call("ops.get_item", {std::move(operands)});
      case Instruction::Kind::kSlice:
        return Argument::Slice{std::move(operands)};
      case Instruction::Kind::kList:
      case Instruction::Kind::kTuple:
        break;
    }
    return Argument::List{std::move(operands), instruction.kind == Instruction::Kind::kTuple};
  }

  static CallArguments SplitKeywords(std::vector<Argument> operands, const std::vector<std::string>& keywords) {
    CallArguments arguments{std::move(operands)};
    const size_t positional = arguments.positional.size() - keywords.size();
    for (size_t i = 0; i < keywords.size(); ++i) {
      arguments.keywords.emplace_back(keywords[i], std::move(arguments.positional[positional + i]));
    }
    arguments.positional.resize(positional);
    return arguments;
  }

  Argument Operate(const OperatorSyntax& syntax, std::vector<Argument> operands) const {
    if (std::ranges::all_of(operands, &Argument::is<Scalar>)) {
      const Scalar first = *operands[0].get<Scalar>();
      return operands.size() == 1 ? Calculate(syntax, first) : Calculate(syntax, first, *operands[1].get<Scalar>());
    }
    // Python would join or repeat two lists, which is never what is meant here.
    if (std::ranges::none_of(operands, &Argument::is<Symbol>)) {
      const Argument& culprit = *std::ranges::find_if_not(operands, &Argument::is<Scalar>);
      throw InvalidArgument("{} needs numbers or a tensor, but got {}; array() makes a tensor of a list", syntax.symbol,
                            culprit.Describe());
    }
    if (syntax.id == Operator::kPlus) throw InvalidArgument("a tensor has no unary +; leave it out");
    if (syntax.op.empty()) throw InvalidArgument("a tensor has no {}; use left_shift or right_shift", syntax.symbol);
    return interpreter_.Call(std::string("ops.").append(syntax.op), {std::move(operands)});
  }

  const Interpreter& interpreter_;
  Names& names_;
  const Resources& resources_;
  std::shared_ptr<const Postfix> code_;
  std::shared_ptr<const Frame> frame_;
};

class TextLambda final : public Callable {
 public:
  TextLambda(Machine machine, const Instruction& lambda) : machine_(std::move(machine)), lambda_(lambda) {}

  Argument Call(CallArguments arguments, const Resources& /*resources*/) const override {
    return machine_.CallLambda(lambda_, std::move(arguments.positional));
  }

 private:
  Machine machine_;
  const Instruction& lambda_;  // In the machine's code.
};

Argument Machine::MakeLambda(const Instruction& lambda) const {
  return Argument::Lambda{std::make_shared<const TextLambda>(*this, lambda)};
}

}  // namespace

Argument Names::ChildOf(ObjectRef /*object*/, const Argument& /*key*/) {
  throw InvalidArgument("there are no objects here; give a tensor");
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): overriders keep the arguments.
Argument Names::CallObject(ObjectRef object, CallArguments /*arguments*/) { return ChildOf(object, {}); }

bool IsBuiltIn(std::string_view name) { return name == kFloatWord || name == kCallWord || AllOps().contains(name); }

Argument Interpreter::Evaluate(std::string_view text) const {
  const auto code = std::make_shared<const Postfix>(Parse(text, resources_));
  return Machine(*this, names_, resources_, code).Run(code->instructions);
}

Argument Interpreter::Call(std::string_view name, CallArguments arguments) const {
  const auto may_hide = [&] { return !IsBuiltIn(name) || !names_.IsGenerated(name); };
  if (const Callable* callable = names_.FindCallable(name); callable != nullptr && may_hide()) {
    return callable->Call(std::move(arguments), resources_);
  }
  if (const std::optional<ObjectRef> layer = names_.FindCallableObject(name); layer && may_hide()) {
    return names_.CallObject(*layer, std::move(arguments));
  }
  if (name == kFloatWord) return PythonFloat(arguments);
  if (WithoutModules(name) == kCallWord) {
    const ObjectRef callee = TakeCallee(arguments.positional);
    return names_.CallObject(callee, std::move(arguments));
  }

  const OpDef& op = FindOp(WithoutModules(name));
  const std::vector<Argument>& given = arguments.positional;
  if (op.meaning == Meaning::kSubscript && given.size() == 2) {
    if (given[0].IsListWithTensors()) return PickByCall(given[0], given[1]);
    if (const auto* object = given[0].get<ObjectRef>()) return names_.ChildOf(*object, given[1]);
  }
  return CallOp(op, std::move(arguments), settings_, resources_);
}

}  // namespace tensord::core
