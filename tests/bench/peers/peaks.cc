// Prints the most that one core does in a second: multiply-adds of float32, and bytes read from a buffer of the size
// that the argument gives, which decides the cache that they come from.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace {

using Vector [[gnu::vector_size(__BIGGEST_ALIGNMENT__)]] = float;
constexpr int64_t kLanes = sizeof(Vector) / sizeof(float);
using Sums = std::array<Vector, 12>;  // Enough to keep every unit busy, and few enough for the registers.

// The best of some runs of `work`, each of which does `amount`.
double PerSecond(int64_t amount, const auto& work) {
  constexpr int kRuns = 20;
  double best = 0;
  for (int run = 0; run < kRuns; ++run) {
    const auto start = std::chrono::steady_clock::now();
    const Sums sums = work();
    asm volatile("" : : "m"(sums) : "memory");
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::max(best, static_cast<double>(amount) / taken.count());
  }
  return best;
}

double MultiplyAdds() {
  constexpr int64_t kRounds = 100'000;
  return PerSecond(kRounds * kLanes * std::ssize(Sums()), [] {
    Sums sums{};
    asm volatile("" : "+m"(sums));  // Or the compiler would work out just one of them.
    for (int64_t round = 0; round < kRounds; ++round) {
      for (Vector& sum : sums) sum = sum * 0.5F + 1.0F;
    }
    return sums;
  });
}

double BytesRead(int64_t bytes) {
  const std::vector<Sums> buffer(bytes / sizeof(Sums) + 1);
  return PerSecond(std::ssize(buffer) * int64_t{sizeof(Sums)}, [&] {
    Sums sums{};
    for (const Sums& part : buffer) {
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += part[i];
    }
    return sums;
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  fmt::print("{} {}\n", MultiplyAdds(), BytesRead(std::strtoll(argv[1], nullptr, 10)));
}
