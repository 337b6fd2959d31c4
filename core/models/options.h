#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/models/json.h"

namespace tensord::core {

class Problems;

// The options of one of Keras's classes, from a list of them with spaces between:
//
//   units:count              required, and of that kind
//   use_bias=true            optional, and a flag or a number like its default
//   seed:integer=null        optional, and of that kind
//   padding=valid|same       one of these, and by default the first
//   stateful==false          supported only with this value
//   *kernel=glorot_uniform   a weight, with kernel_initializer, kernel_regularizer and kernel_constraint
//   ...                      any other option is kept, unchecked
//
// The kinds are count, integer, number, float32 (which is finite), fraction, text, activation, layer, layers and any.
// A count or an integer may also be a list of them.
class Options {
 public:
  struct Option {
    std::string name;
    std::string kind;
    std::vector<std::string> choices;
    std::shared_ptr<const Json> default_value;  // Null if it is required.
    bool is_fixed = false;
  };

  // NOLINTBEGIN(google-explicit-constructor): tables give them as text.
  Options(const std::string& list);
  Options(const char* list) : Options(std::string(list)) {}
  // NOLINTEND(google-explicit-constructor)

  const std::vector<Option>& all() const { return options_; }
  const Option* Find(std::string_view name) const;

  // Checks which options `config` has, and their numbers, flags and choices. Those that name other classes are left to
  // the caller. An unknown one that may pass is erased, as is a fixed one. A file may give a flag as a number,
  // and a number as a tensor.
  void Check(std::string_view class_name, Json& config, Problems& problems) const;

 private:
  std::vector<Option> options_;
  bool keeps_others_ = false;
};

}  // namespace tensord::core
