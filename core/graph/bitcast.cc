#include "core/graph/bitcast.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/primitive.h"
#include "core/kernels/context.h"

namespace tensord::core {
namespace {

constexpr Primitive kBitcast{
    .name = "bitcast",
    .gradient = [](Value, Value, size_t) { return Value(); },
    .kernel =
        [](const KernelCall& call) {
          call.context.ParallelFor(call.result().bytes(), 1, [&](int64_t begin, int64_t end) {
            std::memcpy(call.result().mutable_data() + begin, call.inputs[0].data() + begin, end - begin);
          });
        },
};

// Between dtypes of one size it is a cast between unsigned integers, and so fuses.
constexpr Primitive kBitcastInPlace{
    .name = "bitcast",
    .kind = Primitive::Kind::kElementwise,
    .gradient = [](Value, Value, size_t) { return Value(); },
    .elementwise =
        [](const Node& node, const KernelSet& kernels) {
          constexpr std::array kWords{DType::kUInt8, DType::kUInt16, DType::kUInt32, DType::kUInt64};
          const DType word = *std::ranges::find(kWords, SizeOf(node.dtype), SizeOf);
          return kernels.cast(word, word);
        },
};

}  // namespace

Value Bitcast(Value x, DType dtype) {
  if (dtype == x.dtype()) return x;
  if (dtype == DType::kBool) return Cast(Bitcast(x, DType::kUInt8), dtype);  // A bool's byte must be 0 or 1.
  if (SizeOf(dtype) == SizeOf(x.dtype())) return x.graph().Add(kBitcastInPlace, {x}, dtype, x.shape());
  Shape shape = x.shape();
  if (shape.empty() || Differ(shape.back() * SizeOf(x.dtype()) % SizeOf(dtype), 0)) {
    throw InvalidArgument("{} of shape {} needs a last axis whose bytes make whole elements of {}", x.dtype(), shape,
                          dtype);
  }
  shape.back() = shape.back() * SizeOf(x.dtype()) / SizeOf(dtype);
  return x.graph().Add(kBitcast, {x}, dtype, std::move(shape));
}

}  // namespace tensord::core
