#pragma once

#include <array>
#include <compare>
#include <string_view>

namespace tensord::core {

// The release of Keras that saved a layer, as which it computes. A layer that was made here, or stored before versions
// were kept, has none.
class KerasVersion {
 public:
  constexpr KerasVersion() = default;
  constexpr KerasVersion(int major, int minor, int patch = 0) : numbers_{major, minor, patch} {}
  // Reads as many numbers as there are at the start of "2.2.4-tf" or "3.16.0rc1".
  static KerasVersion Parse(std::string_view text);

  constexpr explicit operator bool() const { return numbers_.front() != 0; }
  constexpr bool is_keras_2() const { return numbers_.front() == 2; }
  // From before Keras became a part of TensorFlow, whose own copies of the time end in "-tf".
  constexpr bool is_standalone() const { return is_standalone_; }
  friend constexpr auto operator<=>(const KerasVersion&, const KerasVersion&) = default;

 private:
  std::array<int, 3> numbers_{};
  bool is_standalone_ = false;
};

inline constexpr KerasVersion kKeras315(3, 15, 1);
inline constexpr KerasVersion kKeras316(3, 16);
// The first that tensord has not been compared with.
inline constexpr KerasVersion kUnknownKeras(3, 17);

}  // namespace tensord::core
