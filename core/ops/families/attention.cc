#include <cmath>
#include <limits>
#include <optional>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/matmul.h"
#include "core/graph/reduce.h"
#include "core/graph/views.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

// Finite, so that a query with every key masked attends to them all equally, as in Keras.
constexpr double kMaskedLogit = -0.7 * std::numeric_limits<float>::max();

void CheckShapes(Value query, Value key, Value value) {
  const bool fit = query.rank() == 4 && key.rank() == 4 && value.rank() == 4 &&
                   MayEqual(SubShape(key.shape(), 0, 3), SubShape(value.shape(), 0, 3)) &&
                   !Differ(query.size(0), key.size(0)) && !Differ(query.size(3), key.size(3)) && !(key.size(2) == 0) &&
                   !Differ(query.size(2) % key.size(2), 0);
  if (!fit) {
    throw InvalidArgument(
        "query {}, key {} and value {} must be (batch, targets, heads, depth) and twice (batch, "
        "sources, key heads, depth), where the key heads divide the heads",
        query.shape(), key.shape(), value.shape());
  }
}

Value SwapHeadsAndPositions(Value x) { return Transpose(x, {0, 2, 1, 3}); }

// Multiplies (batch, heads, m, k) by (batch, key heads, k, n), of which each serves several adjacent heads.
Value MultiplyByHead(Value a, Value b) {
  const Dim batch = Merge(a.size(0), b.size(0));
  const Value grouped = Reshape(a, {batch, b.size(1), a.size(1) / b.size(1) * a.size(2), a.size(3)});
  return Reshape(MatMul(grouped, b), {batch, a.size(1), a.size(2), b.size(3)});
}

Value Attend(Value query, Value key, Value value, std::optional<Value> bias, std::optional<Value> mask,
             const std::optional<Operand>& scale, bool is_causal, std::optional<bool> /*flash_attention*/,
             std::optional<double> soft_cap) {
  if (soft_cap && (std::isnan(*soft_cap) || *soft_cap <= 0)) {
    throw InvalidArgument("attn_logits_soft_cap must be positive, but is {}", *soft_cap);
  }
  CheckShapes(query, key, value);
  Graph& graph = query.graph();
  const DType dtype = CommonType({query, key, value, 1.0});
  const auto by_head = [&](Value x) { return SwapHeadsAndPositions(Widen(Cast(x, dtype))); };

  Value logits = MultiplyByHead(by_head(query), MatrixTranspose(by_head(key)));
  const Shape shape = logits.shape();
  const double usual_scale = 1 / std::sqrt(static_cast<double>(query.size(3).value_or(1)));
  logits = logits * BroadcastTo(Cast(graph, scale.value_or(usual_scale), logits.dtype()), shape);
  if (soft_cap) logits = Apply(ScalarOp::kTanh, {logits / *soft_cap}) * *soft_cap;
  if (bias) logits = logits + BroadcastTo(Cast(*bias, logits.dtype()), shape);
  if (mask) logits = Where(BroadcastTo(Cast(*mask, DType::kBool), shape), logits, kMaskedLogit);
  const auto positions = [&](int64_t axis) { return IotaAlong(graph, shape, axis, DType::kInt32); };
  if (is_causal) logits = Where(positions(3) <= positions(2), logits, kMaskedLogit);
  return Cast(SwapHeadsAndPositions(MultiplyByHead(Softmax(logits, {3}), by_head(value))), dtype);
}

}  // namespace

void DefineAttentionOps(OpTable& table) {
  table.Family("Attention");
  table.Define(
      "dot_product_attention(query, key, value, bias=None, mask=None, scale=None, is_causal=False, "
      "flash_attention=None, attn_logits_soft_cap=None)",
      "softmax(query . key * scale + bias) . value for each head, on (batch, positions, heads, depth).", Attend);
}

}  // namespace tensord::core
