#pragma once

#include <vector>

#include "client/tensorctl/formats/format.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/invocation.h"
#include "tensord/array.h"
#include "tensord/tensor.h"

// The parameters by which values leave a computation.
namespace tensord::ctl {

inline constexpr Parameter kOut{"--out", "Write a .npy, .csv or .json file for each result, or one .npz for all",
                                Occurs::kAnyNumber, "FILE"};
inline constexpr Parameter kFormat{.name = "--format",
                                   .help = "npy, npz, json, csv, tsv or txt: for --out, or else for standard output",
                                   .value = "FORMAT",
                                   .choices = kFormatNames};

// JSON is of more use with numbers in it than with base64, unless the values are also to be saved.
bool WantsRaw(const Invocation& in);

// Whether Deliver could fail, so that a call with updates, which cannot be made again, should check first.
bool WritesResults(const Invocation& in);
// Throws if --out and --format could not take such results.
void CheckDeliverable(const Invocation& in, const std::vector<TensorInfo>& results);

// Prints the values, or writes them as --out and --format say.
void Deliver(const Invocation& in, const std::vector<Array>& values);

}  // namespace tensord::ctl
