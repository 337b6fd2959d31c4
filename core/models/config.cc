#include "core/models/config.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/models/python_values.h"

namespace tensord::core {

const Json& Config::operator[](std::string_view option) const {
  const Options::Option* known = given_->contains(option) ? nullptr : options_->Find(option);
  return known != nullptr && known->default_value ? *known->default_value : MemberOf(*given_, option);
}

bool Config::Has(std::string_view option) const { return !(*this)[option].is_null(); }

bool Config::Flag(std::string_view option) const { return (*this)[option] == true; }

int64_t Config::Int(std::string_view option) const {
  const Ints values = List(option);
  if (values.size() != 1) Refuse(option, "one integer");
  return values.front();
}

double Config::Number(std::string_view option) const {
  const Json& value = (*this)[option];
  if (!value.is_number() && !value.is_null()) Refuse(option, "a number");
  return value.is_null() ? 0 : value.get<double>();
}

std::string_view Config::Text(std::string_view option) const {
  const Json& value = (*this)[option];
  if (!value.is_string() && !value.is_null()) Refuse(option, "a string");
  return value.is_null() ? std::string_view() : value.get_ref<const std::string&>();
}

Ints Config::List(std::string_view option) const {
  Ints values;
  for (const Json& item : (*this)[option]) {  // A single value is its own only item.
    if (!item.is_number_integer()) Refuse(option, "an integer or a list of integers");
    values.push_back(item.get<int64_t>());
  }
  return values;
}

Ints Config::List(std::string_view option, int64_t count) const {
  Ints values = List(option);
  if (values.size() == 1) values.assign(count, int64_t{values.front()});
  if (std::ssize(values) != count) Refuse(option, fmt::format("an integer or a list of {}", count));
  return values;
}

Argument Config::Value(std::string_view option) const { return FromJson((*this)[option]); }

void Config::Refuse(std::string_view option, std::string_view expected) const {
  throw InvalidArgument("'{}' is {}, but must be {}", option, Excerpt((*this)[option]), expected);
}

}  // namespace tensord::core
