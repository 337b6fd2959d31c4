#include "core/models/network/tensorflow_formulas.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/models/corner_resize.h"

namespace tensord::core::tf {
namespace {

// The items of a list or of a vector.
std::vector<Expr> ItemsOf(const Expr& vector) {
  return (vector.is_tensor() ? Op("unstack", {vector}) : vector).Items();
}

Expr Indexed(const Expr& x, const std::vector<Expr>& key) {
  return Op("get_item", {x, Argument(Argument::List{Expr(key).value().children(), /*is_tuple=*/true})});
}

Expr ImagesIn(const TensorFlowCall& call, std::string_view parameter) {
  const Expr images = call.Array(parameter);
  if (images.rank() != 4) throw InvalidArgument("{} has shape {}, but must have 4 axes", parameter, images.shape());
  return images;
}

Expr Divided(const Expr& x, int64_t axis, int64_t divisor) {
  if (Differ(x.dim(axis) % divisor, 0)) {
    throw InvalidArgument("axis {} of shape {} must be a multiple of {}", axis, x.shape(), divisor);
  }
  return x.dim(axis).known() ? Expr((x.dim(axis) / divisor).value()) : Op("floor_divide", {x.Size(axis), divisor});
}

// Both ways between blocks of pixels and channels exchange the same two axes.
Expr Regroup(const Expr& x, const std::vector<Expr>& split, const std::vector<Expr>& joined) {
  return Reshape(Op("swapaxes", {Reshape(x, split), 2, 3}), joined);
}

// Where to cut for parts of those sizes. After a -1, which stands for the rest, the cuts count from the end.
Ints CutsBetween(const Expr& parts) {
  Ints sizes;
  for (const Expr& part : parts.Items()) {
    const auto* size = part.value().get<Scalar>();
    if (size == nullptr) throw InvalidArgument("the sizes of the parts must be known");
    sizes.push_back(size->ToInt64());
  }
  const auto rest = std::ranges::find(sizes, -1) - sizes.begin();
  Ints cuts(std::max<size_t>(sizes.size(), 1) - 1);
  Dim place = 0;
  for (int64_t i = 0; i < std::min(rest, std::ssize(cuts)); ++i) cuts[i] = (place = place + sizes[i]).value();
  place = 0;
  for (int64_t i = std::ssize(cuts) - 1; i >= rest; --i) {
    place = place - sizes[i + 1];
    cuts[i] = place == 0 ? INT32_MAX : place.value();
  }
  return cuts;
}

Expr ResizeAtCentres(const TensorFlowCall& call, std::string_view method) {
  const Expr images = call.Array("images");
  return Op(
      "image.resize",
      {method == "nearest" ? images : Cast(images, DType::kFloat32), call["size"], method, call.Flag("antialias")},
      {{"data_format", "channels_last"}});
}

}  // namespace

Expr SquaredDifference(const TensorFlowCall& call) { return Square(call["x"] - call["y"]); }

Expr Erfc(const TensorFlowCall& call) { return 1 - Op("erf", {call.Array("x")}); }

Expr IdentityN(const TensorFlowCall& call) {
  std::vector<Expr> copies = call["inputs"].Items();
  for (Expr& item : copies) item = Op(call.context(), "copy", {item});
  return copies;
}

Expr AddN(const TensorFlowCall& call) {
  Expr total;
  for (const Expr& term : call["inputs"].Items()) total = total ? total + term : term;
  if (!total.is_tensor()) throw InvalidArgument("inputs has no tensor");
  return total;
}

// A vector of conditions chooses along the first axis, and not along the last as broadcasting would.
Expr SelectRows(const TensorFlowCall& call) {
  const Expr condition = call.Array("condition");
  const int64_t rank = call.Array("x").rank();
  return Where(condition.rank() == 1 && rank > 1 ? ExpandDims(condition, AxisRange(1, rank)) : condition, call["x"],
               call["y"]);
}

Expr L2Normalize(const TensorFlowCall& call) {
  const Expr x = call.Array("x");
  return x * Op("rsqrt", {Maximum(Sum(Square(x), call["axis"], /*keepdims=*/true), call["epsilon"])});
}

Expr Norm(const TensorFlowCall& call) {
  const Expr x = call.Array("tensor");
  const bool is_named = call["ord"].value().is<std::string>();
  if (!is_named && call["axis"].Items().size() > 1) throw InvalidArgument("of matrices, only 'euclidean' is supported");
  const bool is_absolute = !is_named && call.Int("ord") == 1;
  const Expr total = Sum(is_absolute ? Abs(x) : Square(x), call["axis"], call.Flag("keepdims"));
  return is_absolute ? total : Sqrt(total);
}

Expr ArgMax(const TensorFlowCall& call) {
  return Op("cast", {Op("argmax", {call.Array("input"), call["axis"]}), call["output_type"]});
}

Expr ArgMin(const TensorFlowCall& call) {
  return Op("cast", {Op("argmin", {call.Array("input"), call["axis"]}), call["output_type"]});
}

Expr MatMul(const TensorFlowCall& call) {
  const auto factor = [&](const std::string& name) {
    const bool is_turned = call.Flag("transpose_" + name) || call.Flag("adjoint_" + name);
    return is_turned ? Op("swapaxes", {call.Array(name), -1, -2}) : call.Array(name);
  };
  return Op("matmul", {factor("a"), factor("b")});
}

Expr Einsum(const TensorFlowCall& call) {
  std::vector<Expr> arguments = call["inputs"].Items();
  arguments.insert(arguments.begin(), call["equation"]);
  return Op("einsum", arguments);
}

Expr MatrixTranspose(const TensorFlowCall& call) { return Op("swapaxes", {call.Array("a"), -1, -2}); }

Expr BandPart(const TensorFlowCall& call) {
  Expr x = call.Array("input");
  if (const int64_t below = call.Int("num_lower"); below >= 0) x = Op("triu", {x, -below});
  if (const int64_t above = call.Int("num_upper"); above >= 0) x = Op("tril", {x, above});
  return x;
}

Expr ShapeOf(const TensorFlowCall& call) {
  return Cast(Op("shape", {call.Array("input")}), ParseDType(call.Text("out_type")));
}

Expr SplitUp(const TensorFlowCall& call) {
  const Expr parts = call["size_splits"] ? call["size_splits"] : call["num_or_size_splits"];
  const Expr count_or_cuts = parts.is_list() ? Expr(CutsBetween(parts)) : Expr(call.Int("num_or_size_splits"));
  if (call["size_splits"].is_tensor()) throw InvalidArgument("the sizes of the parts must be known");
  return Op("split", {call.Array("value"), count_or_cuts, call["axis"]});
}

Expr PadWith(const TensorFlowCall& call) {
  const std::string mode = call.Text("mode");
  return Op("pad",
            {call.Array("tensor"), call["paddings"], mode, mode == "constant" ? call["constant_values"] : Expr()});
}

Expr Subscripted(const TensorFlowCall& call) {
  const Expr key = call["slice_spec"];
  return Indexed(call.Array("tensor"), key.is_list() ? key.Items() : std::vector{key});
}

// Bit i of each mask speaks of item i of the key.
Expr StridedSlice(const TensorFlowCall& call) {
  const std::vector<Expr> begin = ItemsOf(call["begin"]);
  const std::vector<Expr> end = ItemsOf(call["end"]);
  const std::vector<Expr> strides = call["strides"] ? ItemsOf(call["strides"]) : std::vector<Expr>(begin.size(), 1);
  constexpr size_t kBitsInMask = 32;
  if (end.size() != begin.size() || strides.size() != begin.size() || begin.size() > kBitsInMask) {
    throw InvalidArgument("begin, end and strides must have the same length, of at most {}", kBitsInMask);
  }
  std::vector<Expr> key;
  for (size_t i = 0; i < begin.size(); ++i) {
    const auto is_in = [&](std::string_view mask) { return ((static_cast<uint64_t>(call.Int(mask)) >> i) & 1U) != 0; };
    if (is_in("ellipsis_mask")) {
      key.emplace_back(Argument(Argument::Ellipsis()));
    } else if (is_in("new_axis_mask")) {
      key.emplace_back();
    } else if (is_in("shrink_axis_mask")) {
      key.push_back(begin[i]);
    } else {
      key.emplace_back(
          Argument(Argument::Slice{{is_in("begin_mask") ? Argument() : begin[i].value(),
                                    is_in("end_mask") ? Argument() : end[i].value(), strides[i].value()}}));
    }
  }
  return Indexed(call.Array("input"), key);
}

Expr Block(const TensorFlowCall& call) { return Op("slice", {call.Array("input"), call["begin"], call["size"]}); }

Expr GatherAlong(const TensorFlowCall& call) {
  const Expr table = call.Array("params");
  const Expr indices = call.Array("indices");
  int64_t batch_axes = call.Int("batch_dims");
  if (batch_axes < 0) batch_axes += indices.rank();
  const int64_t axis = NormalizeAxis(call["axis"] ? call.Int("axis") : batch_axes, table.rank());
  if (batch_axes == 0) return Op("take", {table, indices, axis});

  const int64_t own_axes = indices.rank() - batch_axes;
  if (batch_axes < 0 || batch_axes > axis || own_axes < 0 || own_axes > 1) {
    throw InvalidArgument("batch_dims {} is supported only up to the axis, and with at most one more axis of indices",
                          batch_axes);
  }
  Ints present = AxisRange(0, batch_axes);
  if (own_axes == 1) present.push_back(axis);
  const Expr picked = Op("take_along_axis", {table, ExpandDims(indices, OtherAxes(present, table.rank())), axis});
  return own_axes == 1 ? picked : Op("squeeze", {picked, axis});
}

Expr GatherNd(const TensorFlowCall& call) {
  return Indexed(call.Array("params"), Op("unstack", {call.Array("indices")}, {{"axis", -1}}).Items());
}

// An index that is out of range, a negative one too, matches no place.
Expr OneHot(const TensorFlowCall& call) {
  const Expr places = Op(call.context(), "arange", {call["depth"]});
  const Expr hits = Op("moveaxis", {Op("equal", {ExpandDims(call.Array("indices"), -1), places}), -1, call["axis"]});
  const Expr on = call["on_value"];
  const Expr off = call["off_value"];
  const Expr values = Where(hits, on ? on : 1, off ? off : 0);
  if (call["dtype"]) return Op("cast", {values, call["dtype"]});
  return on || off ? values : Cast(values, DType::kFloat32);
}

Expr ResizeImages(const TensorFlowCall& call) { return ResizeAtCentres(call, call.Text("method")); }

Expr ResizeAsVersion1(const TensorFlowCall& call) {
  const bool nearest = call["method"].value().is<Scalar>() ? call.Flag("method") : call.Text("method") == "nearest";
  if (call.Flag("half_pixel_centers")) return ResizeAtCentres(call, nearest ? "nearest" : "bilinear");
  Expr images = ImagesIn(call, "images");
  if (!nearest) images = Cast(images, DType::kFloat32);
  const std::vector<Expr> size = ItemsOf(call["size"]);
  if (size.size() != 2) throw InvalidArgument("size must be a height and a width");
  for (const int64_t axis : {1, 2}) {
    images = ResizeFromCorners(images, axis, size[axis - 1], {nearest, call.Flag("align_corners")});
  }
  return images;
}

Expr Grayscale(const TensorFlowCall& call) {
  const Expr images = call.Array("images");
  if (!IsFloat(images.dtype())) throw InvalidArgument("only images of floats are supported");
  const Expr luma = Op(call.context(), "array", {List({0.2989, 0.5870, 0.1140}), images.dtype()});
  return Sum(images * luma, -1, /*keepdims=*/true);
}

Expr DepthToSpace(const TensorFlowCall& call) {
  const Expr x = ImagesIn(call, "input");
  const int64_t block = call.Int("block_size");
  const Expr channels = Divided(x, 3, (Dim(block) * block).value());
  return Regroup(x, {x.Size(0), x.Size(1), x.Size(2), block, block, channels},
                 {x.Size(0), Product({x.Size(1), block}), Product({x.Size(2), block}), channels});
}

Expr SpaceToDepth(const TensorFlowCall& call) {
  const Expr x = ImagesIn(call, "input");
  const int64_t block = call.Int("block_size");
  const Expr rows = Divided(x, 1, block);
  const Expr columns = Divided(x, 2, block);
  return Regroup(x, {x.Size(0), rows, block, columns, block, x.Size(3)},
                 {x.Size(0), rows, columns, Product({x.Size(3), block, block})});
}

}  // namespace tensord::core::tf
