#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/sparse_value.h"
#include "core/ops/arg.h"
#include "core/ops/argument.h"

namespace tensord::core {

struct OpContext;

struct Parameter {
  std::string_view name;
  std::optional<Argument> default_value;
  bool variadic = false;  // `*name`: gets the remaining positional arguments as a list.
};

// What an op gives: one tensor, or a list of any length.
struct Results {
  // NOLINTBEGIN(google-explicit-constructor): op functions return these as they are.
  Results(Value value) : values{value} {}
  Results(SparseValue value) : values{std::move(value)} {}
  Results(AnyValue value) : values{std::move(value)} {}
  Results(const std::vector<Value>& list) : values(list.begin(), list.end()), is_list(true) {}
  Results(std::vector<AnyValue> list) : values(std::move(list)), is_list(true) {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<AnyValue> values;
  bool is_list = false;
};

enum class Returns : uint8_t { kTensor, kList, kTensorOrList };

// What core knows of an op's meaning, beyond its code.
enum class Meaning : uint8_t {
  kOpaque,
  kLiteral,    // It makes a tensor of the numbers in its first argument.
  kSizes,      // Its elements are the sizes of its first argument.
  kSubscript,  // It is Python's `x[key]`.
  kGradients,  // It differentiates for the tensors in its last argument.
};

// An op of the vocabulary. ListOps, the reference in docs/ and the C++ client's functions all come from these.
struct OpDef {
  std::string_view name;
  std::string_view signature;  // As in Python: "sum(x, axis=None, keepdims=False)".
  std::string summary;
  std::string_view family;
  std::vector<Parameter> parameters;
  Returns returns = Returns::kTensor;
  // The op's first name, if this is another one for it. Calls count towards that name's uid, as in Keras.
  std::string_view canonical_name;

  // Expands a call, which has one argument for each parameter.
  std::function<Results(Graph&, std::span<const Arg>)> expand;
  // Tried first if an argument is sparse. If it is absent or declines, `expand` gets the dense values.
  std::function<std::optional<Results>(Graph&, std::span<const Arg>)> expand_sparse;
  // Rewrites the arguments when the op is called, to settle what must not depend on the sizes fed later.
  void (*pin)(std::vector<Argument>& arguments) = nullptr;
  // For an op that takes functions: makes closures of them when it is called. Gives the structure of its results, whose
  // leaves they then replace.
  Argument (*trace)(std::vector<Argument>& arguments, const OpContext& context) = nullptr;
  // It reads the scope's entropy.
  bool random = false;
  Meaning meaning = Meaning::kOpaque;
};

using OpMap = std::map<std::string_view, OpDef, std::less<>>;

// Every op, by name.
const OpMap& AllOps();

// Throws Error(kNotFound), suggesting the nearest name.
const OpDef& FindOp(std::string_view name);

}  // namespace tensord::core
