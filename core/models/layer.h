#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/models/config.h"
#include "core/models/dialect.h"
#include "core/models/layer_class.h"
#include "core/models/tracing.h"
#include "core/ops/call.h"
#include "core/ops/expr.h"

namespace tensord::core {

// Keras's DTypePolicy.
struct DTypePolicy {
  // Throws Error(kInvalidArgument).
  static DTypePolicy Parse(std::string_view name);

  DType compute;
  DType variable;
};

inline Initializer Zeros() { return {}; }
inline Initializer Ones() { return Initializer::FromConfig("Ones", {}); }

enum class Activity : uint8_t { kRegularized, kFree };

// Runs a layer or a model, and gives a tensor or a list of them. Errors name the layer.
Expr CallLayer(Tracing& tracing, ObjectId id, CallArguments arguments, Activity activity = Activity::kRegularized);

// What a call says for `training`, by keyword or by position: nothing, or an argument, which may be None.
std::optional<Argument> ModeIn(const CallArguments& arguments, const LayerClass& kind);
// Throws Error(kInvalidArgument) unless it is None or a flag.
bool IsTraining(const Argument& mode);

// One call of a layer, as the function of its class sees it.
class Layer {
 public:
  struct WeightOptions {
    bool trainable = true;
    bool cast = true;            // To the compute dtype.
    std::optional<DType> dtype;  // If it is not the policy's.
    // In place of the option NAME_initializer.
    std::function<Initializer()> initializer;
    std::string_view options_of;  // The NAME in its options, if that is not the weight's.
    Ints input_axes;              // Of a kernel whose fans do not follow from its shape.
  };

  // Borrows `tracing`. The object must be a layer with a definition.
  Layer(Tracing& tracing, ObjectId id);

  Tracing& tracing() const { return tracing_; }
  ObjectId id() const { return id_; }
  const LayerClass& kind() const { return kind_; }
  const Definition& definition() const { return *definition_; }
  const Config& config() const { return config_; }
  DType dtype() const { return policy_.compute; }
  bool training() const { return tracing_.training; }
  const Dialect& dialect() const { return dialect_; }
  KerasVersion version() const { return dialect_.version; }
  bool frozen() const { return tracing_.objects[id_].frozen; }
  bool channels_first() const { return config_.Text("data_format") == "channels_first"; }
  int64_t channel_axis() const { return channels_first() ? 1 : -1; }

  // An argument of the call. `mask` is filled in from the inputs, as Keras does.
  Expr operator[](std::string_view parameter) const;
  bool IsSet(std::string_view parameter) const;

  // The variable of that name, which is made if this is the first call.
  Expr Weight(std::string_view name, const Shape& shape, const WeightOptions& options);
  Expr Weight(std::string_view name, const Shape& shape) { return Weight(name, shape, {}); }
  // The same if the option `flag` is set, and otherwise None.
  Expr WeightIf(std::string_view flag, std::string_view name, const Shape& shape, bool cast = true);
  // Moves a variable towards `target`, when the step is applied.
  void UpdateAverage(const Expr& variable, const Expr& target, double momentum);

  // The same call, but with its weights in the child of that name.
  Layer Part(std::string_view name) const;
  // The layer that `description` describes, as the child of that name.
  ObjectId Inner(std::string_view name, const Json& description) const;

  // Adds to the loss what a regularizer makes of `output`, for a whole batch.
  void PenalizeActivity(const Expr& output, const Expr& penalty) const;
  // Applies the option `activation`.
  Expr Activate(const Expr& x) const;
  // For a random op. Each call gives another.
  Expr Seed() const;
  // Does nothing unless this is training.
  Expr Dropout(const Expr& x, double rate, const Expr& noise_shape = {}) const;

  Expr MaskOf(const Expr& x) const;
  Expr AttachedMaskOf(const Expr& x) const;  // None if it is detached.
  void NoteFoundMask(std::string_view parameter, const Expr& mask) { found_mask_ = {parameter, mask}; }
  // Gives a tensor with that mask, which may be None.
  Expr WithMask(const Expr& x, const Expr& mask) const;

  // Throws Error(kInvalidArgument).
  void CheckRank(const Expr& x, int64_t least, int64_t most) const;
  void CheckRank(const Expr& x, int64_t rank) const { CheckRank(x, rank, rank); }

 private:
  friend Expr CallLayer(Tracing& tracing, ObjectId id, CallArguments arguments, Activity activity);

  Expr Call(CallArguments arguments);
  Expr ReadInputs(const Expr& given) const;
  Expr Convert(const Expr& x) const;
  bool PassesMask() const;
  void FillMask();
  Expr PassMask(const Expr& inputs, const Expr& outputs) const;
  Expr* FindArgument(std::string_view parameter);

  Tracing& tracing_;
  ObjectId id_;
  std::shared_ptr<const Definition> definition_;
  const LayerClass& kind_;
  Config config_;
  DTypePolicy policy_;
  Dialect dialect_;
  Activity activity_ = Activity::kRegularized;
  std::vector<Expr> arguments_;
  Keyword found_mask_;
};

}  // namespace tensord::core
