#include "core/ops/families/products.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/matmul.h"
#include "core/graph/reduce.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

template <class T>
std::vector<T> Joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Shape SizesOn(Value x, const Ints& axes) {
  Shape sizes;
  for (const int64_t axis : axes) sizes.push_back(x.size(axis));
  return sizes;
}

Ints FreeAxes(const Factor& factor) { return OtherAxes(Joined(factor.batch, factor.summed), factor.value.rank()); }

Value AsMatrices(Value x, const Ints& batch, const Ints& rows, const Ints& columns) {
  return Reshape(Transpose(x, Joined(Joined(batch, rows), columns)),
                 Joined(SizesOn(x, batch), {ElementCount(SizesOn(x, rows)), ElementCount(SizesOn(x, columns))}));
}

// Outer and inner products are too thin for the matrix kernels, and fuse when written element by element.
Value MultiplyMatrices(Value a, Value b) {
  if (a.size(-1) == 1) return a * b;
  if (a.size(-2) == 1 && b.size(-1) == 1) {
    const DType dtype = CommonType({a, b});
    const Value products = Widen(Cast(a, dtype)) * Widen(Cast(MatrixTranspose(b), dtype));
    return Cast(Reduce(ScalarOp::kAdd, products, {a.rank() - 1}), dtype);
  }
  return MatMul(a, b);
}

Value MatrixProduct(Value x1, Value x2) {
  const DType dtype = ProductType(std::array{x1, x2});
  return MatMul(Cast(x1, dtype), Cast(x2, dtype));
}

Value Dot(const Operand& x1, const Operand& x2) {
  const Value* a = x1.tensor();
  const Value* b = x2.tensor();
  if (a == nullptr || b == nullptr || a->rank() == 0 || b->rank() == 0) return x1 * x2;
  return Contract({*a, {a->rank() - 1}}, {*b, {std::max<int64_t>(b->rank() - 2, 0)}});
}

Value Tensordot(Value x1, Value x2, const Arg& axes) {
  if (axes.is_list()) {
    const std::vector<Arg> sides = axes.children();
    if (sides.size() != 2) axes.Refuse("a count, or a pair of the axes of x1 and those of x2");
    return Contract({x1, NormalizeAxes(sides[0].As<Ints>(), x1.rank())},
                    {x2, NormalizeAxes(sides[1].As<Ints>(), x2.rank())});
  }
  const auto count = axes.As<int64_t>();
  const int64_t most = std::min(x1.rank(), x2.rank());
  if (count < 0 || count > most) axes.Refuse(fmt::format("0 to {} for shapes {} and {}", most, x1.shape(), x2.shape()));
  return Contract({x1, AxisRange(x1.rank() - count, x1.rank())}, {x2, AxisRange(0, count)});
}

Value BatchDot(Value x, Value y, const Arg& axes) {
  if (x.rank() < 2 || y.rank() < 2) {
    throw InvalidArgument("shapes {} and {} must each have a batch axis and at least one more", x.shape(), y.shape());
  }
  const Ints pair = axes.As<Axes>().value_or(Ints{-1, y.rank() == 2 ? -1 : -2});
  if (axes.is_list() && pair.size() != 2) axes.Refuse("one axis, or a pair of an axis of x and one of y");
  const int64_t x_axis = NormalizeAxis(pair.front(), x.rank());
  const int64_t y_axis = NormalizeAxis(pair.back(), y.rank());
  if (x_axis == 0 || y_axis == 0) throw InvalidArgument("axis 0 is the batch and cannot be summed; choose other axes");
  const Value product = Contract({x, {x_axis}, {0}}, {y, {y_axis}, {0}});
  return product.rank() == 1 ? InsertAxis(product, 1) : product;
}

Value InnerProduct(Value x1, Value x2) {
  if (x1.rank() == 0 || x2.rank() == 0) return x1 * x2;
  return Contract({x1, {x1.rank() - 1}}, {x2, {x2.rank() - 1}});
}

// Each axis of x1 is followed by that of x2, and then the two merge.
Value Kronecker(const Operand& x1, const Operand& x2) {
  const Value* a = x1.tensor();
  const Value* b = x2.tensor();
  if (a == nullptr || b == nullptr) return x1 * x2;
  Shape coarse;
  Shape fine;
  Shape merged;
  for (int64_t axis = -std::max(a->rank(), b->rank()); axis < 0; ++axis) {
    const auto size = [&](const Value* x) { return axis < -x->rank() ? Dim(1) : x->size(axis); };
    coarse.insert(coarse.end(), {size(a), 1});
    fine.insert(fine.end(), {1, size(b)});
    merged.push_back(size(a) * size(b));
  }
  return Reshape(Reshape(*a, coarse) * Reshape(*b, fine), merged);
}

// The three components of the vectors along `axis`. Those in a plane have 0 for the last.
std::array<Value, 3> ComponentsInSpace(Value x, int64_t axis) {
  axis = NormalizeAxis(axis, x.rank());
  const bool is_flat = x.size(axis) == 2;
  if (!is_flat && !(x.size(axis) == 3)) {
    throw InvalidArgument("axis {} of shape {} must have a known size of 2 or 3", axis, x.shape());
  }
  const auto component = [&](int64_t i) { return RemoveAxes(SliceAxis(x, axis, {i, 1}), {axis}); };
  return {component(0), component(1), is_flat ? FullLike(component(0), 0) : component(2)};
}

Value CrossProduct(Value x1, Value x2, int64_t axisa, int64_t axisb, int64_t axisc, std::optional<int64_t> axis) {
  const DType dtype = CommonType({x1, x2});
  const std::array a = ComponentsInSpace(Widen(Cast(x1, dtype)), axis.value_or(axisa));
  const std::array b = ComponentsInSpace(Widen(Cast(x2, dtype)), axis.value_or(axisb));
  const auto area = [&](size_t i, size_t j) { return Cast(a[i] * b[j] - a[j] * b[i], dtype); };
  const Value normal = area(0, 1);
  if (x1.size(axis.value_or(axisa)) == 2 && x2.size(axis.value_or(axisb)) == 2) return normal;
  return Stack(std::array{area(1, 2), area(2, 0), normal}, NormalizeAxis(axis.value_or(axisc), normal.rank() + 1));
}

}  // namespace

DType ProductType(std::span<const Value> factors) {
  if (std::ranges::all_of(factors, [](Value factor) { return factor.dtype() == DType::kInt8; })) return DType::kInt32;
  return CommonType(std::vector<Operand>(factors.begin(), factors.end()));
}

Value Contract(const Factor& a, const Factor& b) {
  const Ints a_paired = Joined(a.batch, a.summed);
  const Ints b_paired = Joined(b.batch, b.summed);
  if (!MayEqual(SizesOn(a.value, a_paired), SizesOn(b.value, b_paired))) {
    throw InvalidArgument("axes {} of shape {} must have the same sizes as axes {} of shape {}", ToString(a_paired),
                          a.value.shape(), ToString(b_paired), b.value.shape());
  }
  const Ints a_free = FreeAxes(a);
  const Ints b_free = FreeAxes(b);
  const Value product =
      MultiplyMatrices(AsMatrices(a.value, a.batch, a_free, a.summed), AsMatrices(b.value, b.batch, b.summed, b_free));
  Shape batch = SizesOn(a.value, a.batch);
  std::ranges::transform(batch, SizesOn(b.value, b.batch), batch.begin(), Merge);
  return Reshape(product, Joined(Joined(batch, SizesOn(a.value, a_free)), SizesOn(b.value, b_free)));
}

void DefineProductOps(OpTable& table) {
  table.Family("Products");
  table.Define("matmul(x1, x2)", "`x1 @ x2`: the matrix product. Leading axes broadcast.", MatrixProduct);
  table.Define("dot(x1, x2)", "Sums products over the last axis of x1 and the last but one, or only, axis of x2.", Dot);
  table.Define("tensordot(x1, x2, axes=2)",
               "Sums products over that many last axes of x1 and first axes of x2, or over a pair of lists of axes.",
               Tensordot);
  table.Define("outer(x1, x2)", "The matrix of the products of each element of x1 with each of x2.",
               [](Value x1, Value x2) { return Contract({Flatten(x1)}, {Flatten(x2)}); });
  table.Define("batch_dot(x, y, axes=None)", "`dot` for each pair along the first axis, over one axis of each.",
               BatchDot);
  table.Define("inner(x1, x2)", "Sums products over the last axis of each.", InnerProduct);
  table.Define("vdot(x1, x2)", "The sum of the products of the flattened tensors.",
               [](Value x1, Value x2) { return InnerProduct(Flatten(x1), Flatten(x2)); });
  table.Define("kron(x1, x2)", "The Kronecker product: a copy of x2 for each element of x1, scaled by it.", Kronecker);
  table.Define("cross(x1, x2, axisa=-1, axisb=-1, axisc=-1, axis=None)",
               "The cross product of vectors of 2 or 3 elements. Two of 2 give just its last element.", CrossProduct);
}

}  // namespace tensord::core
