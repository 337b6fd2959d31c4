#include "core/kernels/attention/attention.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/kernels/attention/query_block.h"
#include "core/kernels/indexing.h"

namespace tensord::core {
namespace {

using KeyRange = QueryBlock::KeyRange;

KeyRange TileAt(int64_t first, const AttentionOperands& operands) {
  return {first, std::min(ScoreTile::kMostKeys, operands.key_count() - first)};
}

float* RowOf(Tensor& tensor, int64_t row) {
  return reinterpret_cast<float*>(tensor.mutable_data()) + row * tensor.sizes().back();
}

void AttendToAllKeys(const AttentionKernels& kernels, const AttentionOperands& operands, QueryBlock& block,
                     float* output, SoftmaxState* states) {
  const int64_t width = operands.values.matrices.columns;
  std::array<float, ScoreTile::kMostQueries> factors{};
  std::fill_n(states, block.rows(), SoftmaxState());
  bool has_begun = false;
  const auto attend_to = [&](KeyRange keys) {
    kernels.fold(operands.rule, block.Score(keys), states, factors.data());
    if (has_begun) kernels.scale_rows(factors.data(), block.rows(), width, output);
    block.Multiply(block.rows(), width, keys.count, block.scores(), block.Values(keys), {output, width, has_begun});
    has_begun = true;
  };

  std::vector<KeyRange> skipped;
  for (int64_t first = 0; first < operands.key_count(); first += ScoreTile::kMostKeys) {
    const KeyRange tile = TileAt(first, operands);
    const int64_t seen = block.Look(tile);
    if (seen > 0) attend_to({first, seen});
    if (seen < tile.count) skipped.push_back({first + seen, tile.count - seen});
  }
  if (!has_begun || block.SharesWithHidden(states)) {
    for (const KeyRange keys : skipped) {
      block.Look(keys);
      attend_to(keys);
    }
  }
  std::transform(states, states + block.rows(), factors.begin(), [](SoftmaxState state) { return 1 / state.total; });
  kernels.scale_rows(factors.data(), block.rows(), width, output);
}

// One thread's work on the gradients. Borrows its arguments.
class Differentiator {
 public:
  Differentiator(const Context& context, const AttentionOperands& operands, const StridedRows& upstream,
                 const AttentionGradients& gradients)
      : kernels_(context.kernels.attention),
        operands_(operands),
        upstream_(upstream),
        gradients_(gradients),
        block_(context, operands),
        scratch_(context.memory,
                 ScoreTile::kMostQueries * (ScoreTile::kStride + upstream.length()) * int64_t{sizeof(float)}),
        for_scores_(reinterpret_cast<float*>(scratch_.data())),
        for_output_(for_scores_ + ScoreTile::kMostQueries * ScoreTile::kStride) {}

  // Adds what one block of queries contributes.
  void Add(int64_t group, int64_t block, const SoftmaxState* states, const float* means) {
    block_.MoveTo(group, block);
    const int64_t row = block_.first_row();
    const int64_t width = upstream_.length();
    for (int64_t i = 0; i < block_.rows(); ++i) upstream_.Copy(row + i, 0, width, for_output_ + i * width);
    const bool needs_hidden = !operands_.rule.zeroes_hidden && block_.SharesWithHidden(states + row);
    for (int64_t first = 0; first < operands_.key_count(); first += ScoreTile::kMostKeys) {
      const KeyRange tile = TileAt(first, operands_);
      const int64_t seen = block_.Look(tile);
      if (needs_hidden || seen > 0) {
        AddTile(group, needs_hidden ? tile : KeyRange{first, seen}, states + row, means + row);
      }
    }
  }

 private:
  void AddTile(int64_t group, KeyRange keys, const SoftmaxState* states, const float* means) {
    const int64_t rows = block_.rows();
    const int64_t depth = operands_.queries.length();
    const int64_t width = upstream_.length();
    const int64_t key_row = group * operands_.key_count() + keys.first;
    const FloatMatrix upstream{for_output_, {width, 1}};
    const FloatMatrix for_scores{for_scores_, {ScoreTile::kStride, 1}};

    block_.Multiply(rows, keys.count, width, upstream, block_.Values(keys).Transposed(),
                    {for_scores_, ScoreTile::kStride, false});
    kernels_.differentiate(operands_.rule, block_.Score(keys), states, means, for_scores_);
    block_.Multiply(keys.count, width, rows, block_.scores().Transposed(), upstream,
                    {RowOf(gradients_.values, key_row), width, true});
    block_.Multiply(keys.count, depth, rows, for_scores.Transposed(), block_.queries(),
                    {RowOf(gradients_.keys, key_row), depth, true});
    block_.Multiply(rows, depth, keys.count, for_scores, block_.keys(),
                    {RowOf(gradients_.queries, block_.first_row()), depth, true});
  }

  const AttentionKernels& kernels_;
  const AttentionOperands& operands_;
  const StridedRows& upstream_;
  const AttentionGradients& gradients_;
  QueryBlock block_;
  Buffer scratch_;
  float* for_scores_;  // Both hold gradients.
  float* for_output_;
};

}  // namespace

void Attend(const Context& context, const AttentionOperands& operands, Tensor& output, Tensor& states) {
  const int64_t blocks = QueryBlock::CountOf(operands);
  context.ParallelFor(operands.groups() * blocks, QueryBlock::CostOf(operands), [&](int64_t begin, int64_t end) {
    QueryBlock block(context, operands);
    for (int64_t index = begin; index < end; ++index) {
      block.MoveTo(index / blocks, index % blocks);
      AttendToAllKeys(context.kernels.attention, operands, block, RowOf(output, block.first_row()),
                      reinterpret_cast<SoftmaxState*>(RowOf(states, block.first_row())));
    }
  });
}

void DifferentiateAttention(const Context& context, const AttentionOperands& operands, const StridedRows& upstream,
                            const Tensor& states, const Tensor& means, const AttentionGradients& gradients) {
  for (Tensor* sums : {&gradients.queries, &gradients.keys, &gradients.values}) FillWithZeros(context, *sums);
  // The blocks of a group add to the same gradients, and so take turns.
  for (int64_t block = 0; block < QueryBlock::CountOf(operands); ++block) {
    context.ParallelFor(operands.groups(), 2 * QueryBlock::CostOf(operands), [&](int64_t begin, int64_t end) {
      Differentiator differentiator(context, operands, upstream, gradients);
      for (int64_t group = begin; group < end; ++group) {
        differentiator.Add(group, block, reinterpret_cast<const SoftmaxState*>(states.data()),
                           means.elements<float>().data());
      }
    });
  }
}

}  // namespace tensord::core
