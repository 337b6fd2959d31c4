#include "core/kernels/sampling.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace tensord::core {
namespace {

// The standard library's distributions differ between its versions, and a seed must not.
class Sampler {
 public:
  explicit Sampler(uint64_t seed) : seed_(seed) {}

  double LogGamma(double alpha) {
    if (!(alpha >= 0)) return std::numeric_limits<double>::quiet_NaN();
    if (std::isinf(alpha)) return alpha;
    if (alpha >= 1) return std::log(Gamma(alpha));
    const double boosted = std::log(Gamma(alpha + 1));
    return boosted + std::log(Uniform()) / alpha;
  }

  double Binomial(double count, double probability) {
    const bool is_valid = count >= 0 && probability >= 0 && probability <= 1;
    if (!is_valid) return std::numeric_limits<double>::quiet_NaN();
    if (std::isinf(count)) return probability > 0 ? count : 0;
    return CountBelow(std::floor(count), probability);
  }

 private:
  // Never 0 or 1.
  double Uniform() { return (static_cast<double>(SplitMix(seed_, used_++) >> 12U) + 0.5) * 0x1p-52; }

  double Normal() {
    const double radius = std::sqrt(-2 * std::log(Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  // Marsaglia and Tsang's method, for a finite alpha of about 1 or more. It takes 1.05 tries at most, on average.
  double Gamma(double alpha) {
    const double mode = alpha - 1.0 / 3;
    const double spread = 1 / (3 * std::sqrt(mode));
    while (true) {
      const double x = Normal();
      const double root = 1 + spread * x;
      if (root <= 0) continue;
      const double cube = root * root * root;
      const double u = Uniform();
      if (u < 1 - 0.0331 * x * x * x * x || std::log(u) < x * x / 2 + mode * (1 - cube + std::log(cube))) {
        return mode * cube;
      }
    }
  }

  // How many of `count` uniform draws are below `bound`. One of them, picked by its rank, is a beta draw, and settles
  // all those on one side of it. What is left to count is then about the square root of what it was.
  double CountBelow(double count, double bound) {
    constexpr double kFew = 24;
    if (bound > 0.5) return count - CountBelow(count, 1 - bound);
    const double rank = std::floor(count * bound);
    if (rank < kFew) return CountByInversion(count, bound);
    const double lower = Gamma(rank);
    const double pivot = lower / (lower + Gamma(count + 1 - rank));
    if (!(pivot > 0)) return rank;  // The sum overflowed, so the count's spread is far below its precision.
    if (pivot > bound) return CountBelow(rank - 1, bound / pivot);
    return rank + CountBelow(count - rank, (bound - pivot) / (1 - pivot));
  }

  double CountByInversion(double count, double bound) {
    const double odds = bound / (1 - bound);
    double chance = std::exp(count * std::log1p(-bound));
    double left = Uniform();
    double below = 0;
    while (left > chance && below < count && chance > 0) {
      left -= chance;
      chance *= (count - below) * odds / (below + 1);
      ++below;
    }
    return below;
  }

  uint64_t seed_;
  uint64_t used_ = 0;
};

template <class Draw>
void DrawEach(const Context& context, const Tensor& seeds, Tensor& result, const Draw& draw) {
  constexpr int64_t kDrawCost = 32;
  context.ParallelFor(result.count(), kDrawCost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      result.mutable_elements<double>()[i] = draw(Sampler(seeds.elements<uint64_t>()[i]), i);
    }
  });
}

}  // namespace

void DrawLogGammas(const Context& context, const Tensor& seeds, const Tensor& alphas, Tensor& result) {
  DrawEach(context, seeds, result,
           [&](Sampler sampler, int64_t i) { return sampler.LogGamma(alphas.elements<double>()[i]); });
}

void DrawBinomials(const Context& context, const Tensor& seeds, const Tensor& counts, const Tensor& probabilities,
                   Tensor& result) {
  DrawEach(context, seeds, result, [&](Sampler sampler, int64_t i) {
    return sampler.Binomial(counts.elements<double>()[i], probabilities.elements<double>()[i]);
  });
}

}  // namespace tensord::core
