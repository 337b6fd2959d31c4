#include "core/models/network/agreement.h"

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/layer.h"
#include "core/models/network/run.h"
#include "core/ops/registry.h"
#include "core/ops/walk.h"

namespace tensord::core {
namespace {

// Numbers tensors so that those which the same ops compute from the same leaves get the same number.
class Formulas {
 public:
  explicit Formulas(const Resources& resources) : charge_(resources.memory) {}

  // Zero for None.
  int64_t NumberOf(const Expr& tensor) {
    if (!tensor) return 0;
    kept_.push_back(tensor.symbol());
    WalkCalls(
        tensor.symbol(),
        [&](const Symbol& symbol) {
          if (symbol.source->kind != Source::Kind::kCall && !numbers_.contains(symbol)) numbers_[symbol] = next_++;
          return numbers_.contains(symbol);
        },
        [&](const Source& call) { AddCall(call); });
    return numbers_.at(tensor.symbol());
  }

 private:
  void AddCall(const Source& call) {
    charge_.Grow(kBytesPerSource + std::ssize(call.spelling));
    Ints inputs;
    for (const Symbol* input : call.inputs) inputs.push_back(numbers_.at(*input));
    if (call.op == &FindOp("copy") && inputs.size() == 1) {
      numbers_[{&call, 0}] = inputs.front();
      return;
    }
    const auto [first, is_new] = first_results_.try_emplace({call.spelling, std::move(inputs)}, next_);
    if (is_new) next_ += std::ssize(call.types);
    for (int64_t index = 0; index < std::ssize(call.types); ++index) numbers_[{&call, index}] = first->second + index;
  }

  Charge charge_;
  std::vector<Symbol> kept_;  // So that no key's address is used again.
  std::unordered_map<SymbolKey, int64_t> numbers_;
  std::map<std::pair<std::string, Ints>, int64_t> first_results_;
  int64_t next_ = 1;
};

struct Answers {
  Ints outputs;
  Ints masks;
  bool is_foreign_to_keras_3 = false;
};

Answers AnswersOf(Tracing tracing, std::optional<Dialect> as_if, ObjectId model, const Argument& inputs,
                  Formulas& formulas) {
  tracing.as_if = as_if;
  tracing.is_compared = true;
  Answers answers;
  for (const Expr& output : CallLayer(tracing, model, {{inputs}}).Leaves()) {
    answers.outputs.push_back(formulas.NumberOf(output));
    answers.masks.push_back(formulas.NumberOf(Layer(tracing, model).AttachedMaskOf(output)));
  }
  answers.is_foreign_to_keras_3 = tracing.differs_from_keras_3;
  return answers;
}

}  // namespace

Agreement CompareWithKeras(const Tracing& fresh, ObjectId model, ObjectId saved) {
  const Argument inputs = Expr(InputPlaceholders(fresh, Network(fresh.objects[model].definition->json()))).value();
  Formulas formulas(fresh.context.resources);
  const Answers ours = AnswersOf(fresh, std::nullopt, model, inputs, formulas);
  if (ours.is_foreign_to_keras_3) return {};

  // Which of its two ways 3.15 takes depends on details of each node, so both have to agree.
  Dialect noting_masks = Dialect::Of(kKeras315);
  noting_masks.sees_detached_masks = true;
  Agreement agreement{true, true};
  for (const Dialect& dialect : {Dialect::Of(kKeras315), noting_masks, Dialect::Of(kKeras316)}) {
    try {
      const Answers theirs = AnswersOf(fresh, dialect, saved, inputs, formulas);
      agreement.on_predictions &= theirs.outputs == ours.outputs;
      agreement.on_masks &= theirs.masks == ours.masks;
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidArgument) throw;
      return {};
    }
  }
  return agreement;
}

}  // namespace tensord::core
