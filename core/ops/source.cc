#include "core/ops/source.h"

#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <utility>

namespace tensord::core {
namespace {

std::shared_ptr<Source> MakeLeaf(MemoryBudget& memory, Source::Kind kind, std::string name, TensorType type) {
  CheckShape(type.shape);
  const int64_t bytes = kBytesPerSource + std::ssize(name) + std::ssize(type.shape) * int64_t{sizeof(Dim)};
  auto leaf = std::make_shared<Source>(kind, Charge(memory, bytes));
  leaf->name = std::move(name);
  leaf->types.push_back(std::move(type));
  return leaf;
}

}  // namespace

uint64_t NextSerial() {
  static std::atomic<uint64_t> next = 0;
  return next.fetch_add(1, std::memory_order_relaxed);
}

void AppendKey(const Source& call, std::string& key) {
  key += {'C', static_cast<char>(call.settings.floatx), static_cast<char>(call.settings.image_data_format),
          static_cast<char>(call.settings.precision)};
  const std::array words{std::bit_cast<uint64_t>(call.settings.epsilon), uint64_t{call.spelling.size()},
                         uint64_t{call.types.size()}};
  key.append(reinterpret_cast<const char*>(words.data()), sizeof(words));
  key += call.spelling;
  // The rank of `cov` follows from the sizes that were declared, which are no part of a key.
  for (const TensorType& type : call.types) key += static_cast<char>(type.shape.size());
}

const TensorType& Symbol::type() const { return source->types[index]; }

Source::~Source() {
  // The outermost destructor on this thread lets go of the arguments of all the others, one after another.
  thread_local std::vector<std::vector<Argument>>* backlog = nullptr;
  if (inputs.empty()) return;
  if (backlog != nullptr) {
    backlog->push_back(std::move(arguments));
    return;
  }
  std::vector<std::vector<Argument>> pending;
  backlog = &pending;
  arguments.clear();
  while (!pending.empty()) {
    const std::vector<Argument> last = std::move(pending.back());
    pending.pop_back();
  }
  backlog = nullptr;
}

Symbol MakeVariable(MemoryBudget& memory, std::string name, TensorType type, bool trainable) {
  auto leaf = MakeLeaf(memory, Source::Kind::kVariable, std::move(name), std::move(type));
  leaf->trainable = trainable;
  return {std::move(leaf)};
}

Symbol MakePlaceholder(MemoryBudget& memory, std::string name, TensorType type, bool record_history) {
  auto leaf = MakeLeaf(memory, Source::Kind::kPlaceholder, std::move(name), std::move(type));
  leaf->record_history = record_history;
  return {std::move(leaf)};
}

Symbol MakeDetached(MemoryBudget& memory, std::string origin, TensorType type) {
  auto leaf = MakeLeaf(memory, Source::Kind::kPlaceholder, std::move(origin), std::move(type));
  leaf->detached = true;
  return {std::move(leaf)};
}

Symbol MakeConstant(MemoryBudget& memory, AnyTensor value) {
  auto leaf = MakeLeaf(memory, Source::Kind::kConstant, "", TypeOf(value));
  leaf->value = std::move(value);
  return {std::move(leaf)};
}

}  // namespace tensord::core
