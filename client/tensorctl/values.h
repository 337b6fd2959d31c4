#pragma once

#include <vector>

#include "client/tensorctl/command.h"
#include "client/tensorctl/invocation.h"
#include "tensord/array.h"
#include "tensord/expression.h"
#include "tensord/tensor.h"

// The parameters by which values enter and leave a computation.
namespace tensord::ctl {

inline constexpr Parameter kModel{"MODEL", "A name, or a path such as m[\"backbone\"]", Occurs::kOnce};
inline constexpr Parameter kOutputs{"EXPR", "What to compute", Occurs::kAnyNumber};
inline constexpr Parameter kFeed{"--feed", "Give a name the value in a .npy file, for this call", Occurs::kAnyNumber,
                                 "NAME=FILE"};
inline constexpr Parameter kUpdate{"--update", "Also assign to a variable", Occurs::kAnyNumber, "NAME=EXPR"};
inline constexpr Parameter kOut{"--out", "Write a .npy file instead of printing; one for each result",
                                Occurs::kAnyNumber, "FILE"};

// Throws InvalidArgumentError if there are neither outputs nor updates.
std::vector<Expression> OutputsOf(const Invocation& in);
Feeds FeedsOf(const Invocation& in);
Updates UpdatesOf(const Invocation& in);

// JSON is of more use with numbers in it than with base64, unless the values are also to be saved.
bool WantsRaw(const Invocation& in);

// Throws if --out could not take such results. A call with updates asks first, since it cannot be made again.
void CheckDeliverable(const Invocation& in, const std::vector<TensorInfo>& results);

// Prints the values, or saves them as --out says.
void Deliver(const Invocation& in, const std::vector<Array>& values);

}  // namespace tensord::ctl
