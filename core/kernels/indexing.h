#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/kernels/block_runner.h"
#include "core/kernels/context.h"
#include "core/kernels/layout.h"
#include "core/kernels/scalar_op.h"
#include "core/tensor/buffer.h"
#include "core/tensor/tensor.h"

// Kernels that move elements. `indices` are int64; a negative one counts from the end, and one out of range throws
// Error(kInvalidArgument).
namespace tensord::core {

void FillWithZeros(const Context& context, Tensor& result);

// Copies all of `x` to the places in `result` that `layout` picks, of which no two are the same.
void WriteThrough(const Context& context, const Tensor& x, const Layout& layout, Tensor& result);

// The reverse: fills `result` from the places in `x` that `layout` picks.
void ReadThrough(const Context& context, const Tensor& x, const Layout& layout, Tensor& result);

// Copies all of `x` to `result`, unless the two are one buffer.
void CopyUnlessSame(const Context& context, const Tensor& x, Tensor& result);

// Puts `parts` one after another along `axis`.
void JoinParts(const Context& context, std::span<const Tensor> parts, int64_t axis, Tensor& result,
               const Epilogue& epilogue);

// 0, 1, 2 and so on, in a compute type.
void FillWithIndices(const Context& context, Tensor& result);

// result[..., i, ...] = x[..., indices[i], ...] along `axis`.
void GatherRows(const Context& context, const Tensor& x, const Tensor& indices, int64_t axis, Tensor& result);

// result[..., indices[i], ...] = combine(itself, updates[..., i, ...]) along `axis`, for each i in order. With no
// `combine` the update replaces what is there.
void ScatterRows(const Context& context, const Tensor& indices, const Tensor& updates, int64_t axis,
                 std::optional<ScalarOp> combine, Tensor& result);

// The bytes of `x` that WriteThrough or ScatterRows would change, if it is large and they are a small part of it.
std::optional<Extents> ExtentsThrough(const Tensor& x, const Layout& layout);
std::optional<Extents> ExtentsOfRows(const Tensor& x, const Tensor& indices, int64_t axis);

// A copy of `x` that may be changed only there.
Tensor ReviseTensor(const Context& context, const Tensor& x, Extents changes);

// The row-major positions of the true elements of `mask`, of which `result` has room for exactly all.
void FindTrue(const Context& context, const Tensor& mask, Tensor& result);

}  // namespace tensord::core
