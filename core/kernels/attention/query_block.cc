#include "core/kernels/attention/query_block.h"

#include <algorithm>
#include <cstring>

namespace tensord::core {
namespace {

int64_t QueriesPerBlock(const AttentionOperands& operands) {
  return DivideRoundingUp(operands.queries_per_group(), QueryBlock::CountOf(operands));
}

int64_t TileElements(const AttentionOperands& operands) { return QueriesPerBlock(operands) * ScoreTile::kStride; }

int64_t FloatsToWiden(const AttentionOperands::Stack& stack) {
  return stack.storage.dtype() == DType::kFloat32 ? 0 : ScoreTile::kMostKeys * stack.matrices.columns;
}

int64_t ScratchBytes(const AttentionOperands& operands) {
  const int64_t floats = 2 * TileElements(operands) + QueriesPerBlock(operands) * operands.queries.length() +
                         FloatsToWiden(operands.keys) + FloatsToWiden(operands.values);
  return floats * int64_t{sizeof(float)} + TileElements(operands);
}

}  // namespace

QueryBlock::QueryBlock(const Context& context, const AttentionOperands& operands)
    : context_(context),
      operands_(operands),
      scratch_(context.memory, ScratchBytes(operands)),
      bias_(reinterpret_cast<float*>(scratch_.data()) + TileElements(operands)),
      queries_(bias_ + TileElements(operands)),
      wide_keys_(queries_ + QueriesPerBlock(operands) * operands.queries.length()),
      wide_values_(wide_keys_ + FloatsToWiden(operands.keys)),
      visible_(reinterpret_cast<uint8_t*>(wide_values_ + FloatsToWiden(operands.values))),
      tile_{.scores = reinterpret_cast<float*>(scratch_.data()), .bias = operands.bias ? bias_ : nullptr} {}

int64_t QueryBlock::CountOf(const AttentionOperands& operands) {
  return DivideRoundingUp(operands.queries_per_group(), ScoreTile::kMostQueries);
}

int64_t QueryBlock::CostOf(const AttentionOperands& operands) {
  constexpr int64_t kQueriesPerRead = 8;
  const int64_t depth = operands.keys.matrices.columns + operands.values.matrices.columns;
  return std::max(QueriesPerBlock(operands), kQueriesPerRead) * operands.key_count() *
         (2 + depth / kMultiplicationsPerElement);
}

void QueryBlock::MoveTo(int64_t group, int64_t block) {
  const int64_t first = block * QueriesPerBlock(operands_);
  const int64_t depth = operands_.queries.length();
  group_ = group;
  first_row_ = group * operands_.queries_per_group() + first;
  tile_.queries = std::min(QueriesPerBlock(operands_), operands_.queries_per_group() - first);
  for (int64_t i = 0; i < rows(); ++i) operands_.queries.Copy(first_row_ + i, 0, depth, queries_ + i * depth);
}

void QueryBlock::Apply(const AttentionOperands::Bound& bound, KeyRange keys) const {
  std::array<double, ScoreTile::kMostKeys> scratch;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const double* ranks = bound.ranks.Read(first_row_, keys.first, keys.count, scratch.data());
  double lowest = 0;
  double highest = 0;
  context_.kernels.fold(ScalarOp::kMinimum, DType::kFloat64)(ranks, &lowest, 1, keys.count, 1);
  context_.kernels.fold(ScalarOp::kMaximum, DType::kFloat64)(ranks, &highest, 1, keys.count, 1);
  for (int64_t i = 0; i < rows(); ++i) {
    double limit = 0;
    limit = *bound.limits.Read(first_row_ + i, 0, 1, &limit);
    if (highest <= limit) continue;
    if (lowest > limit) {
      std::memset(VisibleRow(i), 0, keys.count);
    } else {
      context_.kernels.attention.hide_above(ranks, limit, VisibleRow(i), keys.count);
    }
  }
}

int64_t QueryBlock::Look(KeyRange keys) {
  context_.cancellation.Check();
  if (operands_.masks.empty() && operands_.bounds.empty()) return keys.count;
  std::memset(visible_, 1, rows() * ScoreTile::kStride);
  for (const AttentionOperands::Bound& bound : operands_.bounds) Apply(bound, keys);
  std::array<uint8_t, ScoreTile::kMostKeys> scratch;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (const StridedRows& mask : operands_.masks) {
    for (int64_t i = 0; i < rows(); ++i) {
      context_.kernels.attention.hide_unless(mask.Read(first_row_ + i, keys.first, keys.count, scratch.data()),
                                             VisibleRow(i), keys.count);
    }
  }

  int64_t seen = 0;
  tile_.visible = nullptr;
  for (int64_t i = 0; i < rows(); ++i) {
    const uint8_t* row = VisibleRow(i);
    if (const void* last = memrchr(row + seen, 1, keys.count - seen)) {
      seen = static_cast<const uint8_t*>(last) - row + 1;
    }
    if (tile_.visible == nullptr && std::memchr(row, 0, keys.count) != nullptr) tile_.visible = visible_;
  }
  return seen;
}

const ScoreTile& QueryBlock::Score(KeyRange keys) {
  tile_.keys = keys.count;
  keys_ = Read(operands_.keys, keys, wide_keys_);
  Multiply(rows(), keys.count, operands_.queries.length(), queries(), keys_.Transposed(),
           {tile_.scores, ScoreTile::kStride, false});
  for (int64_t i = 0; i < rows() && operands_.bias; ++i) {
    operands_.bias->Copy(first_row_ + i, keys.first, keys.count, bias_ + i * ScoreTile::kStride);
  }
  return tile_;
}

FloatMatrix QueryBlock::Read(const AttentionOperands::Stack& stack, KeyRange keys, float* scratch) const {
  const DType dtype = stack.storage.dtype();
  const std::byte* data = stack.storage.data() + stack.matrices.OffsetOf(group_, keys.first, 0) * SizeOf(dtype);
  return Widened(context_.kernels, dtype, data, stack.matrices.strides, keys.count, stack.matrices.columns, scratch);
}

bool QueryBlock::SharesWithHidden(const SoftmaxState* states) const {
  constexpr float kNoShareBelow = 104;  // Where exp comes to zero.
  return !std::all_of(states, states + rows(),
                      [&](const SoftmaxState& state) { return state.largest - operands_.rule.hidden > kNoShareBelow; });
}

void QueryBlock::Multiply(int64_t m, int64_t n, int64_t k, FloatMatrix a, FloatMatrix b, Target c) const {
  context_.kernels.gemm(DType::kFloat32, {m, n, k, a.strides, b.strides, c.row_stride, c.accumulate}, a.data, b.data,
                        c.data);
}

}  // namespace tensord::core
