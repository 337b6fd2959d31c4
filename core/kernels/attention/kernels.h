#pragma once

#include <cstdint>
#include <limits>

// The innermost loops of attention: what lies between its two products, for a tile of queries by keys in float32.
namespace tensord::core {

// A logit is scale * score, or cap * tanh(scale * score), plus any bias. That of a hidden key is `hidden`.
struct LogitRule {
  float scale;
  float cap;
  float hidden;
  bool is_capped;
  bool zeroes_hidden;  // The share of a hidden key then counts in the total, but is taken for zero.
};

// Of the logits that a query has met so far.
struct SoftmaxState {
  float largest = std::numeric_limits<float>::lowest();
  float total = 0;  // Of exp(logit - largest).
};

struct ScoreTile {
  static constexpr int64_t kMostQueries = 96;
  static constexpr int64_t kMostKeys = 256;
  // Between the rows of each array. The extra line keeps them from falling on the same cache sets.
  static constexpr int64_t kStride = kMostKeys + 16;

  int64_t queries;
  int64_t keys;
  float* scores;
  const float* bias;       // Or null.
  const uint8_t* visible;  // Or null, if all are.
};

struct AttentionKernels {
  // Takes the tile into the states, and leaves exp(logit - largest) for each score. Whatever was summed under the
  // earlier states has to be multiplied by `shrinkages`.
  void (*fold)(const LogitRule& rule, const ScoreTile& tile, SoftmaxState* states, float* shrinkages);
  // Given the final states, turns the scores into shares, and the gradients for the shares into those for the scores.
  // `means` has each query's mean of the former, weighted by the shares.
  void (*differentiate)(const LogitRule& rule, const ScoreTile& tile, const SoftmaxState* states, const float* means,
                        float* gradients);
  // Multiplies each of some adjacent rows by its factor.
  void (*scale_rows)(const float* factors, int64_t count, int64_t width, float* rows);
  // Hides the keys whose ranks are not at most `limit`.
  void (*hide_above)(const double* ranks, double limit, uint8_t* visible, int64_t keys);
  // Hides those that are not allowed.
  void (*hide_unless)(const uint8_t* allowed, uint8_t* visible, int64_t keys);
};

}  // namespace tensord::core
