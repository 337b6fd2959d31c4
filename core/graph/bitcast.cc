#include "core/graph/bitcast.h"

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

}  // namespace

Value Bitcast(Value x, DType dtype) {
  if (dtype == x.dtype()) return x;
  if (dtype == DType::kBool) return Cast(Bitcast(x, DType::kUInt8), dtype);  // A bool's byte must be 0 or 1.
  Shape shape = x.shape();
  if (SizeOf(dtype) != SizeOf(x.dtype())) {
    if (shape.empty() || Differ(shape.back() * SizeOf(x.dtype()) % SizeOf(dtype), 0)) {
      throw InvalidArgument("{} of shape {} needs a last axis whose bytes make whole elements of {}", x.dtype(), shape,
                            dtype);
    }
    shape.back() = shape.back() * SizeOf(x.dtype()) / SizeOf(dtype);
  }
  return x.graph().Add(kBitcast, {x}, dtype, std::move(shape));
}

}  // namespace tensord::core
