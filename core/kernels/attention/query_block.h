#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/kernels/attention/operands.h"
#include "core/kernels/context.h"
#include "core/kernels/widening.h"
#include "core/tensor/buffer.h"

namespace tensord::core {

// Some adjacent queries of one group, and their scores for a tile of keys at a time. It is one thread's scratch space,
// and borrows its arguments.
class QueryBlock {
 public:
  struct KeyRange {
    int64_t first;
    int64_t count;
  };

  QueryBlock(const Context& context, const AttentionOperands& operands);

  // The blocks of a group. They do not depend on the number of threads, and so no result does.
  static int64_t CountOf(const AttentionOperands& operands);
  // Of one, as in Context::ParallelFor.
  static int64_t CostOf(const AttentionOperands& operands);

  void MoveTo(int64_t group, int64_t block);
  int64_t first_row() const { return first_row_; }
  int64_t rows() const { return tile_.queries; }
  FloatMatrix queries() const { return {queries_, {operands_.queries.length(), 1}}; }

  // Finds which of these keys each query sees, and gives their number without any at the end that none does.
  int64_t Look(KeyRange keys);
  // For the keys of the last Look, or the first of them.
  const ScoreTile& Score(KeyRange keys);
  FloatMatrix scores() const { return {tile_.scores, {ScoreTile::kStride, 1}}; }
  FloatMatrix keys() const { return keys_; }
  FloatMatrix Values(KeyRange keys) const { return Read(operands_.values, keys, wide_values_); }

  // Whether hidden keys have any share of a query in one of these states, as they do if it sees nothing.
  bool SharesWithHidden(const SoftmaxState* states) const;

  // c = a @ b, or c += a @ b.
  struct Target {
    float* data;
    int64_t row_stride;
    bool accumulate;
  };
  void Multiply(int64_t m, int64_t n, int64_t k, FloatMatrix a, FloatMatrix b, Target c) const;

 private:
  FloatMatrix Read(const AttentionOperands::Stack& stack, KeyRange keys, float* scratch) const;
  uint8_t* VisibleRow(int64_t query) const { return visible_ + query * ScoreTile::kStride; }
  void Apply(const AttentionOperands::Bound& bound, KeyRange keys) const;

  const Context& context_;
  const AttentionOperands& operands_;
  Buffer scratch_;
  float* bias_;
  float* queries_;
  float* wide_keys_;
  float* wide_values_;
  uint8_t* visible_;
  int64_t group_ = 0;
  int64_t first_row_ = 0;
  FloatMatrix keys_{};
  ScoreTile tile_{};
};

}  // namespace tensord::core
