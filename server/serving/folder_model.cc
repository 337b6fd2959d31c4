#include "server/serving/folder_model.h"

#include <utility>

#include "core/base/random_bits.h"
#include "core/models/files/archive.h"
#include "core/runtime/engine.h"
#include "core/session/editor.h"
#include "core/session/models/calling.h"
#include "core/session/models/loading.h"
#include "core/session/objects/object_editor.h"
#include "core/session/scope.h"

namespace tensord::server {

FolderModel::FolderModel(const std::filesystem::path& path, core::Engine& engine, const core::Resources& resources)
    : engine_(engine) {
  const core::Archive archive = core::ReadArchive(core::ModelFile::Open(path), resources);
  core::Editor editor({.generation = core::RandomBits()}, resources);  // The plan cache knows its users by that.
  {
    const core::Scope scope(editor.state(), engine, resources);
    core::ObjectEditor objects(editor, scope);
    core::LoadedModel loaded = core::LoadModel(objects, archive, /*with_compilation=*/false);
    editor.Name(kName, "", core::ObjectRef{loaded.id});
    objects.Finish();
    warnings_ = std::move(loaded.warnings);
  }
  state_ = std::move(editor).Finish();
  // A model whose graph cannot be built must fail here, before it has replaced one that works.
  core::FindFunction(core::Scope(state_, engine, resources), kName);
}

FolderModel::~FolderModel() { engine_.plans().Forget(state_.generation); }

}  // namespace tensord::server
