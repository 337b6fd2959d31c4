// How a layer is called: its arguments, dtypes and masks. layer_weights.cc has the rest of the class.

#include "core/models/layer.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/identifier.h"
#include "core/models/layer_description.h"
#include "core/models/traced.h"
#include "core/models/training/penalties.h"

namespace tensord::core {
namespace {

bool IsMaskParameter(const Parameter& parameter) { return parameter.name.ends_with("mask"); }

}  // namespace

DTypePolicy DTypePolicy::Parse(std::string_view name) {
  if (name == "mixed_float16") return {DType::kFloat16, DType::kFloat32};
  if (name == "mixed_bfloat16") return {DType::kBFloat16, DType::kFloat32};
  const DType dtype = ParseDType(name);
  return {dtype, dtype};
}

Expr CallLayer(Tracing& tracing, ObjectId id, CallArguments arguments, Activity activity) {
  tracing.context.resources.cancellation.Check();
  Layer layer(tracing, id);
  layer.activity_ = activity;
  Precision& precision = tracing.context.settings.precision;
  const absl::Cleanup leave = [&precision, outer = precision] { precision = outer; };
  precision = tracing.PrecisionOf(layer.definition()).value_or(precision);
  try {
    return layer.Call(std::move(arguments));
  } catch (const Error& error) {
    throw error.At(fmt::format("{} {}", layer.kind().name, Quoted(tracing.objects[id].own_name)));
  }
}

std::optional<Argument> ModeIn(const CallArguments& arguments, const LayerClass& kind) {
  for (const auto& [keyword, value] : arguments.keywords) {
    if (keyword == "training") return value;
  }
  const auto place = std::ranges::find(kind.parameters, "training", &Parameter::name) - kind.parameters.begin();
  if (place >= std::min(std::ssize(kind.parameters), std::ssize(arguments.positional))) return std::nullopt;
  return arguments.positional[place];
}

bool IsTraining(const Argument& mode) {
  if (mode.is<Argument::None>()) return false;
  if (const auto* flag = mode.get<Scalar>()) return flag->ToDouble() != 0;
  throw InvalidArgument("training must be True or False, but is {}; give several inputs in one list", mode.Describe());
}

Layer::Layer(Tracing& tracing, ObjectId id)
    : tracing_(tracing),
      id_(id),
      definition_(tracing.objects[id].definition),
      kind_(ClassOf(tracing.objects[id])),
      config_(definition_->config(), kind_.options),
      policy_(DTypePolicy::Parse(config_.Text("dtype"))),
      dialect_(Dialect::Of(definition_->config())) {
  // A precision says how to narrow float32, and so takes the place of a 16-bit policy.
  const bool is_narrow = policy_.compute == DType::kFloat16 || policy_.compute == DType::kBFloat16;
  if (is_narrow && tracing.PrecisionOf(*definition_)) policy_.compute = DType::kFloat32;
  if (!tracing.as_if) return;
  // A model is saved without the modes that it ignores.
  const bool has_modes = dialect_.node_mode != Dialect::NodeMode::kIgnored;
  dialect_ = *tracing.as_if;
  if (!has_modes) dialect_.node_mode = Dialect::NodeMode::kIgnored;
}

Expr Layer::Call(CallArguments arguments) {
  if (tracing_.wants_penalties && config_.Has("untrainable")) throw InvalidArgument("{}", config_.Text("untrainable"));
  // The caller has set the mode.
  std::erase_if(arguments.keywords, [](const auto& keyword) { return keyword.first == "training"; });
  for (Argument& argument : BindArguments(kind_.parameters, kind_.Signature(), std::move(arguments))) {
    const Expr given(tracing_.context, std::move(argument));
    const bool is_mask = IsMaskParameter(kind_.parameters[arguments_.size()]);
    arguments_.push_back(is_mask ? given : Convert(arguments_.empty() ? ReadInputs(given) : given));
  }
  FillMask();
  const Expr inputs = arguments_.front();
  Expr outputs = kind_.function(*this, inputs);
  if (PassesMask()) {
    outputs = PassMask(inputs, outputs);
  } else if (kind_.name == "Identity") {  // Or its output would be its input, mask and all.
    outputs = Op("copy", {outputs});
  }

  if (tracing_.wants_penalties && config_.Has("activity_regularizer")) {
    for (const Expr& output : outputs.Leaves()) {
      PenalizeActivity(output, Penalty(config_["activity_regularizer"], AtLeastFloat32(output)));
    }
  }
  tracing_.found_mask = found_mask_;
  return outputs;
}

void Layer::PenalizeActivity(const Expr& output, const Expr& penalty) const {
  if (activity_ == Activity::kFree) return;
  tracing_.penalties.push_back(output.rank() > 0 && dialect_.activity_is_per_sample ? penalty / output.Size(0)
                                                                                    : penalty);
}

Expr Layer::ReadInputs(const Expr& given) const {
  const auto tensor = [&](const Expr& x) { return x.is_tensor() ? x : Op(tracing_.context, "array", {x}); };
  if (!given.value().IsListWithTensors()) {
    if (!kind_.takes_list || kind_.is_model()) return tensor(given);
    throw InvalidArgument("it takes a list of tensors, as in layer([a, b]), but got {}", given.value().Describe());
  }
  std::vector<Expr> items = kind_.is_model() ? given.Leaves() : given.Items();
  std::ranges::transform(items, items.begin(), tensor);
  if (kind_.takes_list) return items;
  if (items.size() != 1) throw InvalidArgument("it takes one tensor, but got {}", given.value().Describe());
  return items.front();
}

Expr Layer::Convert(const Expr& x) const {
  if (!kind_.casts_inputs || !IsFloat(dtype())) return x;
  const Argument converted = x.value().MapSymbols([&](const Symbol& symbol) {
    if (!IsFloat(symbol.type().dtype) || symbol.type().dtype == dtype()) return symbol;
    const Expr original = tracing_.Tensor(symbol);
    return WithMask(Cast(original, dtype()), MaskOf(original)).symbol();
  });
  return {tracing_.context, converted};
}

bool Layer::PassesMask() const {
  const std::string& name = kind_.name;
  if (name == "TimeDistributed") return dialect_.sequence_layers_pass_masks && !version().is_keras_2();
  if (name == "Identity" || name == "Normalization" || name == "Rescaling") return dialect_.preprocessing_passes_masks;
  return kind_.passes_mask;
}

// Keras 3 passes no mask to a call that has other tensors, such as initial states.
void Layer::FillMask() {
  Expr* mask = FindArgument("mask");
  if (mask == nullptr || *mask) return;
  if (kind_.name == "BatchNormalization" && !dialect_.batch_moments_are_masked) return;
  std::vector<Expr> masks = arguments_.front().Items();
  for (Expr& item : masks) item = MaskOf(item);
  if (std::ranges::none_of(masks, &Expr::is_tensor)) return;
  const auto has_tensor = [](const Expr& argument) { return argument.value().HasSymbol(); };
  if (std::ranges::count_if(arguments_, has_tensor) > 1 && !dialect_.is_keras_2) return;
  *mask = arguments_.front().is_list() ? Expr(masks) : masks.front();
  NoteFoundMask("mask", *mask);
}

Expr Layer::PassMask(const Expr& inputs, const Expr& outputs) const {
  if (const Expr given = (*this)["mask"]; given.is_tensor()) return WithMask(outputs, given);
  const auto mask = tracing_.masks.find(inputs.symbol());
  if (mask == tracing_.masks.end() || !outputs.is_tensor()) return outputs;
  tracing_.masks.try_emplace(outputs.symbol(),
                             Tracing::Mask{outputs.symbol(), mask->second.value, mask->second.detached});
  return outputs;
}

Expr* Layer::FindArgument(std::string_view parameter) {
  const auto found = std::ranges::find(kind_.parameters, parameter, &Parameter::name);
  return found != kind_.parameters.end() ? &arguments_[found - kind_.parameters.begin()] : nullptr;
}

Expr Layer::operator[](std::string_view parameter) const {
  const auto place = std::ranges::find(kind_.parameters, parameter, &Parameter::name) - kind_.parameters.begin();
  return place < std::ssize(arguments_) ? arguments_[place] : Expr();
}

bool Layer::IsSet(std::string_view parameter) const {
  const Expr given = (*this)[parameter];
  const auto* flag = given.value().get<Scalar>();
  if (given && flag == nullptr) {
    throw InvalidArgument("{} must be True or False, but is {}", parameter, given.value().Describe());
  }
  return given && flag->ToDouble() != 0;
}

Expr Layer::MaskOf(const Expr& x) const {
  const auto mask = tracing_.masks.find(x.symbol());
  if (mask == tracing_.masks.end() || (mask->second.detached && !dialect_.sees_detached_masks)) return {};
  return mask->second.value;
}

Expr Layer::AttachedMaskOf(const Expr& x) const {
  const auto mask = tracing_.masks.find(x.symbol());
  return mask != tracing_.masks.end() && (!mask->second.detached || dialect_.is_keras_2) ? mask->second.value : Expr();
}

Expr Layer::WithMask(const Expr& x, const Expr& mask) const {
  if (mask) tracing_.masks.insert_or_assign(x.symbol(), Tracing::Mask{x.symbol(), mask});
  return x;
}

Expr Layer::Activate(const Expr& x) const {
  const Json& option = config_["activation"];
  const Identifier activation(option);
  if (activation.name.empty() || activation.name == "linear") return x;
  if (IsLayerDescription(option)) return CallLayer(tracing_, Inner("activation", option), {{x.value()}});
  tracing_.differs_from_keras_3 |= activation.name.starts_with("legacy_");
  return Op("activation", {x, activation.name});
}

// It follows from the step and from the order of the draws alone, so a resumed run draws as an unbroken one does.
Expr Layer::Seed() const {
  if (!tracing_.step) return {};
  constexpr uint32_t kSpread = 0x9E3779B9;
  const auto own = static_cast<uint32_t>(config_.Has("seed") ? config_.Int("seed") : 0);
  const int64_t stream = own + kSpread * static_cast<uint32_t>(++tracing_.random_draws);
  return Op("stack", {List({Op(tracing_.context, "array", {stream, DType::kInt64}), tracing_.step})});
}

Expr Layer::Dropout(const Expr& x, double rate, const Expr& noise_shape) const {
  return training() && rate > 0 ? Op("random.dropout", {x, rate, noise_shape, Seed()}) : x;
}

void Layer::CheckRank(const Expr& x, int64_t least, int64_t most) const {
  if (x.rank() >= least && x.rank() <= most) return;
  const std::string expected = least == most ? std::to_string(least) : fmt::format("at least {}", least);
  throw InvalidArgument("the input has shape {}, but must have {} axes, the batch included", x.shape(), expected);
}

}  // namespace tensord::core
