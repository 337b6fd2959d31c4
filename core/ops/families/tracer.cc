#include "core/ops/families/tracer.h"

#include <utility>

#include "core/base/error.h"
#include "core/graph/views.h"
#include "core/ops/structure.h"

namespace tensord::core {

Argument TupleOf(std::vector<Argument> items) { return Argument::List{std::move(items), true}; }

Argument Example(TensorType type, const OpContext& context) {
  return MakePlaceholder(context.resources.memory, "example", std::move(type));
}

Argument TensorOfNumbers(const Argument& numbers, const Argument& dtype, const OpContext& context) {
  return CallOp(FindOp("array"), {{numbers, dtype}}, context.settings, context.resources);
}

Argument WithTensors(const Argument& structure, std::string_view parameter, const OpContext& context) {
  CheckStructure(structure, parameter);
  return MapLeaves(structure,
                   [&](const Argument& leaf) { return leaf.is<Symbol>() ? leaf : TensorOfNumbers(leaf, {}, context); });
}

Argument AsStructure(Argument result) {
  CheckStructure(result, "the result");
  return result;
}

void CheckPair(const Argument& result, std::string_view description) {
  if (!result.is<Argument::List>() || result.children().size() != 2) {
    throw InvalidArgument("the result must be a pair {}, but is {}", description, result.Describe());
  }
}

const Argument& TracedResult(const Argument& closure) { return closure.get<Argument::Closure>()->subgraph->result; }

std::vector<Value> LeafValues(const Arg& structure) {
  std::vector<Value> values;
  for (const Arg& leaf : LeavesOf(structure)) values.push_back(leaf.As<Value>());
  return values;
}

std::vector<Value> LeafValuesLike(const Arg& structure, std::span<const Value> models) {
  std::vector<Value> values;
  for (const Arg& leaf : LeavesOf(structure)) {
    const Value model = models[values.size()];
    const Value value = values.emplace_back(leaf.AsTensorOf(model.dtype()));
    if (!MayEqual(value.shape(), model.shape())) {
      throw InvalidArgument("the function gives shape {} in place of {}; it must keep the shape", value.shape(),
                            model.shape());
    }
  }
  return values;
}

Value OneElement(const Arg& arg) {
  const auto value = arg.As<Value>();
  if (Differ(value.count(), 1)) {
    arg.Refuse(fmt::format("a single {}", value.dtype() == DType::kBool ? "truth value" : "number"));
  }
  return Reshape(value, {});
}

}  // namespace tensord::core
