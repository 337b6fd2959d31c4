#include "core/session/models/loading.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/files/quantized_attention.h"
#include "core/models/files/stored_vocabularies.h"
#include "core/models/files/stored_weights.h"
#include "core/models/files/upgrade.h"
#include "core/models/keras_version.h"
#include "core/models/layer_description.h"
#include "core/models/weights.h"
#include "core/ops/expr.h"
#include "core/session/models/calling.h"
#include "core/session/models/layer_editor.h"
#include "core/session/models/stored_compilation.h"
#include "core/session/models/traced_loading.h"

namespace tensord::core {
namespace {

Json ReadDescription(const Archive& archive, Charge& charge) {
  Json description;
  try {
    description = ParseJson(archive.config, charge);
    charge.Grow(charge.bytes());  // Upgraded calls are longer.
    UpgradeModel(description, archive.keras_version);
  } catch (const Error& error) {
    throw error.At("the model's config");
  } catch (const Json::exception&) {
    throw InvalidArgument(
        "the model's config does not have the form that Keras gives it; use another copy of the file");
  }
  Problems problems(Problems::Origin::kFile);
  CheckLayerDescription(description, Settings(), problems);
  problems.ThrowIfAny();
  if (!MemberOf(description["config"], "layers").is_array()) {
    throw InvalidArgument("the file holds a single layer; save a Sequential or Functional model");
  }
  return description;
}

}  // namespace

LoadedModel LoadModel(ObjectEditor& objects, const Archive& archive, bool with_compilation,
                      std::optional<Precision> precision) {
  Charge charge(objects.resources().memory);
  Json description = ReadDescription(archive, charge);
  Json compile_config = std::move(description["compile_config"]);
  LayerEditor layers(objects, LayerEditor::Weights::kAssignedByCaller);
  LoadedModel model{.warnings = DescribeQuantizedAttention(description, archive)};
  model.id = layers.Create(std::move(description));
  bool has_new_vocabularies = false;
  MatchVocabularies(objects.objects(), model.id, archive, objects.resources(), [&](ObjectId layer, Json definition) {
    layers.Redefine(layer, std::move(definition));
    has_new_vocabularies = true;
  });
  if (has_new_vocabularies) layers.BuildIfPossible(model.id);  // Checks them now, and not at the first call.
  MatchWeights(objects.objects(), model.id, archive, objects.resources().memory,
               [&](const Symbol& variable, const Tensor& value) { AssignStored(objects, variable, value); });
  if (precision) layers.SetPrecision(model.id, *precision);
  if (KerasVersion::Parse(archive.keras_version) >= kUnknownKeras) {
    model.warnings.push_back(
        fmt::format("Keras {} is newer than any that tensord has been compared with, so the model computes as in 3.16; "
                    "check its answers",
                    Quoted(archive.keras_version)));
  }
  if (with_compilation) LoadCompilation(objects, archive, std::move(compile_config), model.id, model.warnings);
  return model;
}

ModelContents ReadModel(const ModelFile& file, bool with_compilation, const Resources& resources) {
  std::vector<char> buffer(size_t{256} << 10U);
  int64_t offset = 0;
  ByteStream stream([&] {
    const std::string_view piece = file.Read(offset, buffer);
    offset += std::ssize(piece);
    return piece.empty() ? std::nullopt : std::optional(piece);
  });
  if (stream.StartsWith(kTracedFileMagic)) return ReadTracedFile(stream, with_compilation, resources);
  return ReadArchive(file, resources);
}

LoadedModel LoadModel(ObjectEditor& objects, const ModelContents& contents, bool with_compilation,
                      std::optional<Precision> precision) {
  if (const auto* traced = std::get_if<TracedFile>(&contents)) return {LoadTracedModel(objects, *traced, precision)};
  return LoadModel(objects, std::get<Archive>(contents), with_compilation, precision);
}

}  // namespace tensord::core
