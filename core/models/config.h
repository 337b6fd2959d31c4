#pragma once

#include <cstdint>
#include <string_view>

#include "core/models/json.h"
#include "core/models/options.h"
#include "core/ops/argument.h"
#include "core/tensor/shape.h"

namespace tensord::core {

// The options of one layer, optimizer or the like, with the defaults of its class. One that the class lacks is null. A
// getter throws Error(kInvalidArgument) for a value of another type. Borrows both arguments.
class Config {
 public:
  Config(const Json& given, const Options& options) : given_(&given), options_(&options) {}

  const Json& operator[](std::string_view option) const;

  bool Has(std::string_view option) const;  // It is not null.
  bool Flag(std::string_view option) const;
  int64_t Int(std::string_view option) const;
  double Number(std::string_view option) const;          // 0 for null.
  std::string_view Text(std::string_view option) const;  // Empty for null.
  // One integer or a list; none for null.
  Ints List(std::string_view option) const;
  // The same, where one integer stands for `count` of them.
  Ints List(std::string_view option, int64_t count) const;
  // As an op takes it.
  Argument Value(std::string_view option) const;

 private:
  [[noreturn]] void Refuse(std::string_view option, std::string_view expected) const;

  const Json* given_;
  const Options* options_;
};

}  // namespace tensord::core
