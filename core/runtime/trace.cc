#include "core/runtime/trace.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/base/allowance.h"
#include "core/base/error.h"
#include "core/base/random_bits.h"
#include "core/ops/call.h"
#include "core/ops/walk.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerEntry = 256;

[[noreturn]] void FailUnfed(const std::vector<const Source*>& placeholders) {
  if (const auto detached = std::ranges::find_if(placeholders, &Source::detached); detached != placeholders.end()) {
    throw FailedPrecondition(
        "the result of an op on '{0}' cannot be computed, because '{0}' was made with record_history=False; "
        "name that result and feed it instead",
        (*detached)->name);
  }
  std::vector<std::string> missing;
  for (const Source* source : placeholders) {
    missing.push_back(fmt::format("'{}' of {}", source->name, source->types[0]));
  }
  std::ranges::sort(missing);
  throw FailedPrecondition("a symbolic tensor has no value until its placeholders are fed; feed {}",
                           fmt::join(missing, ", "));
}

}  // namespace

Trace::Trace(std::span<const Symbol> outputs, const Bindings& bindings, const Resources& resources)
    : outputs_(outputs), bindings_(bindings), resources_(resources), charge_(resources.memory) {
  for (const Symbol& output : outputs) {
    WalkCalls(
        output, [this](const Symbol& symbol) { return TakeLeaf(symbol); },
        [this](const Source& call) { AddCall(call); });
  }
  if (!unfed_.empty()) FailUnfed(unfed_);
  key_ += 'O';
  for (const Symbol& output : outputs) AppendToKey(numbers_.at(output));
}

bool Trace::TakeLeaf(const Symbol& symbol) {
  if (numbers_.contains(symbol)) return true;
  const Source& source = *symbol.source;
  if (const auto feed = bindings_.feeds.find(symbol); feed != bindings_.feeds.end()) {
    AddGiven(symbol, feed->second, false);
  } else if (source.kind == Source::Kind::kVariable) {
    AddGiven(symbol, bindings_.variable(source), true);
  } else if (source.kind == Source::Kind::kConstant) {
    AddGiven(symbol, *source.value, true);  // A function's own, or a held value, is met again.
  } else if (source.kind == Source::Kind::kPlaceholder) {
    numbers_[symbol] = next_number_++;
    unfed_.push_back(&source);
  } else {
    return false;
  }
  return true;
}

void Trace::AddGiven(const Symbol& symbol, const AnyTensor& value, bool long_lived) {
  charge_.Grow(kBytesPerEntry);
  entries_.push_back({symbol.source.get(), &value, std::ssize(inputs_), long_lived});
  numbers_[symbol] = next_number_++;

  const auto* sparse = std::get_if<SparseTensor>(&value);
  if (sparse != nullptr) inputs_.push_back(sparse->positions);
  const Tensor& elements = inputs_.emplace_back(sparse != nullptr ? sparse->values : std::get<Tensor>(value));
  const Ints& sizes = sparse != nullptr ? sparse->sizes : elements.sizes();
  key_ += {sparse != nullptr ? 'S' : 'D', long_lived ? 'L' : ' ', static_cast<char>(elements.dtype()),
           static_cast<char>(sizes.size())};
  for (const int64_t size : sizes) AppendToKey(size);
  AppendToKey(elements.count());
}

void Trace::AddCall(const Source& call) {
  resources_.cancellation.CheckAtTimes(calls_++);
  if (resources_.allowance != nullptr) resources_.allowance->CheckNodes(static_cast<int64_t>(calls_));
  charge_.Grow(kBytesPerEntry * (1 + std::ssize(call.types)) + std::ssize(call.spelling));
  entries_.push_back({&call, nullptr, std::ssize(inputs_)});
  if (call.draws) inputs_.push_back(Tensor::FromScalar(resources_.memory, DType::kUInt64, RandomBits()));
  for (int64_t index = 0; index < std::ssize(call.types); ++index, ++next_number_) {
    if (!bindings_.feeds.contains({&call, index})) numbers_[{&call, index}] = next_number_;
  }

  AppendKey(call, key_);
  for (const Symbol* input : call.inputs) AppendToKey(numbers_.at(*input));
}

void Trace::AppendToKey(int64_t number) { key_.append(reinterpret_cast<const char*>(&number), sizeof(number)); }

std::vector<AnyValue> Trace::Lower(Graph& graph) const {
  std::vector<AnyValue> values;
  values.reserve(next_number_);
  const auto value_of = [&](const Symbol& symbol) { return values[numbers_.at(symbol)]; };
  const auto input = [&](int64_t position, bool long_lived = false) {
    return graph.Input(inputs_[position].dtype(), ToShape(inputs_[position].sizes()), position, long_lived);
  };

  for (const auto& [call, given, first_input, long_lived] : entries_) {
    if (given == nullptr) {
      graph.Enter({call->op->name, call->settings, call->draws ? input(first_input) : Value()});
      const Results results = ExpandAsInferred(*call, {graph, value_of});
      values.insert(values.end(), results.values.begin(), results.values.end());
    } else if (const auto* sparse = std::get_if<SparseTensor>(given)) {
      values.emplace_back(SparseValue{ToShape(sparse->sizes), input(first_input), input(first_input + 1)});
    } else {
      values.emplace_back(input(first_input, long_lived));
    }
  }
  return values;
}

}  // namespace tensord::core
