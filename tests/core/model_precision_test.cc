// Which op calls have the precision of a model, whatever the engine then makes of it on this CPU.

#include <gmock/gmock.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/models/files/model_file.h"
#include "core/ops/subgraph.h"
#include "core/ops/unnarrowed.h"
#include "core/session/models/layer_editor.h"
#include "core/session/models/loading.h"
#include "core/session/models/model_scope.h"
#include "tests/core/workbench.h"

namespace tensord::core {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::EndsWith;
using ::testing::IsSupersetOf;
using ::testing::Not;

// Such as "matmul int8".
using CallLabels = std::set<std::string>;

void AddLabels(const Source& call, CallLabels& labels) {
  labels.insert(fmt::format("{} {}", call.op->name, Name(call.settings.precision)));
  for (const Argument& argument : call.arguments) {
    argument.ForEachSubgraph([&](const Subgraph& subgraph) {
      for (const Source* inner : subgraph.calls) AddLabels(*inner, labels);
    });
  }
}

class ModelPrecision : public ::testing::Test {
 protected:
  ModelPrecision() {
    ObjectEditor objects(editor_, scope_);
    const ModelContents file = ReadModel(ModelFile::Open("tests/data/traced/format-1.tensord"), true, resources_);
    editor_.Name("traced", "", ObjectRef{LoadModel(objects, file, true, Precision::kInt8).id});
    LayerEditor layers(objects);
    const ObjectId dense = layers.CreateLayer("inner", "Dense", R"({"units": 2})").id;
    layers.SetPrecision(layers.CreateSequential("m", std::vector{dense}, {}).id, Precision::kBFloat16);
    objects.Finish();
  }

  // Makes `outer` of a model, and then a layer of the session's own.
  void Nest(std::string_view model) {
    ObjectEditor objects(editor_, scope_);
    LayerEditor layers(objects);
    const ObjectId head = layers.CreateLayer("head", "Activation", R"({"activation": "tanh"})").id;
    layers.CreateSequential("outer", std::vector{scope_.Parse(model).get<ObjectRef>()->id, head}, {});
    objects.Finish();
  }

  CallLabels LabelsOf(const Function& function) const {
    CallLabels labels;
    function.Walk([](const Symbol&) {}, [&](const Source& call) { AddLabels(call, labels); }, never_);
    return labels;
  }
  CallLabels LabelsOf(std::string_view expression) {
    return LabelsOf(Function("f", {}, {.outputs = scope_.Tensors(scope_.Parse(expression))}, resources_));
  }

  Workbench bench_;
  Cancellation never_;
  Resources resources_{bench_.memory(), never_};
  Editor editor_{{}, resources_};
  ModelScope scope_{editor_, bench_.engine(), resources_};
};

TEST_F(ModelPrecision, IsThatOfTheCallsInTheModelAlone) {
  EXPECT_THAT(LabelsOf("exp(m(ones((1, 2))))"), IsSupersetOf({"ones float32", "matmul bfloat16", "exp float32"}));
  EXPECT_THAT(LabelsOf("inner(ones((1, 2)))"), Contains("matmul bfloat16"));
  EXPECT_THAT(LabelsOf(FindFunction(scope_, "m")), Each(EndsWith("bfloat16")));
  EXPECT_THAT(LabelsOf("m(ones((1, 2)), training=True)"), Each(EndsWith("float32")));
}

TEST_F(ModelPrecision, EndsWithANestedModel) {
  Nest("m");
  EXPECT_THAT(LabelsOf("outer(ones((1, 2)))"), IsSupersetOf({"matmul bfloat16", "activation float32"}));
  EXPECT_THAT(LabelsOf("outer(ones((1, 2)), training=True)"), Each(EndsWith("float32")));
}

TEST_F(ModelPrecision, IsThatOfEveryTracedFunctionButTheTrainingStep) {
  for (const char* name : {"traced", "traced['test_step']", "traced['generate']"}) {
    EXPECT_THAT(LabelsOf(FindFunction(scope_, name)), Each(EndsWith("int8"))) << name;
  }
  EXPECT_THAT(LabelsOf("traced['generate']([2])"), IsSupersetOf({"fori_loop int8", "cond int8", "multiply int8"}));
  EXPECT_THAT(LabelsOf(FindFunction(scope_, "traced['train_step']")), Each(EndsWith("float32")));
}

TEST_F(ModelPrecision, LeavesATracedModelInOneThatTrains) {
  Nest("traced");
  EXPECT_THAT(LabelsOf("outer(ones((1, 2)))"), IsSupersetOf({"matmul int8", "activation float32"}));
  const CallLabels training = LabelsOf("outer(ones((1, 2)), training=True)");
  EXPECT_THAT(training, Contains("matmul float32"));
  EXPECT_THAT(training, Each(Not(EndsWith("int8"))));

  const CallLabels looped = LabelsOf(*Unnarrowed(FindFunction(scope_, "traced['generate']"), resources_));
  EXPECT_THAT(looped, Contains("multiply float32"));
  EXPECT_THAT(looped, Each(Not(EndsWith("int8"))));
}

}  // namespace
}  // namespace tensord::core
