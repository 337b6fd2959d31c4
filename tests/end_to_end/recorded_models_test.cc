// Models that Keras saved, against the answers that it gave.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/end_to_end/conformance_corpus.h"
#include "tests/end_to_end/model_api.h"
#include "tests/end_to_end/restartable_server.h"

namespace tensord::testing {
namespace {

using Json = nlohmann::json;
using std::filesystem::path;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Json RecordOf(path file) { return Json::parse(ContentsOf(file.replace_extension(".json"))); }

std::vector<path> ModelFilesIn(const path& folder) {
  std::vector<path> files;
  if (!exists(folder)) return files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const path& file = entry.path();
    if (file.extension() == ".keras" || file.extension() == ".h5") files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

// Other people's models are not in the project, but are tested wherever they lie beside it.
std::vector<path> AllModelFiles() {
  std::vector<path> files = ModelFilesIn(kModels);
  for (const path& folder : {kModels / "more", path("../shared/models/public")}) {
    std::ranges::copy(ModelFilesIn(folder), std::back_inserter(files));
  }
  return files;
}

std::string TestName(const ::testing::TestParamInfo<path>& info) {
  std::string name = info.param.filename();
  std::ranges::replace_if(name, [](char c) { return c == '.' || c == '-'; }, '_');
  return name;
}

void ExpectClose(const v1::Tensor& got, const Json& recorded, const Json& tolerances) {
  const v1::Tensor want = ToTensor(recorded);
  EXPECT_EQ(got.dtype(), want.dtype());
  ASSERT_THAT(got.shape(), ElementsAreArray(want.shape()));
  EXPECT_THAT(got.int_values(), ElementsAreArray(want.int_values()));
  for (int i = 0; i < want.values_size(); ++i) {
    const double room = tolerances["atol"].get<double>() + tolerances["rtol"].get<double>() * std::abs(want.values(i));
    ASSERT_NEAR(got.values(i), want.values(i), room) << "element " << i;
  }
}

// Both in an expression and as a function.
void ExpectRecordedAnswers(const Api& api, const v1::LayerInfo& model, const Json& record) {
  v1::EvalRequest eval;
  v1::CallRequest call;
  call.set_function(model.expression());
  std::string arguments;
  for (const v1::TensorInfo& input : model.inputs()) {
    const std::string feed = "input" + std::to_string(eval.feeds_size());
    const Json& inputs = record["inputs"];
    const v1::Tensor value = ToTensor(inputs.size() == 1 ? inputs.front() : inputs.at(input.name()));
    (*eval.mutable_feeds())[feed] = (*call.mutable_kwargs())[input.name()] = value;
    arguments.append(feed).append(", ");
  }
  eval.add_outputs(model.expression() + "([" + arguments + "])");

  for (const auto& values : {api.eval(eval).values(), api.call(call).values()}) {
    ASSERT_EQ(values.size(), record["expect"].size());
    for (int i = 0; i < values.size(); ++i) ExpectClose(values[i], record["expect"][i], record);
  }
  EXPECT_EQ(model.param_count(), record["count_params"]);
  EXPECT_EQ(api.count_params("x: '" + model.expression() + "'").count(), record["count_params"]);
}

class RecordedModel : public ::testing::TestWithParam<path> {};

TEST_P(RecordedModel, GivesKerassAnswersAlsoAfterARestartAndFromItsOwnFile) {
  const Json record = RecordOf(GetParam());
  RestartableServer server;
  server.Start();
  const v1::LoadModelResponse loaded = ModelApi(server.process().address()).Load(ContentsOf(GetParam()));
  ExpectRecordedAnswers(server.api(), loaded.model(), record);
  for (size_t i = 0; i < record.value("output_keys", Json::array()).size(); ++i) {
    EXPECT_EQ(loaded.model().outputs(static_cast<int>(i)).name(), record["output_keys"][i].get<std::string>());
  }

  server.Start();
  const ModelApi models(server.process().address());
  const v1::DescribeLayerResponse described = models.describe_layer("layer: 'm'");
  ExpectRecordedAnswers(server.api(), described.layer(), record);
  EXPECT_THAT(described.summary(), HasSubstr("Total params: "));

  if (const Status saving = models.save.Try("model: 'm'"); saving.ok()) {
    const v1::LoadModelResponse again = models.Load(models.Save("m"), "name: 'again'");
    EXPECT_THAT(again.warnings(), IsEmpty());
    EXPECT_EQ(again.model().compiled(), loaded.model().compiled());
    ExpectRecordedAnswers(server.api(), again.model(), record);
  } else {
    EXPECT_THAT(GetParam().filename(), ::testing::StartsWith("keras2_"));
    EXPECT_THAT(saving, FailsWith(grpc::FAILED_PRECONDITION, {"Keras 2"}));
  }
  ExpectNothingLeaks(server.process());
}

INSTANTIATE_TEST_SUITE_P(Files, RecordedModel, ::testing::ValuesIn(AllModelFiles()), TestName);

class RefusedModel : public ModelServerTest, public ::testing::WithParamInterface<path> {};

TEST_P(RefusedModel, IsRefusedByName) {
  EXPECT_THAT(models_.TryLoad(ContentsOf(GetParam())),
              FailsWith(grpc::INVALID_ARGUMENT, RecordOf(GetParam())["error_mentions"]));
  EXPECT_THAT(api_.describe_session().objects(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Files, RefusedModel, ::testing::ValuesIn(ModelFilesIn(kModels / "refused")), TestName);

using RecordedTraining = ModelServerTest;

TEST_F(RecordedTraining, ClassifiesTheDigits) {
  models_.Load(ContentsOf(kModels / "digits.keras"));
  CreateDigits(api_, "test");
  EXPECT_THAT(api_.Value("argmax(m(x), axis=1)").int_values(),
              ElementsAreArray(RecordOf(kModels / "digits")["test_predictions"].get<std::vector<int64_t>>()));
}

TEST_F(RecordedTraining, HasKerassLossAtEveryStepOfEveryOptimizer) {
  const Json record = RecordOf(kModels / "training");
  CreateDigits(api_, "train");
  for (const Json& run : record["runs"]) {
    SCOPED_TRACE(run["optimizer"].dump());
    const v1::LayerInfo model =
        models_.Load(ContentsOf(kModels / "mlp-start.keras"), "name: 'm' replace: true").model();
    auto compile = Parse<v1::CompileModelRequest>(
        R"(model: 'm' losses { class_name: 'SparseCategoricalCrossentropy' config: '{"from_logits": true}' })");
    compile.mutable_optimizer()->set_class_name(run["optimizer"]["class_name"].get<std::string>());
    compile.mutable_optimizer()->set_config(run["optimizer"]["config"].dump());
    models_.compile(compile);

    const std::string images = model.inputs(0).shape_size() == 2 ? "reshape(x, (-1, 64))" : "x";
    for (int step = 0; const double loss : run["losses"]) {
      const std::string rows = "[" + std::to_string(32 * step) + ":" + std::to_string(32 * (step + 1)) + "]";
      auto request = Parse<v1::TrainOnBatchRequest>("model: 'm'");
      request.mutable_data()->add_x(images + rows);
      request.mutable_data()->add_y("y" + rows);
      EXPECT_NEAR(models_.train_on_batch(request).logs().at("loss"), loss,
                  record["atol"].get<double>() + record["rtol"].get<double>() * loss)
          << "step " << step;
      ++step;
    }
    ExpectClose(api_.Value("m[-1]['bias']"), run["final_output_bias"], record);
  }
}

}  // namespace
}  // namespace tensord::testing
