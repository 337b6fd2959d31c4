#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "core/graph/graph.h"
#include "core/kernels/kernel_set.h"
#include "core/kernels/layout.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

struct Context;
struct Epilogue;

struct KernelCall {
  const Context& context;
  std::span<const Tensor> inputs;
  const Ints& attributes;
  Tensor& result;  // Allocated, uninitialised and never empty.
  const Epilogue& epilogue;
};

// One of the few operations that all ops are made of. Each is defined in one place, beside the function that checks its
// operands and infers its type; that function is the only way to add it to a graph, so kernels can trust their shapes.
//
// Exactly one of `view`, `elementwise` and `kernel` says how to compute it. The first two let it fuse.
struct Primitive {
  std::string_view name;

  // The gradient for input number `input`, given `dy` for the result `y`. It is asked only about floats of known shape.
  // It is written with ops, so it fuses and can be differentiated again. An empty Value stands for zeros.
  Value (*gradient)(Value y, Value dy, size_t input);

  // The result's layout, given its one input's. May decline unless that is row-major.
  std::optional<Layout> (*view)(const Node& node, const Layout& input) = nullptr;
  // Its inputs all have the result's shape.
  MapKernel (*elementwise)(const Node& node, const KernelSet& kernels) = nullptr;
  void (*kernel)(const KernelCall& call) = nullptr;
  // The element-wise work that follows it can be done as it goes: its kernel runs the call's epilogue.
  bool takes_epilogue = false;
};

// The gradient of a primitive that has none. Throws Error(kInvalidArgument), naming the op.
Value NoGradient(Value y, Value dy, size_t input);

// The leaves. An input's attributes are its position among a plan's inputs, and whether it is long-lived.
extern const Primitive kInputLeaf;
extern const Primitive kConstantLeaf;

inline bool IsLongLivedInput(const Node& node) { return &node.primitive == &kInputLeaf && node.attributes[1] != 0; }

}  // namespace tensord::core
