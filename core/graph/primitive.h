#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/graph/graph.h"
#include "core/kernels/kernel_set.h"
#include "core/kernels/layout.h"
#include "core/tensor/buffer.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

struct Context;
struct Epilogue;

struct KernelCall {
  Tensor& result() const { return results.front(); }

  const Context& context;
  std::span<const Tensor> inputs;
  const Ints& attributes;
  std::span<Tensor> results;  // Allocated and uninitialised. A sole one is never empty.
  const Epilogue& epilogue;
  // Only for a primitive that has `reads_in_place`: where each operand lies in its input, whose sizes then mean
  // nothing.
  std::span<const Layout> layouts;
};

// One of the few operations that all ops are made of. Each is defined in one place, beside the function that checks its
// operands and infers its type; that function is the only way to add it to a graph, so kernels can trust their shapes.
struct Primitive {
  // All that the planner knows of it. The kind also says which of the functions below it has.
  enum class Kind : uint8_t {
    kInput,        // Its attributes are its position among a plan's inputs, and whether it is long-lived.
    kConstant,     // The node has its value.
    kView,         // `view`
    kElementwise,  // `elementwise`
    kReduction,    // `kernel`. A plan fuses it with what it reduces, going by ReductionOf its attributes.
    kProduct,      // `kernel`. A plan reads its factors, (batch..., m, k) and (batch..., k, n), through views.
    kRowwise,      // `kernel` and `rows`. Each row of its result comes from that row of its one input.
    kKernel,       // `kernel`, of which the planner knows nothing more. It may have several results.
    kLoop,         // Has several results, and a body that is planned by itself. See LoopOf.
    kBranch,       // Has several results, and alternatives that are planned by themselves. See AlternativesOf.
    kProjection,   // That result of its one input which its attribute numbers.
  };

  std::string_view name;
  Kind kind = Kind::kKernel;
  // What a node computes, for people to read, where that is more than the name.
  std::string (*label)(const Node& node) = nullptr;

  // The gradient for input number `input`, given `dy` for the result `y`. It is asked only about floats of known shape.
  // It is written with ops, so it fuses and can be differentiated again. An empty Value stands for zeros.
  Value (*gradient)(Value y, Value dy, size_t input) = nullptr;
  // In its place, for a primitive with several results: the gradients for all inputs, given those for all results. One
  // may also be empty if its input is not `wanted`.
  std::vector<Value> (*gradients)(const Node& node, std::span<const Value> dys,
                                  FunctionRef<bool(Value input)> wanted) = nullptr;

  // The result's layout, given its one input's. May decline unless that is row-major.
  std::optional<Layout> (*view)(const Node& node, const Layout& input) = nullptr;
  // Its inputs all have the result's shape.
  MapKernel (*elementwise)(const Node& node, const KernelSet& kernels) = nullptr;
  RowKernel KernelSet::* rows = nullptr;
  void (*kernel)(const KernelCall& call) = nullptr;
  // Set if its kernel reads views through their layouts. It says whether it can read that one, or needs a copy.
  bool (*reads_in_place)(size_t input, const Layout& layout) = nullptr;
  // The element-wise work that follows its one result can be done as it goes: its kernel runs the call's epilogue.
  bool takes_epilogue = false;
  // Set if its result is its first input with some elements changed, and its kernel may be given one buffer for both.
  // It tells where those are, or gives nothing if they are too many to be worth listing.
  std::optional<Extents> (*changes)(std::span<const Tensor> inputs, const Ints& attributes) = nullptr;
};

// The gradient of a primitive that has none. Throws Error(kInvalidArgument), naming the op.
Value NoGradient(Value y, Value dy, size_t input);

// A node that has been resolved is a constant, whatever its primitive.
inline Primitive::Kind KindOf(const Node& node) {
  return node.value ? Primitive::Kind::kConstant : node.primitive.kind;
}

inline std::string LabelOf(const Node& node) {
  return node.primitive.label != nullptr ? node.primitive.label(node) : std::string(node.primitive.name);
}

inline bool IsLongLivedInput(const Node& node) {
  return node.primitive.kind == Primitive::Kind::kInput && node.attributes[1] != 0;
}

}  // namespace tensord::core
