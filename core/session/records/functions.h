#pragma once

#include <memory>
#include <string>

#include "core/ops/function.h"
#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"

// A function in the record of a name or of an object.
namespace tensord::core {

// All but the names of its outputs.
void EncodeFunction(const Encoder& encoder, const Function& function, records::Function& message);

std::shared_ptr<const Function> DecodeFunction(const Decoder& decoder, const std::string& name,
                                               const records::Function& message);

}  // namespace tensord::core
