#include "core/session/records/functions.h"

#include <utility>
#include <vector>

namespace tensord::core {

void EncodeFunction(const Encoder& encoder, const Function& function, records::Function& message) {
  for (const auto& [name, symbol] : function.inputs()) {
    records::Function::Input& input = *message.add_inputs();
    input.set_name(name);
    encoder.Encode(symbol, *input.mutable_tensor());
  }
  for (const Symbol& output : function.computation().outputs) encoder.Encode(output, *message.add_outputs());
  for (const auto& [variable, value] : function.computation().updates) {
    records::Function::Update& update = *message.add_updates();
    encoder.Encode(variable, *update.mutable_variable());
    encoder.Encode(value, *update.mutable_value());
  }
}

std::shared_ptr<const Function> DecodeFunction(const Decoder& decoder, const std::string& name,
                                               const records::Function& message) {
  std::vector<NamedTensor> inputs;
  for (const auto& input : message.inputs()) inputs.push_back({input.name(), decoder.Decode(input.tensor())});
  Computation computation;
  for (const auto& output : message.outputs()) computation.outputs.push_back(decoder.Decode(output));
  for (const auto& update : message.updates()) {
    computation.updates.push_back({decoder.Decode(update.variable()), decoder.Decode(update.value())});
  }
  return std::make_shared<const Function>(
      name, std::move(inputs), std::move(computation), decoder.resources(),
      std::vector<std::string>(message.output_names().begin(), message.output_names().end()));
}

}  // namespace tensord::core
