#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensord::core {

// Collects all that is wrong with a config, so that one error can list it.
class Problems {
 public:
  enum class Origin : uint8_t {
    kCaller,
    kFile,  // A newer Keras may have written it, so an unknown option that is switched off is let pass.
  };

  explicit Problems(Origin origin) : origin_(origin) {}

  Origin origin() const { return origin_; }
  bool empty() const { return problems_.empty(); }

  // Where the problems from now on are, such as "the layer 'dense'". Gives the place before.
  std::string MoveTo(std::string place) { return std::exchange(place_, std::move(place)); }
  void Add(std::string what);

  // Each once, with its places.
  std::string List() const;
  // Throws Error(kInvalidArgument) unless there are none.
  void ThrowIfAny() const;

 private:
  struct Problem {
    std::string what;
    std::vector<std::string> first_places;
    int64_t count = 0;
  };

  Origin origin_;
  std::string place_;
  std::vector<Problem> problems_;
  int64_t unlisted_ = 0;
};

}  // namespace tensord::core
