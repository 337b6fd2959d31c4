#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/memory_budget.h"
#include "core/graph/settings.h"
#include "core/ops/argument.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

struct OpDef;

// Higher each time.
uint64_t NextSerial();

// A node of the graph that sessions keep: a leaf, or a call of an op under its public name. It says nothing of
// primitives, which are therefore free to change. It is immutable, so sessions, calls and threads share it freely.
struct Source : std::enable_shared_from_this<Source> {
  enum class Kind : uint8_t { kVariable, kPlaceholder, kConstant, kCall };

  Source(Kind source_kind, Charge source_charge) : kind(source_kind), charge(std::move(source_charge)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();  // Does not recurse, however long the chain behind it.

  Kind kind;
  uint64_t serial = NextSerial();  // Tells the calls that a traced function made from those that it found.
  Charge charge;
  std::vector<TensorType> types;  // One for each result.

  // A variable or a placeholder. A variable's value belongs to a version of its session, not to the graph.
  std::string name;
  bool trainable = false;
  bool record_history = true;
  bool detached = false;  // It stands for the result of an op on `name`, which records no history.

  // A constant.
  std::optional<AnyTensor> value;

  // A call.
  const OpDef* op = nullptr;
  std::vector<Argument> arguments;  // One for each parameter.
  Settings settings;
  std::vector<const Symbol*> inputs;  // The tensors among the arguments, in order.
  std::string spelling;               // Everything about the call but which tensors those are.
  bool draws = false;                 // It needs entropy, for its op or for a subgraph.
  int64_t subgraph_bytes = 0;         // What the subgraphs among the arguments are charged.
};

// Appends a call's spelling and settings. Calls that append the same compute the same from their inputs.
void AppendKey(const Source& call, std::string& key);

// Each throws if memory is short, or if the type fails CheckShape.
Symbol MakeVariable(MemoryBudget& memory, std::string name, TensorType type, bool trainable);
Symbol MakePlaceholder(MemoryBudget& memory, std::string name, TensorType type, bool record_history = true);
Symbol MakeDetached(MemoryBudget& memory, std::string origin, TensorType type);
Symbol MakeConstant(MemoryBudget& memory, AnyTensor value);

// A source, and its place in the maps of a session that keeps it.
inline constexpr int64_t kBytesPerSource = 768;

// A Symbol that does not own its source, for use as a key.
struct SymbolKey {
  // NOLINTNEXTLINE(google-explicit-constructor): maps are looked up by Symbol.
  SymbolKey(const Symbol& symbol) : SymbolKey(symbol.source.get(), symbol.index) {}
  SymbolKey(const Source* key_source, int64_t key_index) : source(key_source), index(key_index) {}

  bool operator==(const SymbolKey&) const = default;

  const Source* source;
  int64_t index;
};

}  // namespace tensord::core

template <>
struct std::hash<tensord::core::SymbolKey> {
  size_t operator()(const tensord::core::SymbolKey& key) const noexcept {
    return std::hash<const void*>()(key.source) + key.index;
  }
};
