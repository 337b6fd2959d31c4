#include "server/serving/folder_model.h"

#include <optional>
#include <utility>
#include <variant>

#include "core/base/error.h"
#include "core/base/random_bits.h"
#include "core/models/traced.h"
#include "core/runtime/engine.h"
#include "core/session/editor.h"
#include "core/session/models/calling.h"
#include "core/session/models/loading.h"
#include "core/session/objects/object_editor.h"
#include "core/session/scope.h"
#include "server/serving/precision_file.h"

namespace tensord::server {

FolderModel::FolderModel(const ListedVersion& files, core::Engine& engine, const core::Resources& resources)
    : engine_(engine) {
  if (files.model.path.filename() == kSavedModelFile) {
    throw core::InvalidArgument(
        "it is a TensorFlow SavedModel, which tensord does not read; load it in Keras and save it with "
        "model.save('NAME.keras')");
  }
  std::optional<core::Precision> precision;
  if (files.precision) precision = ReadPrecisionFile(files.precision->path);
  const core::ModelContents contents =
      core::ReadModel(core::ModelFile::Open(files.model.path), /*with_compilation=*/false, resources);
  core::Editor editor({.generation = core::RandomBits()}, resources);  // The plan cache knows its users by that.
  {
    const core::Scope scope(editor.state(), engine, resources);
    core::ObjectEditor objects(editor, scope);
    core::LoadedModel loaded = core::LoadModel(objects, contents, /*with_compilation=*/false, precision);
    editor.Name(kName, "", core::ObjectRef{loaded.id});
    objects.Finish();
    warnings_ = std::move(loaded.warnings);
  }
  state_ = std::move(editor).Finish();
  // A model whose graph cannot be built must fail here, before it has replaced one that works.
  core::Scope scope(state_, engine, resources);
  const core::Function& function = core::FindFunction(scope, kName);
  if (std::holds_alternative<core::TracedFile>(contents)) {
    if (UpdatesOnlySeeds(function)) return;
    warnings_.emplace_back(
        "the model is stateful, and all callers share it, so each request starts from the file's state");
  } else if (!function.computation().updates.empty()) {
    throw core::InvalidArgument(
        "the model is stateful, and all callers share a model of the folder; load it into a session, and run it with "
        "TensorService.Call");
  }
}

FolderModel::~FolderModel() { engine_.plans().Forget(state_.generation); }

}  // namespace tensord::server
