#include "core/session/models/traced_loading.h"

#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/traced.h"
#include "core/session/models/layer_editor.h"
#include "core/session/models/traced_builder.h"
#include "core/session/models/traced_file.pb.h"
#include "core/session/records/calls.h"

namespace tensord::core {
namespace {

Symbol LoadValue(ObjectEditor& objects, TracedBuilder& builder, const traced::Value& message, const AnyTensor& value) {
  if (message.role() == traced::Value::CONSTANT) return MakeConstant(objects.resources().memory, value);
  const ObjectId id =
      objects.CreateVariable({.name = message.path(), .type = TypeOf(value), .trainable = message.trainable()});
  Symbol variable = objects.objects()[id].variable;
  objects.editor().Assign(*variable.source, value);
  builder.AddVariable(message.role() == traced::Value::WEIGHT ? kWeightsEdge : kStateEdge, message.path(), variable);
  return variable;
}

void LoadFunction(TracedBuilder& builder, const traced::Function& message, const std::vector<Symbol>& values,
                  Precision precision, const Resources& resources) {
  std::vector<Symbol> own;
  const auto tensor = [&](int64_t number) {
    if (number < 0 || number >= std::ssize(values) + std::ssize(own)) {
      throw InvalidArgument("it refers to the tensor {}, which it lacks", number);
    }
    return number < std::ssize(values) ? values[number] : own[number - values.size()];
  };
  std::vector<NamedTensor> inputs;
  for (const auto& input : message.inputs()) {
    TensorType type = DecodeFileType(input.type());
    inputs.push_back(
        {input.name(), own.emplace_back(MakePlaceholder(resources.memory, input.name(), std::move(type)))});
  }
  const auto referred_to = [&](const records::Symbol& reference) { return tensor(reference.source()); };
  for (records::Source::Call call : message.calls()) {
    SetPrecision(call, message.name() == kTrainStep ? Precision::kFloat32 : precision);
    DecodeCall(call, referred_to, KeptIn::kFile, resources).ForEachSymbol([&](const Symbol& result) {
      own.push_back(result);
    });
  }
  Computation computation;
  std::vector<std::string> output_names;
  for (const auto& output : message.outputs()) {
    computation.outputs.push_back(tensor(output.tensor()));
    output_names.push_back(output.name());
  }
  for (const auto& update : message.updates()) {
    computation.updates.push_back({tensor(update.variable()), tensor(update.value())});
  }
  builder.AddFunction(message.name(), std::move(inputs), std::move(computation), std::move(output_names));
}

ObjectId BuildFromFile(ObjectEditor& objects, const TracedFile& file, std::optional<Precision> precision) {
  const traced::Manifest& manifest = *file.manifest;
  TracedBuilder builder(objects, manifest.name(), manifest.class_name());
  std::vector<Symbol> values;  // No function refers to one that was left out.
  for (const traced::Value& message : manifest.values()) {
    const std::optional<AnyTensor>& value = file.values[values.size()];
    values.push_back(value ? LoadValue(objects, builder, message, *value) : Symbol());
  }
  for (const traced::Function& function : manifest.functions()) {
    try {
      LoadFunction(builder, function, values, precision.value_or(Precision::kFloat32), objects.resources());
    } catch (const Error& error) {
      throw error.At("the function " + Quoted(function.name()));
    }
  }
  const ObjectId model = builder.Finish();
  if (precision) LayerEditor(objects).SetPrecision(model, *precision);
  return model;
}

}  // namespace

ObjectId LoadTracedModel(ObjectEditor& objects, const TracedFile& file, std::optional<Precision> precision) {
  try {
    return BuildFromFile(objects, file, precision);
  } catch (const Error& error) {
    if (error.code() == Code::kNotFound) {
      throw InvalidArgument("the .tensord file calls an op that this server lacks, so run a newer release: {}",
                            error.what());
    }
    if (error.code() != Code::kInvalidArgument && error.code() != Code::kDataLoss) throw;
    throw InvalidTracedFile(error.what());
  }
}

void LoadTracedWeights(ObjectEditor& objects, ObjectId model, const TracedFile& file) {
  if (!objects.objects()[model].is_traced()) {
    throw InvalidArgument("only a traced model takes the weights of a .tensord file; load the file as a model");
  }
  std::vector<const AnyTensor*> stored;
  for (size_t i = 0; const traced::Value& message : file.manifest->values()) {
    const std::optional<AnyTensor>& value = file.values[i++];
    if (value && message.role() == traced::Value::WEIGHT) stored.push_back(&*value);
  }
  const std::vector<NamedTensor> weights = TracedVariables(objects.objects(), model, kWeightsEdge);
  if (stored.size() != weights.size()) {
    throw InvalidArgument(
        "the file has {} weights and the model {}; load them into a model like the one that saved them", stored.size(),
        weights.size());
  }
  for (size_t i = 0; i < weights.size(); ++i) {
    CheckAssignable(TypeOf(*stored[i]), *weights[i].symbol.source);
    objects.editor().Assign(*weights[i].symbol.source, *stored[i]);
  }
}

}  // namespace tensord::core
