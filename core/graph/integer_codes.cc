#include "core/graph/integer_codes.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/graph/arithmetic.h"
#include "core/graph/indexing.h"
#include "core/graph/primitive.h"
#include "core/graph/scalar_functions.h"
#include "core/graph/view_chain.h"
#include "core/graph/views.h"

namespace tensord::core {
namespace {

constexpr int64_t kByteValues = 256;

// What is behind any views that change nothing in the end.
Value Behind(Value x) {
  const ViewChain views(x);
  return views.base().shape() == x.shape() && views.IsPlain() ? views.base() : x;
}

// Releases of Keras spell the unpacking of a byte in several ways, so a formula is told by what it gives.
class ByteFunction {
 public:
  // Whether `y` is that half of each byte of one tensor, with its sign.
  bool IsNibble(Value y, int half) {
    const Value results = OnAllBytes(y);
    if (!results || results.dtype() != DType::kInt8) return false;
    const std::span codes = y.graph().Resolve(results)->elements<int8_t>();
    for (int byte = 0; byte < kByteValues; ++byte) {
      if (codes[byte] != NibbleOf(static_cast<int8_t>(byte), half)) return false;
    }
    return true;
  }

  Value bytes() const { return bytes_; }

 private:
  Value OnAllBytes(Value x) {
    constexpr int kMostSteps = 96;
    Graph& graph = x.graph();
    if (++steps_ > kMostSteps) return {};
    if (const Value number = RepeatedNumber(x); number && number.node().origin == Origin::kConstants) {
      return BroadcastTo(Reshape(number, {}), {kByteValues});
    }
    x = Behind(x);
    if (!CannotFail(x)) {
      if (x.dtype() != DType::kInt8 || (bytes_ && &bytes_.node() != &x.node())) return {};
      bytes_ = x;
      return Iota(graph, kByteValues, DType::kInt8);
    }
    std::vector<Value> inputs;
    for (const Value input : x.node().inputs) {
      if (!inputs.emplace_back(OnAllBytes(input))) return {};
    }
    return graph.Repeat(x.node(), std::move(inputs), {kByteValues});
  }

  static bool CannotFail(Value x) {
    using enum ScalarOp;
    constexpr std::array kOps{kAdd,       kSubtract,   kBitwiseAnd, kBitwiseOr, kBitwiseXor,
                              kLeftShift, kRightShift, kLess,       kLessEqual, kSelect};
    return IsCast(x) || (!x.node().value && std::ranges::count(kOps, ScalarOpOf(x.node())) > 0);
  }

  Value bytes_;
  int steps_ = 0;
};

// For the two halves of each byte of a matrix, stacked and merged with the axis before.
std::optional<IntegerCodes> FromNibbles(Value codes) {
  const ViewChain views(codes);
  const Value stacked = views.base();
  const std::optional<int64_t> axis = AxisOfConcatenation(stacked);
  if (!axis || *axis == 0 || stacked.rank() != 3 || stacked.node().inputs.size() != 2 || !(stacked.size(*axis) == 2)) {
    return std::nullopt;
  }
  if (!(stacked.count() > 0)) return std::nullopt;
  const Shape pairs = Splice(stacked.shape(), *axis, *axis + 1, {});
  const int64_t width = stacked.count().value() / (*axis == 1 ? 2 : 1) / pairs[0].value();
  const std::optional<Layout> layout = views.layout();
  if (!layout || *layout != Layout{0, ToInts(codes.shape()), {width, 1}} || codes.size(1) > width) return std::nullopt;
  ByteFunction function;
  for (const int half : {0, 1}) {
    if (!(stacked.input(half).size(*axis) == 1) || !function.IsNibble(Reshape(stacked.input(half), pairs), half)) {
      return std::nullopt;
    }
  }
  if (!function.bytes()) return std::nullopt;
  return IntegerCodes{function.bytes(), *axis == 1 ? CodePacking::kPairsOfRows : CodePacking::kPairsOfColumns};
}

std::optional<IntegerCodes> FromCast(Value floats) {
  const Value codes = BeforeCast(floats);
  if (!codes || codes.dtype() != DType::kInt8) return std::nullopt;
  const std::optional<IntegerCodes> nibbles = FromNibbles(codes);
  return nibbles ? nibbles : IntegerCodes{codes};
}

// What is gathered by rows, as float32, and the numbers of the rows.
std::optional<std::pair<Value, Value>> TableAndRows(Value x) {
  x = Behind(x);
  if (IsCast(x) && x.input(0).dtype() == DType::kInt8) x = Behind(x.input(0));
  if (AxisOfGather(x) != 0 || x.input(1).rank() != 1 || !(x.input(0).size(0) > 0)) return std::nullopt;
  return std::pair(Cast(x.input(0), DType::kFloat32), x.input(1));
}

// Each gather casts its indices for itself.
bool AreSameIndices(Value a, Value b) {
  a = Behind(a);
  b = Behind(b);
  if (&a.node() == &b.node()) return true;
  return IsCast(a) && IsCast(b) && a.dtype() == b.dtype() && &Behind(a.input(0)).node() == &Behind(b.input(0)).node();
}

std::optional<IntegerCodes> FromGroups(Value difference, Value gathered_scales) {
  difference = Behind(difference);
  if (difference.node().value || ScalarOpOf(difference.node()) != ScalarOp::kSubtract) return std::nullopt;
  const auto scales = TableAndRows(gathered_scales);
  const auto zeros = TableAndRows(difference.input(1));
  if (!scales || !zeros || !(scales->first.shape() == zeros->first.shape()) ||
      !AreSameIndices(scales->second, zeros->second)) {
    return std::nullopt;
  }
  std::optional<IntegerCodes> codes = FromCast(difference.input(0));
  if (codes) codes = {codes->bytes, codes->packing, {}, scales->second, scales->first, zeros->first};
  return codes;
}

std::optional<IntegerCodes> FromQuotient(Value dividend, Value divisors) {
  const std::optional<Layout> layout = ViewChain(divisors).layout();
  std::optional<IntegerCodes> codes = layout && layout->strides.front() == 0 ? FromCast(dividend) : std::nullopt;
  if (codes) codes->divisors = SliceAxis(divisors, 0, {0, 1});
  return codes;
}

}  // namespace

std::optional<IntegerCodes> IntegerCodes::Of(Value matrix) {
  const Value x = Behind(matrix);
  const std::optional<ScalarOp> op = x.node().value ? std::nullopt : ScalarOpOf(x.node());
  if (op == ScalarOp::kDivide) return FromQuotient(x.input(0), x.input(1));
  if (op != ScalarOp::kMultiply) return FromCast(x);
  const std::optional<IntegerCodes> codes = FromGroups(x.input(0), x.input(1));
  return codes ? codes : FromGroups(x.input(1), x.input(0));
}

}  // namespace tensord::core
