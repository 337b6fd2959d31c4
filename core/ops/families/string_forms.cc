#include "core/ops/families/string_forms.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/strings.h"
#include "core/graph/views.h"
#include "core/ops/source.h"
#include "core/tensor/strings.h"

namespace tensord::core {
namespace {

bool HasStringTensor(const Arg& arg) {
  bool found = false;
  arg.argument().ForEachSymbol([&](const Symbol& symbol) { found = found || IsString(symbol.type().dtype); });
  return found;
}

bool HasStringLiteral(const Argument& argument) {
  return argument.is<std::string>() || std::ranges::any_of(argument.children(), HasStringLiteral);
}

bool NamesStrings(const Arg& dtype) {
  const auto* name = dtype.argument().get<std::string>();
  return name != nullptr && *name == Name(DType::kString);
}

// Returns false unless the literal has exactly these sizes.
bool PackLiteral(const Argument& literal, std::span<const int64_t> sizes, StringPacker& packer) {
  if (sizes.empty()) {
    if (const auto* text = literal.get<std::string>()) packer.Add(*text);
    return literal.is<std::string>();
  }
  const auto pack = [&](const Argument& item) { return PackLiteral(item, sizes.subspan(1), packer); };
  return literal.is<Argument::List>() && std::ssize(literal.children()) == sizes.front() &&
         std::ranges::all_of(literal.children(), pack);
}

// Empty unless it is a tensor of strings, or a rectangular literal of them.
Value StringsIn(const Arg& arg) {
  if (arg.argument().is<Symbol>()) return HasStringTensor(arg) ? arg.As<Value>() : Value();
  Ints sizes;
  for (const Argument* level = &arg.argument(); level != nullptr && level->is<Argument::List>();) {
    sizes.push_back(std::ssize(level->children()));
    level = level->children().empty() ? nullptr : level->children().data();
  }
  StringPacker packer(arg.graph().resources().memory, arg.graph().resources().cancellation);
  return PackLiteral(arg.argument(), sizes, packer) ? arg.graph().Constant(packer.Finish(sizes)) : Value();
}

// One call of an op's code in which other values stand for the strings.
class Substitution {
 public:
  Substitution(Graph& graph, std::span<const Arg> args) : graph_(graph), args_(args.begin(), args.end()) {}

  // Each tensor in that argument, which must all be of strings, gives way to its `stand_in`.
  void Replace(size_t parameter, FunctionRef<Value(Value strings)> stand_in) {
    replaced_.emplace_back(parameter, Rewrite(args_[parameter], stand_in));
  }

  Results Run(const OpDef& op) {
    const auto value_of = [&](const Symbol& symbol) { return AnyValue(values_.at(symbol)); };
    const Expansion expansion{graph_, value_of};
    for (const auto& [parameter, argument] : replaced_) {
      args_[parameter] = Arg(expansion, argument, op.parameters[parameter].name);
    }
    return op.expand(graph_, args_);
  }

 private:
  Argument Rewrite(const Arg& arg, FunctionRef<Value(Value)> stand_in) {
    if (const Value strings = StringsIn(arg)) {
      const Value value = stand_in(strings);
      const Symbol symbol = MakePlaceholder(graph_.resources().memory, "", {value.dtype(), value.shape()});
      values_.emplace(symbol, value);
      return symbol;
    }
    if (!arg.is_list()) arg.Refuse("strings, since they cannot be mixed with numbers or made from them");
    Argument::List list;
    for (const Arg& item : arg.children()) list.items.push_back(Rewrite(item, stand_in));
    return list;
  }

  Graph& graph_;
  std::vector<Arg> args_;
  std::vector<std::pair<size_t, Argument>> replaced_;
  std::unordered_map<SymbolKey, Value> values_;
};

// What an op does with strings, which may be in the parameters from `first` up to `last`.
struct StringForm {
  using Expand = Results (*)(const OpDef& op, const StringForm& form, Graph& graph, std::span<const Arg> args);

  Expand expand;
  size_t first = 0;
  size_t last = 1;
  bool has_dtype = false;  // As its second parameter.
};

// For an op that only picks and arranges elements: it does so with the places of the strings, which are then fetched.
Results MoveStrings(const OpDef& op, const StringForm& form, Graph& graph, std::span<const Arg> args) {
  std::vector<Value> pools;
  Dim count = 0;
  Substitution call(graph, args);
  for (size_t parameter = form.first; parameter < form.last; ++parameter) {
    call.Replace(parameter, [&](Value strings) {
      pools.push_back(strings);
      return PlacesIn(strings) + std::exchange(count, count + strings.count()).value_or(0);
    });
  }
  Results results = call.Run(op);
  for (AnyValue& result : results.values) result = GatherStrings(pools, ToDense(result));
  return results;
}

// For an op whose result has the same elements in the same order.
Results ReshapeStrings(const OpDef& op, const StringForm& form, Graph& graph, std::span<const Arg> args) {
  const Value strings = StringsIn(args[0]);
  if (!strings) return MoveStrings(op, form, graph, args);
  Substitution call(graph, args);
  call.Replace(0, [&](Value x) { return Full(graph, x.shape(), false, DType::kBool); });
  return Reshape(strings, TypeOf(call.Run(op).values.front()).shape);
}

// For an op that reads only the shape.
Results MeasureStrings(const OpDef& op, const StringForm& /*form*/, Graph& graph, std::span<const Arg> args) {
  Substitution call(graph, args);
  call.Replace(0, [](Value strings) { return PlacesIn(strings); });
  return call.Run(op);
}

// From a vector, such as a large vocabulary, it costs only the strings that are taken.
Results TakeStrings(const OpDef& op, const StringForm& form, Graph& graph, std::span<const Arg> args) {
  const Value strings = StringsIn(args[0]);
  if (!strings || strings.rank() != 1 || !args[2].is_none()) return MoveStrings(op, form, graph, args);
  return GatherStrings(std::array{strings}, args[1].As<Value>());
}

Results ConvertStrings(const OpDef& op, const StringForm& form, Graph& graph, std::span<const Arg> args) {
  if (NamesStrings(args[1]) || (op.meaning == Meaning::kLiteral && args[1].is_none())) {
    return ReshapeStrings(FindOp("copy"), form, graph, args.first(1));
  }
  RefuseStrings();
}

Results EmptyStrings(const OpDef& /*op*/, const StringForm& /*form*/, Graph& graph, std::span<const Arg> args) {
  const Value empty = graph.Constant(Tensor(graph.resources().memory, DType::kString, {}));
  return GatherStrings(std::array{empty}, Full(graph, args[0].As<Shape>(), 0, DType::kInt64));
}

template <bool kEqual>
Results CompareStrings(const OpDef& /*op*/, const StringForm& /*form*/, Graph& /*graph*/, std::span<const Arg> args) {
  const Value equal = StringsEqual(ReadWithStrings(args[0]), ReadWithStrings(args[1]));
  return kEqual ? equal : ~equal;
}

std::optional<StringForm> FormOf(const OpDef& op) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, op.name) + std::ranges::count(names, op.canonical_name) > 0;
  };
  if (is_among({"copy", "expand_dims", "ravel", "reshape", "squeeze", "stop_gradient", "to_dense"})) {
    return StringForm{ReshapeStrings};
  }
  if (is_among({"broadcast_to", "concatenate", "flip", "gather", "get_item", "moveaxis", "repeat", "roll", "slice",
                "split", "stack", "swapaxes", "take_along_axis", "tile", "transpose", "unstack"})) {
    return StringForm{MoveStrings};
  }
  if (is_among({"where"})) return StringForm{MoveStrings, 1, 3};
  if (is_among({"take"})) return StringForm{TakeStrings};
  if (is_among({"shape", "size"})) return StringForm{MeasureStrings};
  if (is_among({"array", "cast"})) return StringForm{ConvertStrings, 0, 1, true};
  if (is_among({"zeros"})) return StringForm{EmptyStrings, 0, 0, true};
  if (is_among({"equal"})) return StringForm{CompareStrings<true>, 0, 2};
  if (is_among({"not_equal"})) return StringForm{CompareStrings<false>, 0, 2};
  return std::nullopt;
}

Results ExpandGuarded(const OpDef& op, const std::optional<StringForm>& form, Graph& graph, std::span<const Arg> args) {
  bool has_strings = form && form->has_dtype && NamesStrings(args[1]);
  for (size_t i = 0; i < args.size(); ++i) {
    if (form && i >= form->first && i < form->last) {
      has_strings = has_strings || HasStringTensor(args[i]) || HasStringLiteral(args[i].argument());
    } else if (HasStringTensor(args[i])) {
      throw InvalidArgument("{} cannot be strings; turn them into numbers first, as StringLookup does",
                            op.parameters[i].name);
    }
  }
  if (has_strings) return form->expand(op, *form, graph, args);

  const int64_t first_own_node = graph.size();
  Results results = op.expand(graph, args);
  // An op that runs a function gets whatever that makes.
  for (int64_t id = first_own_node; id < graph.size(); ++id) {
    if (IsString(graph.node(id).dtype)) throw InvalidArgument("its functions cannot use strings; do that outside them");
  }
  return results;
}

}  // namespace

Value ReadWithStrings(const Arg& arg) {
  if (!HasStringTensor(arg) && !HasStringLiteral(arg.argument())) return arg.As<Value>();
  return ToDense(FindOp("copy").expand(arg.graph(), std::array{arg}).values.front());
}

OpMap WithStringForms(OpMap ops) {
  for (auto& [name, op] : ops) {
    if (op.family == kTextFamily) continue;
    op.expand = [plain = op, form = FormOf(op)](Graph& graph, std::span<const Arg> args) {
      return ExpandGuarded(plain, form, graph, args);
    };
    if (!op.expand_sparse) continue;
    op.expand_sparse = [plain = op.expand_sparse](Graph& graph, std::span<const Arg> args) {
      return std::ranges::any_of(args, HasStringTensor) ? std::nullopt : plain(graph, args);
    };
  }
  return ops;
}

}  // namespace tensord::core
