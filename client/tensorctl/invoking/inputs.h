#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/src/graph/session_call.h"
#include "client/tensorctl/formats/reader.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/invocation.h"
#include "tensord/array.h"
#include "tensord/expression.h"
#include "tensord/function.h"
#include "tensord/tensor.h"

// The parameters by which values enter a computation.
namespace tensord::ctl {

inline constexpr Parameter kModel{"MODEL", "A name, or a path such as m[\"backbone\"]", Occurs::kOnce};
inline constexpr Parameter kModelFile{"FILE", "A local .keras, .h5 or .tensord file", Occurs::kOnce};
inline constexpr Parameter kOutputs{"EXPR", "What to compute", Occurs::kAnyNumber};
inline constexpr Parameter kFeed{"--feed", "Give a name the value in a .npy, .npz, JSON or CSV file, for this call",
                                 Occurs::kAnyNumber, "NAME=FILE"};
inline constexpr Parameter kUpdate{"--update", "Also assign to a variable", Occurs::kAnyNumber, "NAME=EXPR"};

// Throws InvalidArgumentError if there are neither outputs nor updates.
std::vector<Expression> OutputsOf(const Invocation& in);
Updates UpdatesOf(const Invocation& in);
// `inputs` are those of the function that is called, if any. With `tables`, the file of `rows` in `m(rows)` may have
// the columns of a model's inputs; their list then goes there.
Feeds FeedsOf(const Invocation& in, const std::vector<Destination>& inputs = {}, internal::Lets* tables = nullptr);

struct CallInputs {
  std::vector<Array> args;
  Feeds kwargs;
};
// From --feed and `files`, which are one for each of the first inputs, or one table with a column for each.
CallInputs ReadCallInputs(const Invocation& in, const FunctionInfo& function, std::span<const std::string> files);

// For a value that has the session's settings to go by, and perhaps a dtype.
Destination AnyDestination(const Invocation& in, std::optional<DType> dtype = {});
// For a value that feeds or is assigned to the tensor `name`, which need not exist.
Destination DestinationNamed(const Invocation& in, const std::string& name);
Destination DestinationOf(const TensorInfo& tensor);
// For the `inputs` of a function or a model. The last of each one's names is its own.
std::vector<Destination> DestinationsOf(const Invocation& in, const std::string& callee,
                                        const std::vector<TensorInfo>& inputs);

// That of --dtype.
std::optional<DType> DTypeOption(const Invocation& in);

FunctionInfo FindFunction(const Invocation& in, const std::string& name);
// For what FindFunction has found.
bool IsModel(const Invocation& in, const std::string& name);

}  // namespace tensord::ctl
