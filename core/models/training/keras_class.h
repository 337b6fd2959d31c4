#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/models/config.h"
#include "core/models/identifier.h"
#include "core/models/options.h"

namespace tensord::core {

class Problems;

// A regularizer, constraint, loss, metric or optimizer of Keras's, and what computes it.
template <class Behaviour>
struct KerasClass {
  std::string_view name;
  std::string_view alias;
  Options options;
  Behaviour behaviour;
};

// The classes of one of Keras's modules.
template <class Behaviour>
struct KerasModule {
  using Class = KerasClass<Behaviour>;

  // Throws Error(kInvalidArgument), suggesting the nearest name.
  const Class& Find(const Identifier& identifier) const {
    const bool is_keras_function = identifier.is_function && identifier.module == "builtins";
    const Class* found = identifier.is_foreign && !is_keras_function ? nullptr : FindNamed(classes, identifier.name);
    if (found != nullptr) return *found;
    throw InvalidArgument("{} is not a supported {}{}", Quoted(identifier.name), noun,
                          SuggestNamed(classes, identifier.name));
  }

  std::string_view noun;
  std::vector<Class> classes;
};

// As Keras serialises an object of its own.
Json KerasObject(std::string_view module, std::string_view class_name, Json config);

// Leaves `value` as Keras serialises an object of that class, and checks its options.
void CheckKerasObject(Json& value, std::string_view module, std::string_view class_name, const Options& options,
                      Problems& problems);

}  // namespace tensord::core
