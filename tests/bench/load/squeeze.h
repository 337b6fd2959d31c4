#pragma once

#include <cstdint>

#include "tests/bench/load/soak_client.h"

namespace tensord::bench {

// Of the soak's part in which the clients together want several times the memory limit, and each call fits alone.
struct SqueezeReport {
  static constexpr std::int64_t kLimit = std::int64_t{512} << 20;
  static constexpr std::int64_t kResidentBound = kLimit + (std::int64_t{128} << 20);

  bool Correct() const { return tally.wrong == 0 && peak_resident <= kResidentBound; }

  Tally tally;  // By kind of call. Any refusal counts as wrong.
  std::int64_t peak_resident = 0;
};

// Starts a server, and sends it bursts of large evaluations, requests, answers, uploads and training for `length`.
SqueezeReport Squeeze(Seconds length);

void Print(const SqueezeReport& report);

}  // namespace tensord::bench
