#include "core/graph/surrogate.h"

#include "core/graph/primitive.h"

namespace tensord::core {
namespace {

constexpr Primitive kSurrogate{
    .name = "surrogate",
    .kind = Primitive::Kind::kView,
    .gradient = [](Value, Value dy, size_t input) { return input == 1 ? dy : Value(); },
    .view = [](const Node&, const Layout& value) { return std::optional(value); },
};

}  // namespace

Value WithGradientOf(Value surrogate, Value value) {
  assert(surrogate.dtype() == value.dtype() && MayEqual(surrogate.shape(), value.shape()));
  return value.graph().Add(kSurrogate, {value, surrogate}, value.dtype(), value.shape());
}

}  // namespace tensord::core
