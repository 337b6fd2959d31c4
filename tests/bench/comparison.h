#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace tensord::bench {

// In the comparison's unit.
struct Figures {
  double tensord;
  double reference;
};

struct Comparison {
  std::string_view name;
  std::string_view unit;
  std::string_view reference;
  double most;  // The target: at most this many times the reference's figure.
  std::function<Figures()> run;
};

std::vector<Comparison> EngineComparisons();
std::vector<Comparison> LoopComparisons();
std::vector<Comparison> WireComparisons();
std::vector<Comparison> ScalingComparisons();
std::vector<Comparison> StoreComparisons();

// Median milliseconds. The two take turns, so that both meet the same noise.
Figures Interleave(int rounds, const std::function<void()>& tensord, const std::function<void()>& reference);

// Throws std::runtime_error unless they are close.
void ExpectAgreement(double ours, double theirs);

}  // namespace tensord::bench
