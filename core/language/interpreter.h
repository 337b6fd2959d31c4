#pragma once

#include <optional>
#include <string_view>

#include "core/base/resources.h"
#include "core/graph/settings.h"
#include "core/ops/argument.h"
#include "core/ops/call.h"

namespace tensord::core {

// What the names in an expression mean.
class Names {
 public:
  virtual ~Names() = default;
  // Throws Error(kNotFound), suggesting the nearest name.
  virtual Argument ValueOf(std::string_view name) = 0;
  // Null unless the name means something callable, which then hides an op of that name.
  virtual const Callable* FindCallable(std::string_view name) = 0;
  // Such a name hides no op, whatever it means.
  virtual bool IsGenerated(std::string_view /*name*/) const { return false; }

  // Only names that can mean objects need these: `object[key]`, the layer that a name means, and `object(...)`.
  virtual Argument ChildOf(ObjectRef object, const Argument& key);
  virtual std::optional<ObjectRef> FindCallableObject(std::string_view /*name*/) { return std::nullopt; }
  virtual Argument CallObject(ObjectRef object, CallArguments arguments);
};

// Whether `name(...)` has a meaning without any session: it is an op, or a word such as `float`.
bool IsBuiltIn(std::string_view name);

// Turns both ways of writing a graph, text and structured calls, into the same op calls. Borrows `names`.
class Interpreter {
 public:
  Interpreter(Names& names, const Settings& settings, const Resources& resources)
      : names_(names), settings_(settings), resources_(resources) {}

  // Errors give the column.
  Argument Evaluate(std::string_view text) const;

  // `name(arguments...)`, where the name may have a prefix such as `ops.`. `__call__` calls its first argument.
  Argument Call(std::string_view name, CallArguments arguments) const;

 private:
  Names& names_;
  Settings settings_;
  Resources resources_;
};

}  // namespace tensord::core
