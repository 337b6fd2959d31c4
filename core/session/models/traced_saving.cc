#include "core/session/models/traced_saving.h"

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "core/models/traced.h"
#include "core/session/models/traced_file.pb.h"
#include "core/session/records/calls.h"
#include "core/session/records/encoder.h"

namespace tensord::core {
namespace {

using TensorNumbers = std::unordered_map<SymbolKey, int64_t>;

class TracedArchiver {
 public:
  explicit TracedArchiver(const Scope& scope) : scope_(scope), file_{.charge = Charge(scope.resources().memory)} {}

  TracedFile Archive(ObjectId model, bool with_training) && {
    const ObjectGraph& objects = scope_.state().objects;
    manifest_->set_name(objects[model].own_name);
    manifest_->set_class_name(std::string(ClassNameOf(objects[model])));
    std::vector<const Function*> functions = TracedFunctions(objects, model);
    if (!with_training) std::erase_if(functions, [](const Function* each) { return IsForTraining(each->name()); });

    std::unordered_set<SymbolKey> used;
    std::vector<Symbol> constants;
    const auto use = [&](const Symbol& leaf) {
      if (used.insert(leaf).second && leaf.source->value) constants.push_back(leaf);
    };
    for (const Function* function : functions) function->Walk(use, [](const Source&) {}, cancellation());
    for (const auto& [path, weight] : TracedVariables(objects, model, kWeightsEdge)) {
      AddValue(traced::Value::WEIGHT, path, weight);
    }
    for (const auto& [path, state] : TracedVariables(objects, model, kStateEdge)) {
      if (with_training || used.contains(state)) AddValue(traced::Value::STATE, path, state);
    }
    for (const Symbol& constant : constants) AddValue(traced::Value::CONSTANT, "", constant);
    for (const Function* function : functions) AddFunction(*function, *manifest_->add_functions());
    file_.manifest = std::move(manifest_);
    return std::move(file_);
  }

 private:
  const Cancellation& cancellation() const { return scope_.resources().cancellation; }

  void AddValue(traced::Value::Role role, const std::string& path, const Symbol& leaf) {
    const Source& source = *leaf.source;
    const AnyTensor& value = source.value ? *source.value : scope_.state().ValueOf(source);
    file_.charge.Grow(kBytesPerSource + std::ssize(path));
    values_.emplace(leaf, std::ssize(file_.values));
    file_.values.emplace_back(value);
    traced::Value& message = *manifest_->add_values();
    message.set_role(role);
    message.set_path(path);
    message.set_trainable(source.trainable);
    Encode(value, *message.mutable_tensor());
    const auto* sparse = std::get_if<SparseTensor>(&value);
    message.set_bytes(sparse != nullptr ? sparse->positions.bytes() + sparse->values.bytes()
                                        : std::get<Tensor>(value).bytes());
  }

  void AddFunction(const Function& function, traced::Function& message) {
    message.set_name(function.name());
    TensorNumbers own;  // An input hides whatever else its tensor is.
    int64_t next = std::ssize(file_.values);
    const auto number_of = [&](const Symbol& tensor) {
      const auto found = own.find(tensor);
      return found != own.end() ? found->second : values_.at(tensor);
    };
    for (const auto& [name, tensor] : function.inputs()) {
      traced::Function::Input& input = *message.add_inputs();
      input.set_name(name);
      Encode(tensor.type(), *input.mutable_type());
      own.emplace(tensor, next++);
    }
    const auto refer = [&](const Symbol& tensor, records::Symbol& reference) {
      reference.set_source(number_of(tensor));
    };
    const auto add_call = [&](const Source& call) {
      file_.charge.Grow(call.charge.bytes() + call.subgraph_bytes);
      records::Source::Call& encoded = *message.add_calls();
      EncodeCall(call, refer, encoded);
      SetPrecision(encoded, Precision::kFloat32);  // Whoever loads the file chooses.
      for (int64_t index = 0; index < std::ssize(call.types); ++index) own.emplace(SymbolKey(&call, index), next++);
    };
    function.Walk([](const Symbol&) {}, add_call, cancellation());

    for (size_t i = 0; const Symbol& tensor : function.computation().outputs) {
      traced::Function::Output& output = *message.add_outputs();
      output.set_name(function.output_names()[i++]);
      output.set_tensor(number_of(tensor));
    }
    for (const auto& [variable, value] : function.computation().updates) {
      traced::Function::Update& update = *message.add_updates();
      update.set_variable(number_of(variable));
      update.set_value(number_of(value));
    }
  }

  const Scope& scope_;
  TracedFile file_;
  std::shared_ptr<traced::Manifest> manifest_ = std::make_shared<traced::Manifest>();
  TensorNumbers values_;
};

}  // namespace

TracedFile ArchiveTracedModel(const Scope& scope, ObjectId model, bool with_training) {
  return TracedArchiver(scope).Archive(model, with_training);
}

}  // namespace tensord::core
