#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/function_ref.h"
#include "core/tensor/scalar.h"
#include "core/tensor/shape.h"

namespace tensord::core {

class Callable;
struct Source;
struct Subgraph;

// A symbolic tensor, as Keras's KerasTensor: one result of a Source. It keeps the graph behind it alive.
struct Symbol {
  std::shared_ptr<const Source> source;
  int64_t index = 0;

  const TensorType& type() const;
  bool operator==(const Symbol&) const = default;
};

// One of a session's objects. No op takes one, but a subscript reaches its children.
struct ObjectRef {
  int64_t id;
};

// A Python value, as ops take and return them. Expression text and structured nodes both come down to these.
class Argument {
 public:
  struct None {};
  struct Ellipsis {};
  struct List {
    std::vector<Argument> items;
    bool is_tuple = false;
  };
  struct Slice {
    std::vector<Argument> bounds;  // Start, stop and step.
  };
  // A function, which may borrow from the request that spelled it. No Source keeps one.
  struct Lambda {
    std::shared_ptr<const Callable> callable;
  };
  // What an op makes of a function when it is called.
  struct Closure {
    std::shared_ptr<const Subgraph> subgraph;
  };
  using Variant = std::variant<None, Ellipsis, Scalar, std::string, Symbol, List, Slice, ObjectRef, Lambda, Closure>;

  Argument() = default;
  template <class T>
    requires(!std::is_same_v<T, Argument> && std::is_constructible_v<Variant, T>)
  Argument(T value) : value_(std::move(value)) {}  // NOLINT(google-explicit-constructor)

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(value_);
  }
  // Null unless it is a T.
  template <class T>
  const T* get() const {
    return std::get_if<T>(&value_);
  }

  // The items of a list, the bounds of a slice or the captures of a closure; empty for anything else.
  const std::vector<Argument>& children() const;

  // Visits the tensors in it, in order.
  void ForEachSymbol(FunctionRef<void(const Symbol&)> visit) const;
  bool HasSymbol() const;
  bool HasLambda() const;
  // Visits those of the closures in it, but not the ones inside these.
  void ForEachSubgraph(FunctionRef<void(const Subgraph&)> visit) const;
  // Such a list stands for several tensors, where a list of numbers stands for one.
  bool IsListWithTensors() const { return is<List>() && HasSymbol(); }
  // A copy with each tensor replaced. A closure becomes a function again, to be traced for the new types.
  Argument MapSymbols(FunctionRef<Symbol(const Symbol&)> replace) const;

  // Roughly the bytes that a copy and its spelling take.
  int64_t Footprint() const;

  // Appends Python's spelling, with `$` for each tensor. Arguments that differ in anything else are spelled
  // differently.
  void Spell(std::string& text) const;
  // What it is, for an error message: "the string 'x'", "a tensor of float32 (2, 3)".
  std::string Describe() const;

 private:
  Variant value_;
};

}  // namespace tensord::core
