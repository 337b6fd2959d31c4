#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "core/kernels/attention/kernels.h"
#include "core/kernels/cpu/fold.h"
#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet_math.h"

namespace tensord::core::cpu {
namespace {

using Floats = Packet<float>;

// Rows are padded to whole packets, with logits that get no share.
int64_t Padded(int64_t keys) { return (keys + kLanes<float> - 1) / kLanes<float> * kLanes<float>; }

void FillHidden(const ScoreTile& tile, int64_t query, float value, float* row) {
  if (tile.visible == nullptr) return;
  const uint8_t* visible = tile.visible + query * ScoreTile::kStride;
#pragma GCC ivdep
  for (int64_t key = 0, keys = tile.keys; key < keys; ++key) row[key] = visible[key] != 0 ? row[key] : value;
}

// Gives the factor that they still lack. `slopes` gets the derivatives of any cap.
float MakeLogits(const LogitRule& rule, const ScoreTile& tile, int64_t query, float* slopes = nullptr) {
  float* row = tile.scores + query * ScoreTile::kStride;
  const int64_t keys = tile.keys;
  const float scale = rule.scale;
  const float cap = rule.cap;
  const bool is_plain = !rule.is_capped && tile.bias == nullptr && tile.visible == nullptr && scale > 0;
  if (rule.is_capped) {
    MapPackets(row, keys, [=](Floats score) { return ei::ptanh<Floats>(score * scale); }, row);
    if (slopes != nullptr) std::transform(row, row + keys, slopes, [=](float t) { return cap * (1 - t * t); });
  }
  const float factor = rule.is_capped ? cap : scale;
  if (!is_plain) std::transform(row, row + keys, row, [=](float x) { return x * factor; });
  if (tile.bias != nullptr) std::transform(row, row + keys, tile.bias + query * ScoreTile::kStride, row, Add<float>);
  FillHidden(tile, query, rule.hidden, row);
  std::fill(row + keys, row + Padded(keys), -std::numeric_limits<float>::infinity());
  return is_plain ? scale : 1;
}

// It may miss a NaN, which then gets into the total.
float LargestOf(const float* row, int64_t padded) {
  Floats first = Load(row);
  Floats second = Load(row + padded - kLanes<float>);
  for (int64_t key = kLanes<float>; key + kLanes<float> < padded; key += 2 * kLanes<float>) {
    first = ei::pmax(first, Load(row + key));
    second = ei::pmax(second, Load(row + key + kLanes<float>));
  }
  return ei::predux_max(ei::pmax(first, second));
}

void Exponentiate(float* row, int64_t padded, float factor, float largest) {
  MapPackets(row, padded, [=](Floats x) { return SmallExp(x * factor - largest); }, row);
}

// Each pass goes over all the rows, so that short ones do not wait for their own results.
void FoldTile(const LogitRule& rule, const ScoreTile& tile, SoftmaxState* states, float* shrinkages) {
  const int64_t padded = Padded(tile.keys);
  float factor = 1;
  for (int64_t query = 0; query < tile.queries; ++query) factor = MakeLogits(rule, tile, query);
  for (int64_t query = 0; query < tile.queries; ++query) {
    const float before = states[query].largest;
    states[query].largest = std::max(before, factor * LargestOf(tile.scores + query * ScoreTile::kStride, padded));
    shrinkages[query] = before - states[query].largest;
  }
  MapPackets(shrinkages, tile.queries, [](Floats x) { return SmallExp(x); }, shrinkages);
  for (int64_t query = 0; query < tile.queries; ++query) {
    Exponentiate(tile.scores + query * ScoreTile::kStride, padded, factor, states[query].largest);
  }
  for (int64_t query = 0; query < tile.queries; ++query) {
    float* row = tile.scores + query * ScoreTile::kStride;
    states[query].total = states[query].total * shrinkages[query] + SumRow(row, padded);
    if (rule.zeroes_hidden) FillHidden(tile, query, 0, row);
  }
}

void DifferentiateTile(const LogitRule& rule, const ScoreTile& tile, const SoftmaxState* states, const float* means,
                       float* gradients) {
  std::array<float, ScoreTile::kMostKeys> slopes;
  slopes.fill(1);
  for (int64_t query = 0; query < tile.queries; ++query, gradients += ScoreTile::kStride) {
    float* shares = tile.scores + query * ScoreTile::kStride;
    Exponentiate(shares, Padded(tile.keys), MakeLogits(rule, tile, query, slopes.data()), states[query].largest);
    const float inverse = 1 / states[query].total;
    const float mean = means[query];
    const float scale = rule.scale;
#pragma GCC ivdep
    for (int64_t key = 0, keys = tile.keys; key < keys; ++key) {
      shares[key] *= inverse;
      gradients[key] = shares[key] * (gradients[key] - mean) * (slopes[key] * scale);
    }
    FillHidden(tile, query, 0, gradients);
    if (rule.zeroes_hidden) FillHidden(tile, query, 0, shares);
  }
}

void ScaleRows(const float* factors, int64_t count, int64_t width, float* rows) {
  for (const float factor : std::span(factors, count)) {
    rows = std::transform(rows, rows + width, rows, [=](float x) { return x * factor; });
  }
}

void HideAbove(const double* ranks, double limit, uint8_t* visible, int64_t keys) {
#pragma GCC ivdep
  for (int64_t key = 0; key < keys; ++key) visible[key] = ranks[key] <= limit ? visible[key] : 0;
}

void HideUnless(const uint8_t* allowed, uint8_t* visible, int64_t keys) {
#pragma GCC ivdep
  for (int64_t key = 0; key < keys; ++key) visible[key] &= allowed[key];
}

}  // namespace

constexpr AttentionKernels kAttention{FoldTile, DifferentiateTile, ScaleRows, HideAbove, HideUnless};

}  // namespace tensord::core::cpu
