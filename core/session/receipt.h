#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace tensord::core {

// What a request that changed a session was told, so that a retry can be told the same.
struct Receipt {
  // One of the writes that a long request makes in turn. The first may be forgotten before the last is made, so each
  // also replaces one receipt for them all, which is kept for longer and whose answer is the step's number.
  struct Step {
    std::string series_id;
    int64_t number = 0;
  };

  static constexpr std::chrono::minutes kLifetime{10};
  static constexpr std::chrono::hours kSeriesLifetime{24};
  static constexpr size_t kLargestAnswer = size_t{64} << 10U;

  Receipt OfSeries() const { return {method, std::to_string(step->number)}; }

  std::string method;
  std::optional<std::string> answer;  // Absent if it was too large to keep.
  std::optional<Step> step;           // A store does not give it back.
};

}  // namespace tensord::core
