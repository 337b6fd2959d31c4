#include "tensord/initializer.h"

#include <fmt/core.h>

#include <array>
#include <cstddef>

namespace tensord::initializers {
namespace {

// `arguments` is empty, or ends in a comma.
Initializer Seeded(std::string_view name, std::string_view arguments, Seed seed) {
  return fmt::format("{}({}seed={})", name, arguments, seed ? std::to_string(*seed) : "None");
}

Initializer Bell(std::string_view name, double mean, double stddev, Seed seed) {
  return Seeded(name, fmt::format("mean={}, stddev={}, ", mean, stddev), seed);
}

}  // namespace

Initializer Zeros() { return "Zeros()"; }
Initializer Ones() { return "Ones()"; }
Initializer Constant(double value) { return fmt::format("Constant({})", value); }
Initializer Identity(double gain) { return fmt::format("Identity(gain={})", gain); }
Initializer Orthogonal(double gain, Seed seed) { return Seeded("Orthogonal", fmt::format("gain={}, ", gain), seed); }

Initializer RandomNormal(double mean, double stddev, Seed seed) { return Bell("RandomNormal", mean, stddev, seed); }
Initializer TruncatedNormal(double mean, double stddev, Seed seed) {
  return Bell("TruncatedNormal", mean, stddev, seed);
}
Initializer RandomUniform(double minval, double maxval, Seed seed) {
  return Seeded("RandomUniform", fmt::format("minval={}, maxval={}, ", minval, maxval), seed);
}

Initializer GlorotNormal(Seed seed) { return Seeded("GlorotNormal", "", seed); }
Initializer GlorotUniform(Seed seed) { return Seeded("GlorotUniform", "", seed); }
Initializer HeNormal(Seed seed) { return Seeded("HeNormal", "", seed); }
Initializer HeUniform(Seed seed) { return Seeded("HeUniform", "", seed); }
Initializer LecunNormal(Seed seed) { return Seeded("LecunNormal", "", seed); }
Initializer LecunUniform(Seed seed) { return Seeded("LecunUniform", "", seed); }

Initializer VarianceScaling(double scale, Fan mode, Distribution distribution, Seed seed) {
  constexpr std::array kModes{"fan_in", "fan_out", "fan_avg"};
  constexpr std::array kDistributions{"truncated_normal", "untruncated_normal", "uniform"};
  return Seeded(
      "VarianceScaling",
      fmt::format("scale={}, mode='{}', distribution='{}', ", scale, kModes.at(static_cast<std::size_t>(mode)),
                  kDistributions.at(static_cast<std::size_t>(distribution))),
      seed);
}

}  // namespace tensord::initializers
