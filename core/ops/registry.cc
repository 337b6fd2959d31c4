#include "core/ops/registry.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/families/string_forms.h"
#include "core/ops/op_table.h"

namespace tensord::core {

// One for each family. They are declared here so that adding one recompiles no other.
void DefineActivationOps(OpTable& table);
void DefineArithmeticOps(OpTable& table);
void DefineAttentionOps(OpTable& table);
void DefineBitwiseOps(OpTable& table);
void DefineBranchOps(OpTable& table);
void DefineConvLstmOps(OpTable& table);
void DefineConversionOps(OpTable& table);
void DefineConvolutionOps(OpTable& table);
void DefineCorrelationOps(OpTable& table);
void DefineCountingOps(OpTable& table);
void DefineCreationOps(OpTable& table);
void DefineCrossentropyOps(OpTable& table);
void DefineCtcOps(OpTable& table);
void DefineCumulativeOps(OpTable& table);
void DefineCustomGradientOps(OpTable& table);
void DefineDiagonalOps(OpTable& table);
void DefineDifferentiationOps(OpTable& table);
void DefineEinsumOps(OpTable& table);
void DefineFloatPartsOps(OpTable& table);
void DefineFourierOps(OpTable& table);
void DefineGatheringOps(OpTable& table);
void DefineHistogramOps(OpTable& table);
void DefineImageColorOps(OpTable& table);
void DefineImageFilterOps(OpTable& table);
void DefineImagePatchOps(OpTable& table);
void DefineImageWarpOps(OpTable& table);
void DefineImageOps(OpTable& table);
void DefineJoiningOps(OpTable& table);
void DefineLinearAlgebraOps(OpTable& table);
void DefineLogicOps(OpTable& table);
void DefineLoopOps(OpTable& table);
void DefineMathOps(OpTable& table);
void DefineNanReductionOps(OpTable& table);
void DefineNormalizationOps(OpTable& table);
void DefineOrderingOps(OpTable& table);
void DefinePaddingOps(OpTable& table);
void DefinePatchOps(OpTable& table);
void DefinePatternOps(OpTable& table);
void DefinePoolingOps(OpTable& table);
void DefineProductOps(OpTable& table);
void DefineQuantileOps(OpTable& table);
void DefineRandomOps(OpTable& table);
void DefineRearrangingOps(OpTable& table);
void DefineRecurrentOps(OpTable& table);
void DefineReductionOps(OpTable& table);
void DefineReorientingOps(OpTable& table);
void DefineRoundingOps(OpTable& table);
void DefineSetOps(OpTable& table);
void DefineShapeOps(OpTable& table);
void DefineShortTimeOps(OpTable& table);
void DefineSubscriptOps(OpTable& table);
void DefineTextOps(OpTable& table);
void DefineSparseForms(OpTable& table);

const OpMap& AllOps() {
  static const OpMap ops = [] {
    OpTable table;
    DefineActivationOps(table);
    DefineArithmeticOps(table);
    DefineAttentionOps(table);
    DefineBitwiseOps(table);
    DefineBranchOps(table);
    DefineConvLstmOps(table);
    DefineConversionOps(table);
    DefineConvolutionOps(table);
    DefineCorrelationOps(table);
    DefineCountingOps(table);
    DefineCreationOps(table);
    DefineCrossentropyOps(table);
    DefineCtcOps(table);
    DefineCumulativeOps(table);
    DefineCustomGradientOps(table);
    DefineDiagonalOps(table);
    DefineDifferentiationOps(table);
    DefineEinsumOps(table);
    DefineFloatPartsOps(table);
    DefineFourierOps(table);
    DefineGatheringOps(table);
    DefineHistogramOps(table);
    DefineImageColorOps(table);
    DefineImageFilterOps(table);
    DefineImagePatchOps(table);
    DefineImageWarpOps(table);
    DefineImageOps(table);
    DefineJoiningOps(table);
    DefineLinearAlgebraOps(table);
    DefineLogicOps(table);
    DefineLoopOps(table);
    DefineMathOps(table);
    DefineNanReductionOps(table);
    DefineNormalizationOps(table);
    DefineOrderingOps(table);
    DefinePaddingOps(table);
    DefinePatchOps(table);
    DefinePatternOps(table);
    DefinePoolingOps(table);
    DefineProductOps(table);
    DefineQuantileOps(table);
    DefineRandomOps(table);
    DefineRearrangingOps(table);
    DefineRecurrentOps(table);
    DefineReductionOps(table);
    DefineReorientingOps(table);
    DefineRoundingOps(table);
    DefineSetOps(table);
    DefineShapeOps(table);
    DefineShortTimeOps(table);
    DefineSubscriptOps(table);
    DefineTextOps(table);
    DefineSparseForms(table);  // Last, since it adds to the others.
    return WithStringForms(std::move(table).Finish());
  }();
  return ops;
}

const OpDef& FindOp(std::string_view name) {
  if (const auto found = AllOps().find(name); found != AllOps().end()) return found->second;
  NearestName nearest(name);
  for (const auto& [known, op] : AllOps()) nearest.Consider(known);
  const std::string suggestion = nearest.Suggestion();
  throw NotFound("there is no op named {}{}", Quoted(name),
                 suggestion.empty() ? "; ListOps names them all" : suggestion);
}

}  // namespace tensord::core
