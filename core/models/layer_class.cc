#include "core/models/layer_class.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <utility>

#include "core/base/error.h"
#include "core/models/identifier.h"

namespace tensord::core {

// One in each file of layers/.
void DefineActivationLayers(LayerTable& table);
void DefineApplicationLayers(LayerTable& table);
void DefineAttentionLayers(LayerTable& table);
void DefineCategoryLayers(LayerTable& table);
void DefineConvolutionLayers(LayerTable& table);
void DefineDenseLayers(LayerTable& table);
void DefineImageLayers(LayerTable& table);
void DefineLookupLayers(LayerTable& table);
void DefineMergingLayers(LayerTable& table);
void DefineModels(LayerTable& table);
void DefineNormalizationLayers(LayerTable& table);
void DefinePoolingLayers(LayerTable& table);
void DefinePreprocessingLayers(LayerTable& table);
void DefineRecurrentLayers(LayerTable& table);
void DefineRegularizationLayers(LayerTable& table);
void DefineReshapingLayers(LayerTable& table);
void DefineSpectrogramLayers(LayerTable& table);

LayerClass& LayerClass::CalledWith(std::initializer_list<std::string_view> names) {
  parameters.clear();
  for (const std::string_view parameter : names) {
    parameters.emplace_back(Parameter{.name = parameter}).default_value.emplace();
  }
  parameters.front().default_value.reset();
  return *this;
}

std::string LayerClass::Signature() const {
  std::vector<std::string> spelled;
  spelled.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    spelled.push_back(fmt::format("{}{}", parameter.name, parameter.default_value ? "=None" : ""));
  }
  return fmt::format("{}({})", name, fmt::join(spelled, ", "));
}

LayerClass& LayerTable::Define(std::string name, const std::string& options, LayerClass::Function function) {
  const std::string common =
      " name:text=null trainable=true dtype=null activity_regularizer:regularizer=null autocast==true"
      // Ours, which loading sets. `untrainable` says why no loss can be computed with the layer.
      " keras_2=false keras_version:text=null untrainable:text=null";
  LayerClass& defined =
      classes_.emplace_back(LayerClass{.name = std::move(name), .options = options + common, .function = function});
  if (const size_t digit = defined.name.find_first_of("123"); digit != std::string::npos) {
    defined.spatial_rank = defined.name[digit] - '0';
  }
  return defined;
}

const std::vector<LayerClass>& AllLayerClasses() {
  static const std::vector<LayerClass> classes = [] {
    LayerTable table;
    for (const auto define :
         {DefineDenseLayers, DefineConvolutionLayers, DefinePoolingLayers, DefineNormalizationLayers,
          DefineActivationLayers, DefineMergingLayers, DefineReshapingLayers, DefineRegularizationLayers,
          DefineRecurrentLayers, DefineAttentionLayers, DefinePreprocessingLayers, DefineCategoryLayers,
          DefineLookupLayers, DefineImageLayers, DefineSpectrogramLayers, DefineApplicationLayers, DefineModels}) {
      define(table);
    }
    return std::move(table).Finish();
  }();
  return classes;
}

const LayerClass& FindLayerClass(std::string_view name) {
  const std::vector<LayerClass>& classes = AllLayerClasses();
  if (const auto exact = std::ranges::find(classes, name, &LayerClass::name); exact != classes.end()) return *exact;
  if (const LayerClass* found = FindNamed(classes, name)) return *found;
  throw InvalidArgument("{} is not a supported layer class{}", Quoted(name), SuggestNamed(classes, name));
}

}  // namespace tensord::core
