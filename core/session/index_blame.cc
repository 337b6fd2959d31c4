#include "core/session/index_blame.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/ops/registry.h"
#include "core/ops/walk.h"

namespace tensord::core {
namespace {

// What some tensors are computed from.
struct Ancestry {
  Ancestry(std::span<const Symbol> roots, const Bindings& bindings) {
    std::unordered_set<const Source*> seen;
    const auto settled = [&](const Symbol& symbol) {
      if (symbol.source->kind == Source::Kind::kCall && !bindings.feeds.contains(symbol)) {
        return seen.contains(symbol.source.get());
      }
      leaves.push_back(symbol.source.get());
      return true;
    };
    const auto visit = [&](const Source& call) { calls.push_back(*seen.insert(&call).first); };
    for (const Symbol& root : roots) WalkCalls(root, settled, visit);
  }

  std::vector<const Source*> calls;  // Each after those that it reads.
  std::vector<const Source*> leaves;
};

bool TakesIndices(const Source& call) {
  constexpr auto kOps =
      std::to_array<std::string_view>({"take", "gather", "take_along_axis", "scatter", "scatter_update"});
  return call.op->meaning == Meaning::kSubscript || std::ranges::count(kOps, call.op->name) > 0;
}

// "Embedding 'words'", or nothing if the variable is no layer's.
std::string LayerThatHas(const Source& variable, const ObjectGraph& objects) {
  const ObjectId id = objects.FindVariable(variable);
  std::string layer;
  objects.edges().VisitAfter(ObjectGraph::EdgeKey(), [&](const auto& edge, const ObjectGraph::Link& link) {
    const Object& parent = objects[std::get<ObjectId>(edge)];
    if (link.target != id || !parent.is_layer() || !parent.definition) return true;
    layer = fmt::format("{} {}", parent.definition->class_name(), Quoted(parent.own_name));
    return false;
  });
  return layer;
}

std::string DescribeCulprit(const Source& call, const Bindings& bindings, const ObjectGraph& objects) {
  std::vector<Symbol> tables;
  std::vector<Symbol> indices;
  for (const Symbol* input : call.inputs) (IsInteger(input->type().dtype) ? indices : tables).push_back(*input);

  // A layer's table is made of its weights alone.
  const std::vector<const Source*> weights = Ancestry(tables, bindings).leaves;
  const auto variable = std::ranges::find(weights, Source::Kind::kVariable, &Source::kind);
  std::string culprit;
  if (variable != weights.end() && std::ranges::count(weights, Source::Kind::kPlaceholder, &Source::kind) == 0) {
    culprit = LayerThatHas(**variable, objects);
  }
  if (culprit.empty()) culprit = call.op->name;

  std::set<std::string> inputs;
  for (const Source* leaf : Ancestry(indices, bindings).leaves) {
    if (leaf->kind == Source::Kind::kPlaceholder) inputs.insert(Quoted(leaf->name));
  }
  if (inputs.empty()) return culprit;
  return fmt::format("{}, on the input{} {}", culprit, inputs.size() > 1 ? "s" : "", fmt::join(inputs, ", "));
}

}  // namespace

Error BlameIndex(const IndexError& failure, std::span<const Symbol> outputs, const Bindings& bindings,
                 const ObjectGraph& objects, FunctionRef<void(std::span<const Symbol>)> evaluate) {
  std::vector<Symbol> suspects;
  for (const Source* call : Ancestry(outputs, bindings).calls) {
    if (TakesIndices(*call)) suspects.push_back({call->shared_from_this(), 0});
  }
  Error blamed = failure;
  // Bisects for the first that fails.
  for (size_t sound = 0, end = suspects.size(); sound < end;) {
    const size_t middle = (sound + end) / 2;
    try {
      evaluate(std::span(suspects).subspan(sound, middle + 1 - sound));
      sound = middle + 1;
    } catch (const IndexError& error) {
      end = middle;
      blamed = error.At(DescribeCulprit(*suspects[middle].source, bindings, objects));
    }
  }
  return blamed;
}

}  // namespace tensord::core
