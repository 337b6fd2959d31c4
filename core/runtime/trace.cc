#include "core/runtime/trace.h"

#include "core/base/random_bits.h"
#include "core/ops/call.h"

namespace tensord::core {

Trace::Trace(std::span<const Symbol> outputs, const Bindings& bindings, const Resources& resources,
             OutlineCache* outlines)
    : outputs_(outputs),
      bindings_(bindings),
      outline_(outlines != nullptr ? outlines->Get(outputs, bindings.feeds, resources)
                                   : std::make_shared<const Outline>(outputs, bindings.feeds, resources)) {
  constexpr int64_t kBytesPerInput = 256;
  const std::vector<Outline::Entry>& needs = outline_->needs();
  charge_ = Charge(resources.memory, kBytesPerInput * std::ssize(needs) + std::ssize(outline_->key()));
  key_ = outline_->key();
  inputs_.reserve(needs.size());
  for (const Outline::Entry& need : needs) {
    if (need.role == Outline::Role::kCall) {
      inputs_.push_back(Tensor::FromScalar(resources.memory, DType::kUInt64, RandomBits()));
    } else {
      AddInput(ValueOf(need));
    }
  }
}

const AnyTensor& Trace::ValueOf(const Outline::Entry& leaf) const {
  if (leaf.role == Outline::Role::kFeed) return bindings_.feeds.at(leaf.symbol);
  const Source& source = *leaf.symbol.source;
  return leaf.role == Outline::Role::kVariable ? bindings_.variable(source) : *source.value;
}

void Trace::AddInput(const AnyTensor& value) {
  const auto* sparse = std::get_if<SparseTensor>(&value);
  if (sparse != nullptr) inputs_.push_back(sparse->positions);
  const Tensor& elements = inputs_.emplace_back(sparse != nullptr ? sparse->values : std::get<Tensor>(value));
  const Ints& sizes = sparse != nullptr ? sparse->sizes : elements.sizes();
  key_ += {sparse != nullptr ? 'S' : 'D', static_cast<char>(elements.dtype()), static_cast<char>(sizes.size())};
  for (const int64_t size : sizes) AppendToKey(size, key_);
  AppendToKey(elements.count(), key_);
}

std::vector<AnyValue> Trace::Lower(Graph& graph) const {
  std::vector<AnyValue> values;
  values.reserve(outline_->tensor_count());
  const auto value_of = [&](const Symbol& symbol) { return values[NumberOf(symbol)]; };
  int64_t position = 0;
  const auto next_input = [&](bool long_lived = false) {
    const Tensor& input = inputs_[position];
    return graph.Input(input.dtype(), ToShape(input.sizes()), position++, long_lived);
  };

  for (const Outline::Entry& entry : entries()) {
    if (entry.role == Outline::Role::kCall) {
      const Source& call = *entry.symbol.source;
      graph.Enter({call.op->name, call.settings, call.draws ? next_input() : Value()});
      const Results results = ExpandAsInferred(call, {graph, value_of});
      values.insert(values.end(), results.values.begin(), results.values.end());
    } else if (const auto* sparse = std::get_if<SparseTensor>(&ValueOf(entry))) {
      values.emplace_back(SparseValue{ToShape(sparse->sizes), next_input(), next_input()});
    } else {
      // A constant is met again too, if it is a function's own or a held value.
      values.emplace_back(next_input(/*long_lived=*/entry.role != Outline::Role::kFeed));
    }
  }
  return values;
}

}  // namespace tensord::core
