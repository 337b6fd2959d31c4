// The stores of tests/data/stores, which make.sh there filled, open and behave as they did when they were made.

#include <filesystem>

#include "tests/end_to_end/model_api.h"
#include "tests/end_to_end/restartable_server.h"

namespace tensord::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

constexpr const char* kFeed = "{ shape: [1, 2] dtype: 'float32' values: [1, 1] }";

class StoredFormat : public ::testing::TestWithParam<std::string> {
 protected:
  StoredFormat() {
    std::filesystem::copy("tests/data/stores/" + GetParam(), server_.folder().path());
    server_.Start();
  }

  ObjectApi objects() { return ObjectApi(server_.process().address()); }
  std::vector<double> Floats(const std::string& expression) const {
    return server_->Floats("cast(" + expression + ", 'float64')");
  }
  v1::TensorInfo Described(const std::string& name) const { return server_->describe("x: '" + name + "'").tensors(0); }
  v1::DescribeObjectResponse Object(const std::string& path) {
    return objects().describe_object("object: \"" + path + "\"");
  }

  RestartableServer server_;
};

TEST_P(StoredFormat, HasItsSettingsAndSessions) {
  EXPECT_THAT(server_->get_config(),
              IsProto("floatx: 'float64' epsilon: 0.001 image_data_format: 'channels_first' backend: 'tensord'"));
  EXPECT_EQ(server_->get_uid("prefix: 'layer'").uid(), 3);
  EXPECT_EQ(server_->list_sessions().sessions_size(), 2);
  EXPECT_EQ(server_->get_config("session: 'second'").floatx(), "float32");
  EXPECT_THAT(server_->eval("session: 'second' outputs: 'w'").values(0).values(), ElementsAre(2.5));
  EXPECT_THAT(server_->eval.Try("session: 'second' outputs: 'old'"), FailsWith(grpc::NOT_FOUND));
}

TEST_P(StoredFormat, HasItsValues) {
  EXPECT_THAT(server_->Value("w"), IsProto("dtype: 'float32' shape: [2, 2] values: [1, 2, 3, 4]"));
  EXPECT_THAT(server_->Value("counts"), IsProto("dtype: 'int64' shape: 2 int_values: [7, -8]"));
  EXPECT_TRUE(Described("w").trainable());
  EXPECT_FALSE(Described("counts").trainable());
  EXPECT_THAT(Floats("sum(chunked == arange(20000) % 10)"), ElementsAre(20000));
  EXPECT_TRUE(Described("sparse").sparse());
  EXPECT_THAT(Floats("to_dense(sparse)"), ElementsAre(0, 0, 1, 1, 0, 0));
}

TEST_P(StoredFormat, HasItsGraph) {
  EXPECT_THAT(server_->eval(std::string("outputs: 'y' feeds { key: 'x' value ") + kFeed + " }").values(0).values(),
              ElementsAre(4.5, 6.5));
  EXPECT_THAT(Described("x").shape(), ElementsAre(-1, 2));
  EXPECT_TRUE(Described("sparse_input").sparse());
  EXPECT_THAT(server_->eval.Try("outputs: 'detached' feeds { key: 'forgetful' value { shape: 2 values: [1, 1] } }"),
              FailsWith(grpc::FAILED_PRECONDITION, {"history"}));
  EXPECT_THAT(Floats("arguments"), ElementsAre(12, 21));
  EXPECT_THAT(server_->Value("huge").uint_values(), ElementsAre(UINT64_MAX));
  EXPECT_EQ(server_->Value("earlier_floatx").dtype(), "float32");
  EXPECT_THAT(Floats("rows[1] - rows_0"), ElementsAre(2, 2));
  EXPECT_THAT(server_->call(std::string("function: 'step' args ") + kFeed).values(0).values(), ElementsAre(11));
  EXPECT_THAT(Floats("counts"), ElementsAre(8, -7));
}

TEST_P(StoredFormat, HasItsObjects) {
  EXPECT_THAT(Object("root").children(), ElementsAre("model", "optimizer", "save_counter"));
  EXPECT_THAT(Object("model['table']").children(), ElementsAre("zebra", "apple"));
  EXPECT_THAT(Floats("model['items'][0]['items'][-1]"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(Floats("optimizer[model['kernel'], 'momentum']"), ElementsAre(0.25, 0.5));
  objects().add_variable("name: 'block/shift' templates: 'template'");
  EXPECT_THAT(Object("template").children(), ElementsAre("scale", "shift"));

  const std::string weights = "concatenate([model['kernel'], model['bias']])";
  EXPECT_THAT(Floats(weights), ElementsAre(30, 40, 50, 60));
  objects().run_initializers("objects: 'model'");
  EXPECT_THAT(Floats(weights), ElementsAre(3, 3, 5, 6));
}

TEST_P(StoredFormat, HasItsCheckpoints) {
  EXPECT_THAT(objects().FileNames(),
              ElementsAre("run/checkpoint", "run/ckpt-1.data-00000-of-00001", "run/ckpt-1.index"));
  objects().restore_checkpoint("root: 'copy' prefix: '" + objects().latest_checkpoint("directory: 'run'").prefix() +
                               "'");
  EXPECT_THAT(Floats("copy['model']['bias']"), ElementsAre(50, 60));
  EXPECT_EQ(objects().save_checkpoint("root: 'root' prefix: 'run/ckpt' numbered: true").prefix(), "run/ckpt-2");
  EXPECT_EQ(objects().save_checkpoint("root: 'frozen' prefix: 'f'").variable_count(), 4) << "all but `later`";

  const v1::LoadStatus status = objects().get_load_status("status: 'status'").status();
  EXPECT_THAT(status.restored(), ElementsAre(Key("kernel")));
  EXPECT_THAT(status.deferred(), Contains(Key("bias")));
  EXPECT_TRUE(objects().Variable("waiting/bias", "shape: 2").restored());
  EXPECT_THAT(Floats("waiting['kernel'] + waiting['bias']"), ElementsAre(80, 100));
}

TEST_P(StoredFormat, HasItsModels) {
  const ModelApi models(server_.process().address());
  const auto answer = [&](const std::string& model) {
    return server_->eval("session: 'second' outputs: '" + model + "(ones((1, 2)))'").values(0).values(0);
  };
  EXPECT_EQ(answer("net"), -0.5);
  // The gradient is zero, so only the stored momentum moves the weights.
  models.train_on_batch("session: 'second' model: 'net' data { x: 'ones((1, 2))' y: '[[-0.5]]' }");
  EXPECT_EQ(answer("net"), -1.75);

  const v1::LayerInfo part =
      models.create_model("session: 'second' name: 'part' inputs: 'x' outputs: 'features'").model();
  EXPECT_EQ(part.trainable_param_count(), 0);
  EXPECT_EQ(answer("part"), 2);
}

TEST_P(StoredFormat, TakesWritesAndCanBeEmptied) {
  server_->assign("name: 'chunked' expression: 'chunked + 1'");
  server_->define("name: 'twice' expression: 'arguments * 2'");
  server_->release("names: 'arguments'");
  objects().Variable("waiting/bias", "shape: 2");
  server_.Start();
  EXPECT_THAT(Floats("sum(chunked)"), ElementsAre(110000));
  EXPECT_THAT(Floats("twice"), ElementsAre(24, 42));
  EXPECT_THAT(Floats("waiting['bias']"), ElementsAre(50, 60));
  EXPECT_TRUE(objects().Variable("waiting/later").restored());

  server_->delete_session("session: 'second'");
  server_->release("names: 'rows'");  // A description has a list's tensors, but not its own name.
  ExpectNothingLeaks(server_.process());
}

INSTANTIATE_TEST_SUITE_P(Released, StoredFormat, ::testing::Values("format-1", "format-2", "format-3", "format-4"));

class StoredFormatFrom2 : public StoredFormat {};

TEST_P(StoredFormatFrom2, HasItsLoadedModelAndItsStates) {
  const auto answer = [&](const std::string& expression) {
    return server_->eval("session: 'second' outputs: '" + expression + "'").values(0).values(0);
  };
  EXPECT_NEAR(answer("loaded([[-0.343, -1.727, -0.317, -0.003, 0.285, 0.976]])"), 0.16710347, 1e-5);
  EXPECT_EQ(answer("total(ones((1, 1, 1)))"), 4);
}

INSTANTIATE_TEST_SUITE_P(Released, StoredFormatFrom2, ::testing::Values("format-2", "format-3", "format-4"));

class StoredFormatFrom3 : public StoredFormat {};

TEST_P(StoredFormatFrom3, HasItsSubgraphsAndStrings) {
  const v1::EvalResponse response = server_->eval(R"pb(
    session: "second"
    outputs: [ "looped", "slope(x)", "words[2]" ]
    feeds {
      key: "x"
      value {
        shape: [ 1, 2 ]
        values: [ 1, 2 ]
      }
    })pb");
  EXPECT_THAT(response.values(0).values(), ::testing::ElementsAre(26, 28));
  EXPECT_THAT(response.values(1).values(), ::testing::ElementsAre(7, 7));
  EXPECT_THAT(response.values(2).string_values(), ::testing::ElementsAre("dog"));
}

INSTANTIATE_TEST_SUITE_P(Released, StoredFormatFrom3, ::testing::Values("format-3", "format-4"));

class StoredFormatFrom4 : public StoredFormat {};

TEST_P(StoredFormatFrom4, HasItsTracedModel) {
  const std::string step = R"(session: 'second' model: 'traced' data { x: 'ones((1, 2))' y: '[[0.0]]' })";
  EXPECT_EQ(ModelApi(server_.process().address()).train_on_batch(step).logs().at("loss"), 0.875 * 0.875);
  EXPECT_THAT(server_->eval(R"(session: 'second' outputs: 'traced["generate"]([2])')").values(0).int_values(),
              ElementsAre(8));
}

TEST_P(StoredFormatFrom4, HasItsPatches) {
  EXPECT_THAT(
      server_->eval("session: 'second' outputs: 'take(mean(patched, 1), [2, 3, 100, 199, 200])'").values(0).values(),
      ElementsAre(0, 1, 2, 2, 0));
}

INSTANTIATE_TEST_SUITE_P(Released, StoredFormatFrom4, ::testing::Values("format-4"));

}  // namespace
}  // namespace tensord::testing
