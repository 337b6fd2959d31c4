#pragma once

#include <cstdint>

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/ops/source.h"
#include "core/session/records/records.pb.h"

// An op call in a record, with the subgraphs within it.
namespace tensord::core {

// Where a call is kept. In a file, the history of a layer's call would speak of another session, and is not made again.
enum class KeptIn : uint8_t { kStore, kFile };

void EncodeCall(const Source& call, FunctionRef<void(const Symbol&, records::Symbol&)> tensor,
                records::Source::Call& message);

// Of the call, and of all those within it.
void SetPrecision(records::Source::Call& message, Precision precision);

// Calls the op again, so its types are inferred by the code of this release. Gives its results.
Argument DecodeCall(const records::Source::Call& message, FunctionRef<Symbol(const records::Symbol&)> tensor,
                    KeptIn place, const Resources& resources);

}  // namespace tensord::core
