#pragma once

#include <string_view>
#include <utility>

#include "core/session/editor.h"
#include "core/session/generated_names.h"
#include "core/session/models/calling.h"
#include "core/session/scope.h"

namespace tensord::core {

// A Scope whose expressions can call layers and models, as in `m(x)`.
class ModelScope final : public Scope {
 public:
  // Refuses a layer that is not built yet.
  ModelScope(const State& state, Engine& engine, const Resources& resources) : Scope(state, engine, resources) {}
  // Builds it in `editor`.
  ModelScope(Editor& editor, Engine& engine, const Resources& resources)
      : Scope(editor.state(), engine, resources), editor_(&editor) {}

 private:
  bool IsGenerated(std::string_view name) const override { return IsGeneratedName(state(), name); }
  Argument CallObject(ObjectRef layer, CallArguments arguments) override {
    return CallLayerObject(*this, editor_, layer.id, std::move(arguments));
  }

  Editor* editor_ = nullptr;
};

}  // namespace tensord::core
