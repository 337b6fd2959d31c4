#include <algorithm>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/ops/families/common.h"
#include "core/ops/families/edges.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

struct Margins {
  Dim before;
  Dim after;
};

// One pair stands for those of all axes, and one number for both of a pair.
std::vector<Margins> ReadMargins(const Arg& pad_width, int64_t rank) {
  const std::vector<Arg> items = pad_width.children();
  std::vector<Margins> margins;
  for (const Arg& item : std::ranges::any_of(items, &Arg::is_list) ? items : std::vector{pad_width}) {
    const auto widths = item.As<Shape>();
    if (widths.empty() || widths.size() > 2 || widths.front() < 0 || widths.back() < 0) {
      throw InvalidArgument("pad_width must hold pairs (before, after) of 0 or more, but has {}", widths);
    }
    margins.push_back({widths.front(), widths.back()});
  }
  if (margins.size() == 1) return std::vector(rank, margins.front());
  if (std::ssize(margins) != rank) pad_width.Refuse(fmt::format("one pair, or one for each of the {} axes", rank));
  return margins;
}

Value PadWithConstant(Value x, const std::vector<Margins>& margins, const Arg& constant) {
  Shape shape;
  Region region;
  for (int64_t axis = 0; const auto [before, after] : margins) {
    const Dim size = x.size(axis++);
    shape.push_back(before + size + after);
    region.push_back({before, size});
  }
  const Value padded = Embed(x, shape, region);
  if (constant.is_none()) return padded;
  const Value fill = constant.AsTensorOf(x.dtype());
  if (fill.rank() > 0) constant.Refuse("a scalar");
  return Where(Embed(Full(x.graph(), x.shape(), true, DType::kBool), shape, region), padded, fill);
}

// The index among `size` that `mode` reads for one that may lie outside.
Value FoldIndex(Value index, Dim size, std::string_view mode) {
  if (mode == "edge") return Minimum(Maximum(index, 0), size.value_or(1) - 1);
  if (mode == "wrap") return index % size.value_or(1);
  return MirroredIndex(index, size, /*repeats_edge=*/mode == "symmetric");
}

Value Pad(Value x, const Arg& pad_width, const Arg& mode_name, const Arg& constant_values) {
  const std::vector<Margins> margins = ReadMargins(pad_width, x.rank());
  const std::string_view mode = mode_name.OneOf({"constant", "reflect", "symmetric", "edge", "wrap"});
  if (mode == "constant") return PadWithConstant(x, margins, constant_values);
  if (!constant_values.is_none()) constant_values.Refuse("None unless mode is 'constant'");
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto [before, after] = margins[axis];
    if (before == 0 && after == 0) continue;
    const Dim size = x.size(axis);
    if (size == 0 && before + after > 0) {
      throw InvalidArgument("axis {} is empty, so mode '{}' has nothing to copy; use 'constant'", axis, mode);
    }
    x = ExtendAxis(x, axis, before, after, [&](Value index) { return FoldIndex(index, size, mode); });
  }
  return x;
}

}  // namespace

void DefinePaddingOps(OpTable& table) {
  table.Family("Rearranging");
  table.Define("pad(x, pad_width, mode='constant', constant_values=None)",
               "Adds (before, after) elements to each axis: 'constant', 'reflect', 'symmetric', 'edge' or 'wrap'.",
               Pad);
}

}  // namespace tensord::core
