#pragma once

#include "core/ops/source.h"
#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"

// An op call in a record, with the subgraphs within it.
namespace tensord::core {

void EncodeCall(const Encoder& encoder, const Source& call, records::Source::Call& message);

// Calls the op again, so its types are inferred by the code of this release. Gives its results.
Argument DecodeCall(const Decoder& decoder, const records::Source::Call& message);

}  // namespace tensord::core
