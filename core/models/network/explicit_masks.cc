#include "core/models/network/explicit_masks.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/models/definition.h"
#include "core/models/layer.h"
#include "core/models/network/history.h"
#include "core/models/network/run.h"

namespace tensord::core {
namespace {

class MaskSpeller {
 public:
  explicit MaskSpeller(Tracing& tracing) : tracing_(tracing) {}

  Expr Call(ObjectId layer, CallArguments arguments) {
    const std::vector<Expr> outputs = CallLayer(tracing_, layer, arguments).Leaves();
    const auto plain = [this](const Symbol& tensor) { return Plain(tensor); };
    for (Argument& argument : arguments.positional) argument = argument.MapSymbols(plain);
    for (auto& [keyword, argument] : arguments.keywords) argument = argument.MapSymbols(plain);
    if (const Keyword& found = tracing_.found_mask; found.value) {
      std::erase_if(arguments.keywords, [&](const auto& keyword) { return keyword.first == found.name; });
      arguments.keywords.emplace_back(found.name, found.value.value());
    }
    const bool is_given_mask =
        std::ranges::any_of(arguments.keywords, [](const auto& keyword) { return keyword.first == "mask"; });

    const std::vector<Expr> recorded =
        RecordCall(tracing_, layer, arguments, outputs, std::vector<Expr>(outputs.size()));
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Symbol& tensor = recorded[i].symbol();
      const auto mask = tracing_.masks.find(outputs[i].symbol());
      const bool has_mask = mask != tracing_.masks.end();
      if (has_mask) {
        tracing_.masks.try_emplace(tensor, Tracing::Mask{tensor, mask->second.value, mask->second.detached});
      }
      if (has_mask || (is_given_mask && recorded[i].rank() > 2)) copies_[tensor] = Op("copy", {recorded[i]}).symbol();
    }
    return recorded;
  }

  Symbol Plain(const Symbol& tensor) const {
    const auto copy = copies_.find(tensor);
    return copy != copies_.end() ? copy->second : tensor;
  }

 private:
  Tracing& tracing_;
  std::unordered_map<SymbolKey, Symbol> copies_;
};

}  // namespace

std::vector<Symbol> CallWithExplicitMasks(Tracing& tracing, ObjectId model, const std::vector<Expr>& inputs,
                                          bool plain_outputs) {
  const Network network(tracing.objects[model].definition->json());
  MaskSpeller speller(tracing);
  const auto call = [&](ObjectId layer, CallArguments arguments) { return speller.Call(layer, std::move(arguments)); };
  std::vector<Symbol> outputs;
  for (const Expr& output : OutputsAmong(RunNetwork(tracing, model, network, inputs, call), network)) {
    const bool is_plain = plain_outputs && !Layer(tracing, model).AttachedMaskOf(output);
    outputs.push_back(is_plain ? speller.Plain(output.symbol()) : output.symbol());
  }
  return outputs;
}

}  // namespace tensord::core
