#include "core/session/models/model_scope.h"

#include <utility>

#include "core/models/network/history.h"
#include "core/models/weights.h"
#include "core/session/models/calling.h"
#include "core/session/models/layer_editor.h"

namespace tensord::core {

Argument ModelScope::CallObject(ObjectRef layer, CallArguments arguments) {
  CheckIsLayer(state().objects[layer.id]);
  if (editor_ == nullptr) {
    Tracing tracing = ReadOnlyTracing(*this);
    return CallWithHistory(tracing, layer.id, std::move(arguments));
  }
  ObjectEditor objects(*editor_, *this);
  LayerEditor layers(objects);
  Tracing tracing = layers.NewTracing();
  Argument outputs = CallWithHistory(tracing, layer.id, std::move(arguments));
  objects.Finish();
  return outputs;
}

}  // namespace tensord::core
