#include <atomic>
#include <cmath>
#include <string>
#include <thread>
#include <vector>

#include "tests/end_to_end/model_api.h"
#include "tests/end_to_end/restartable_server.h"

namespace tensord::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Key;
using ::testing::UnorderedElementsAre;

// With dropout and batch normalisation, which a resumed run has to get right too.
const std::string kClassifier = R"({"layers": [
    {"class_name": "InputLayer", "config": {"batch_shape": [null, 8, 8, 1]}},
    {"class_name": "Conv2D", "config": {"filters": 4, "kernel_size": 3, "name": "conv",
        "kernel_initializer": {"class_name": "HeNormal", "config": {"seed": 1}}}},
    {"class_name": "BatchNormalization", "config": {"name": "norm", "momentum": 0.8}},
    {"class_name": "ReLU"}, {"class_name": "Flatten"}, {"class_name": "Dropout", "config": {"rate": 0.2}},
    {"class_name": "Dense", "config": {"units": 10, "activation": "softmax", "name": "head",
        "kernel_initializer": {"class_name": "GlorotUniform", "config": {"seed": 2}}}}]})";

void CreateClassifier(const ModelApi& models, const std::string& name) {
  models.Layer("Sequential", kClassifier, name);
  models.compile("model: '" + name + R"(' optimizer { class_name: 'adam' config: '{"learning_rate": 0.01}' }
      losses { class_name: 'sparse_categorical_crossentropy' } metrics { class_name: 'accuracy' })");
}

// Ten steps an epoch.
std::string FitRequest(const std::string& model, int epochs) {
  return "model: '" + model + "' data { x: 'x[:310]' y: 'y[:310]' } epochs: " + std::to_string(epochs);
}

class Training : public ModelServerTest {
 protected:
  // One weight and one bias, which start at 1 and 0.
  void CreateLine(const std::string& compilation, const std::string& options = "") const {
    api_.create_placeholder("name: 'input' shape: [-1, 1]");
    models_.Layer("Dense", R"({"units": 1, "kernel_initializer": "ones")" + options + "}");
    models_.create_model("name: 'm' inputs: 'input' layers: 'dense'");
    models_.compile("model: 'm' " + compilation);
  }
};

TEST_F(Training, ARequestThatIsSentAgainSeesEveryChangeToTheSession) {
  const auto eval_thrice = [&](const std::string& feed) {
    std::vector<double> values;
    for (int i = 0; i < 3; ++i) {
      const v1::EvalResponse response =
          api_.eval("outputs: 'm(m(m(m(q)))) * scale' feeds { key: 'q' value { " + feed + " } }");
      values.push_back(response.values(0).values(response.values(0).values_size() - 1));
    }
    return values;
  };
  const auto train_thrice = [&] {
    for (int i = 0; i < 3; ++i) models_.train_on_batch("model: 'm' data { x: '[[0.0]]' y: '[[0.0]]' }");
    for (int i = 0; i < 3; ++i) models_.train_on_batch("model: 'm' data { x: '[[0.0]]' y: '[[8.0]]' }");
  };
  CreateLine(R"(optimizer { class_name: 'sgd' config: '{"learning_rate": 0.25}' } losses { class_name: 'mse' })");
  api_.Variable("scale", "1.0");
  EXPECT_THAT(eval_thrice("shape: [1, 1] values: 2"), Each(2));
  EXPECT_THAT(eval_thrice("shape: [1, 1] values: 3"), Each(3));
  EXPECT_THAT(eval_thrice("shape: [2, 1] values: [0, 4]"), Each(4));

  train_thrice();  // The bias goes half of the way to 8 each time.
  EXPECT_THAT(eval_thrice("shape: [1, 1] values: 2"), Each(2 + 4 * 7));
  api_.release("names: 'scale'");
  api_.Variable("scale", "2.0");
  EXPECT_THAT(eval_thrice("shape: [1, 1] values: 2"), Each(60));

  models_.compile(
      R"(model: 'm' optimizer { class_name: 'sgd' config: '{"learning_rate": 0.5}' } losses { class_name: 'mse' })");
  train_thrice();
  EXPECT_THAT(eval_thrice("shape: [1, 1] values: 2"), Each(2 * (2 + 4 * 8)));
  models_.set_trainable("layer: 'dense' trainable: false");
  EXPECT_THAT(models_.train_on_batch.Try("model: 'm' data { x: '[[0.0]]' y: '[[0.0]]' }"),
              FailsWith(grpc::FAILED_PRECONDITION));
}

TEST(ResumedTraining, EqualsAnUnbrokenRunByEveryWayOfKeepingIt) {
  RestartableServer server;
  server.Start();
  CreateDigits(server.api(), "train");
  std::string file;
  {
    const ModelApi models(server.process().address());
    for (const char* name : {"unbroken", "stored"}) CreateClassifier(models, name);
    models.fit(FitRequest("unbroken", 10));
    models.fit(FitRequest("stored", 5));
    file = models.Save("stored");
    ObjectApi(server.process().address()).save_checkpoint("root: 'stored' prefix: 'half'");
  }

  server.Start();
  const ModelApi models(server.process().address());
  const ObjectApi objects(server.process().address());
  EXPECT_THAT(models.Load(file, "name: 'from_file'").warnings(), IsEmpty());
  CreateClassifier(models, "from_checkpoint");
  objects.restore_checkpoint("root: 'from_checkpoint' prefix: 'half' keep_status_as: 'status'");
  objects.assert_load("status: 'status' assertion: LOAD_ASSERTION_CONSUMED");

  for (const std::string name : {"stored", "from_file", "from_checkpoint"}) {
    models.fit(FitRequest(name, 5));
    EXPECT_THAT(server->Value(name + R"(["optimizer"]["iterations"])").int_values(), ElementsAre(100));
    EXPECT_EQ(server->Floats(name + "(x[:20])"), server->Floats("unbroken(x[:20])")) << name;
  }
}

TEST_F(Training, FitReportsEachEpochAndLearns) {
  CreateDigits(api_, "train");
  CreateClassifier(models_, "m");
  std::vector<v1::FitResponse> reports = models_.fit(
      "model: 'm' data { x: 'x[:1200]' y: 'y[:1200]' } validation_data { x: 'x[1200:]' y: 'y[1200:]' } epochs: 3");
  std::erase_if(reports, [](const v1::FitResponse& report) { return !report.committed(); });
  ASSERT_EQ(reports.size(), 3);
  const v1::FitResponse& last = reports.back();
  EXPECT_EQ(last.epoch(), 2);
  EXPECT_EQ(last.step(), 38);
  EXPECT_EQ(last.steps(), 38);
  EXPECT_THAT(last.logs(), UnorderedElementsAre(Key("loss"), Key("accuracy"), Key("val_loss"), Key("val_accuracy")));
  EXPECT_LT(last.logs().at("loss"), reports.front().logs().at("loss") / 2);
  EXPECT_GT(last.logs().at("val_accuracy"), 0.9);

  const auto logs = models_.evaluate("model: 'm' data { x: 'x[1200:]' y: 'y[1200:]' } batch_size: 100").logs();
  EXPECT_NEAR(logs.at("loss"), last.logs().at("val_loss"), 1e-6);
  EXPECT_NEAR(logs.at("accuracy"), api_.Floats("mean(argmax(m(x[1200:]), 1) == y[1200:])")[0], 1e-6);
}

TEST_F(Training, ARetriedFitMakesOnlyTheEpochsThatAreMissing) {
  CreateDigits(api_, "train");
  CreateClassifier(models_, "m");
  const double loss = models_.fit(FitRequest("m", 2) + " request_id: 'once'").back().logs().at("loss");
  EXPECT_EQ(models_.fit(FitRequest("m", 3) + " request_id: 'once'").at(1).logs().at("loss"), loss);
  EXPECT_THAT(api_.Value(R"(m["optimizer"]["iterations"])").int_values(), ElementsAre(30));
}

TEST_F(Training, AFitStartsAtItsInitialEpoch) {
  CreateDigits(api_, "train");
  CreateClassifier(models_, "m");
  EXPECT_EQ(models_.fit(FitRequest("m", 3) + " initial_epoch: 2").front().epoch(), 2);
  EXPECT_TRUE(models_.fit(FitRequest("m", 3) + " initial_epoch: 3").empty());
  for (const char* wrong : {" initial_epoch: -1", " initial_epoch: 4"}) {
    EXPECT_THAT(models_.fit.Try(FitRequest("m", 3) + wrong), FailsWith(grpc::INVALID_ARGUMENT, {"initial_epoch"}));
  }
  EXPECT_THAT(api_.Value(R"(m["optimizer"]["iterations"])").int_values(), ElementsAre(10));
}

TEST_F(Training, LeavesFrozenLayersAlone) {
  CreateDigits(api_, "train");
  CreateClassifier(models_, "m");
  const std::string body = R"(concatenate([ravel(m["conv"]["kernel"]), m["norm"]["gamma"], m["norm"]["moving_mean"]]))";
  const std::vector<double> before = api_.Floats(body);
  EXPECT_EQ(models_.set_trainable("layer: 'm' trainable: false").layer().trainable_param_count(), 0);
  EXPECT_THAT(models_.fit.Try(FitRequest("m", 1)), FailsWith(grpc::FAILED_PRECONDITION, {"no trainable weights"}));

  models_.set_trainable(R"(layer: 'm["head"]' trainable: true)");
  models_.fit(FitRequest("m", 1));
  EXPECT_EQ(api_.Floats(body), before);
  EXPECT_THAT(api_.Floats(R"(m["head"]["bias"])"), Each(::testing::Ne(0)));
  EXPECT_EQ(models_.Load(models_.Save("m"), "name: 'again'").model().trainable_param_count(), 1450);

  models_.set_trainable("layer: 'm' trainable: true");
  models_.fit(FitRequest("m", 1));
  EXPECT_THAT(api_.Floats(body), ::testing::Pointwise(::testing::Ne(), before));
}

TEST_F(Training, WeighsSamplesAndAddsPenalties) {
  CreateLine(R"(optimizer { class_name: 'SGD' config: '{"learning_rate": 0.5}' } losses { class_name: 'mse' }
                metrics { class_name: 'mae' } loss_weights: 2)",
             R"(, "kernel_regularizer": {"class_name": "L2", "config": {"l2": 0.25}}, "bias_constraint": "non_neg")");
  const auto logs =
      models_.train_on_batch("model: 'm' data { x: '[[1.0], [2.0]]' y: '[0.0, 0.0]' sample_weight: '[1.0, 0.5]' }")
          .logs();
  EXPECT_DOUBLE_EQ(logs.at("loss"), 2 * (1 + 0.5 * 4) / 2 + 0.25);
  EXPECT_DOUBLE_EQ(logs.at("mae"), 1.5);
  EXPECT_THAT(api_.Floats(R"(dense["kernel"])"), ElementsAre(1 - 0.5 * (6 + 0.5)));
  EXPECT_THAT(api_.Floats(R"(dense["bias"])"), ElementsAre(0));
}

TEST_F(Training, KeepsTheOptimizersStateInFloat32) {
  api_.update_config("floatx: 'float16'");
  CreateLine("optimizer { class_name: 'Adam' } losses { class_name: 'mse' }");
  models_.train_on_batch("model: 'm' data { x: '[[0.01]]' y: '[0.0]' }");
  const v1::Tensor velocity = api_.Value(R"(m["optimizer"][dense["kernel"], "velocity"])");
  EXPECT_EQ(velocity.dtype(), "float32");
  EXPECT_THAT(velocity.values(), ElementsAre(DoubleNear(4e-11, 1e-12))) << "in float16 this would be 0";
  EXPECT_EQ(api_.Value(R"(dense["kernel"])").dtype(), "float16");
}

TEST_F(Training, ResumesTheOptimizerOfAFile) {
  for (const char* file : {"trained_adam.keras", "trained_adam.h5"}) {
    const v1::LoadModelResponse loaded = models_.Load(ContentsOf(kModels / file), "name: 'm' replace: true");
    EXPECT_THAT(loaded.warnings(), IsEmpty());
    EXPECT_GT(api_.Value(R"(m["optimizer"]["iterations"])").int_values(0), 0);
    EXPECT_GT(api_.Floats(R"(max(m["optimizer"][m[0]["kernel"], "velocity"]))")[0], 0);
    EXPECT_THAT(models_.train_on_batch("model: 'm' data { x: 'ones((2, 6))' y: '[0, 2]' }").logs(),
                UnorderedElementsAre(Key("loss"), Key("accuracy")));
  }
  EXPECT_FALSE(models_.Load(ContentsOf(kModels / "trained_adam.keras"), "skip_compile: true").model().compiled());
}

TEST_F(Training, RefusesWhatDoesNotFitAndChangesNothing) {
  CreateDigits(api_, "train");
  models_.Layer("Sequential", kClassifier, "m");
  EXPECT_THAT(models_.fit.Try(FitRequest("m", 1)), FailsWith(grpc::FAILED_PRECONDITION, {"compile"}));
  for (const char* compilation :
       {"", "losses { class_name: 'mes' }", "losses { class_name: 'mse' } losses { class_name: 'mse' }",
        "losses { class_name: 'mse' } optimizer { class_name: 'Lion' }",
        R"(losses { class_name: 'mse' } optimizer { config: '{"use_ema": true}' })"}) {
    EXPECT_THAT(models_.compile.Try(std::string("model: 'm' ") + compilation), FailsWith(grpc::INVALID_ARGUMENT))
        << compilation;
  }
  models_.compile("model: 'm' losses { class_name: 'sparse_categorical_crossentropy' }");
  for (const char* data :
       {"x: 'x'", "y: 'y'", "x: 'x' y: 'y[1:]'", "x: 'x[:0]' y: 'y[:0]'", "x: 'x' y: 'one_hot(y, 10)'",
        "x: 'x[:, 1:]' y: 'y'", "x: 'x' y: 'where(arange(1437) == 1400, 10, y)'"}) {
    EXPECT_THAT(models_.fit.Try(std::string("model: 'm' data { ") + data + " }"), FailsWith(grpc::INVALID_ARGUMENT))
        << data;
  }
  for (const auto& [data, blamed] :
       {std::pair{R"(data { x: 'x' y: 'where(arange(1437) == 7, float("nan"), y)' })", "y holds a label"},
        {"data { x: 'x' y: 'y - 0.9' }", "y holds a label"},
        {"data { x: 'x' y: 'y' sample_weight: 'ones((1437, 1, 1))' }", "sample_weight has shape"},
        {"data { x: 'x' y: 'y' sample_weight: 'ones((1437, 10))' }", "sample_weight has shape"},
        {"data { x: 'x' y: 'y' sample_weight: 'ones(3)' }", "sample_weight of shape (3,)"},
        {"data { x: 'x' y: 'y' } validation_data { x: 'x' y: 'y + 1' }", "validation_data: y holds"}}) {
    EXPECT_THAT(models_.fit.Try(std::string("model: 'm' ") + data), FailsWith(grpc::INVALID_ARGUMENT, {blamed}));
  }
  EXPECT_THAT(api_.Value(R"(m["optimizer"]["iterations"])").int_values(), ElementsAre(0));
}

TEST_F(Training, RefusesALearningRateThatIsNotFinite) {
  CreateLine("losses { class_name: 'mse' }");
  for (const char* optimizer : {"SGD", "Adam", "AdamW", "RMSprop"}) {
    for (const char* rate : {"NaN", "Infinity", "-Infinity", "1e39"}) {
      const std::string request = std::string("model: 'm' losses { class_name: 'mse' } optimizer { class_name: '") +
                                  optimizer + R"(' config: '{"learning_rate": )" + rate + "}' }";
      EXPECT_THAT(models_.compile.Try(request), FailsWith(grpc::INVALID_ARGUMENT, {"'learning_rate'", "finite"}))
          << request;
    }
  }
  const auto train_at = [&](const std::string& rate) {
    api_.assign(R"(name: 'm["optimizer"]["learning_rate"]' expression: 'float(")" + rate + "\")'");
    return models_.train_on_batch.Try("model: 'm' data { x: '[[1.0]]' y: '[0.0]' }");
  };
  EXPECT_THAT(train_at("nan"), FailsWith(grpc::INVALID_ARGUMENT, {"learning_rate is nan"}));
  EXPECT_THAT(train_at("inf"), FailsWith(grpc::INVALID_ARGUMENT, {"learning_rate is inf"}));
  EXPECT_THAT(api_.Floats(R"(dense["kernel"])"), ElementsAre(1));
  EXPECT_THAT(train_at("0.5"), Succeeds());
}

TEST_F(Training, CallersWhoPredictMeanwhileSeeWholeSteps) {
  // On inputs of 1 the kernel and the bias fall alike, so after any whole step they are 1 apart.
  CreateLine(R"(optimizer { class_name: 'SGD' config: '{"learning_rate": 0.125}' } losses { class_name: 'mae' })");
  std::atomic<bool> done = false;
  const std::jthread trainer([&] {
    EXPECT_THAT(
        models_.fit.Try("model: 'm' data { x: 'ones((8, 1))' y: 'full((8,), -1e4)' } batch_size: 1 epochs: 100"),
        Succeeds());
    done = true;
  });
  do {
    ASSERT_THAT(api_.Floats("m([[-1.0]])"), ElementsAre(-1));
    ASSERT_EQ(api_.Value(R"(m["optimizer"]["iterations"])").int_values(0) % 8, 0);
  } while (!done);
  EXPECT_THAT(api_.Floats(R"(dense["bias"])"), ElementsAre(-100));
}

}  // namespace
}  // namespace tensord::testing
