#include <string>
#include <vector>

#include "tests/end_to_end/model_api.h"
#include "tests/end_to_end/restartable_server.h"
#include "tests/support/proto_text.h"

namespace tensord::testing {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pointwise;

class Layers : public ModelServerTest {
 protected:
  Status TryLayer(const std::string& class_name, const std::string& config) const {
    v1::CreateLayerRequest request;
    request.set_class_name(class_name);
    request.set_config(config);
    return models_.create_layer.Try(request);
  }
  Status TryEval(const std::string& expression) const {
    v1::EvalRequest request;
    request.add_outputs(expression);
    return api_.eval.Try(request);
  }
  int64_t Count(const std::string& layer) const { return api_.count_params("x: '" + layer + "'").count(); }
};

TEST_F(Layers, AreNamedThroughTheSessionsUids) {
  EXPECT_EQ(models_.Layer("Dense", R"({"units": 2})"), "dense");
  EXPECT_EQ(models_.Layer("Dense", R"({"units": 2})"), "dense_1");
  EXPECT_EQ(api_.get_uid("prefix: 'dense'").uid(), 3);
  EXPECT_EQ(models_.Layer("Dense", R"({"units": 2})"), "dense_3");
  EXPECT_EQ(models_.Layer("Conv2DTranspose", R"({"filters": 1, "kernel_size": 1})"), "conv2d_transpose");
  EXPECT_EQ(models_.Layer("PReLU"), "p_re_lu");
  EXPECT_EQ(models_.Layer("Flatten", R"({"name": "flat"})"), "flat");

  api_.define("expression: 'dense(ones((1, 3)))'");
  EXPECT_EQ(models_.Layer("Add"), "add_0") << "the addition of the bias is no op of the session's";
}

TEST_F(Layers, AreBuiltByTheirFirstCallWhichMayBeAnEval) {
  models_.Layer("Dense", R"({"units": 2, "kernel_initializer": "ones", "activation": "relu"})");
  EXPECT_EQ(Count("dense"), 0);
  EXPECT_THAT(TryEval("dense([[1.0]]) + nothing"), FailsWith(grpc::NOT_FOUND));
  EXPECT_EQ(Count("dense"), 0) << "a call that fails builds nothing";

  EXPECT_THAT(api_.Floats("dense([[1.0, 2.0, 3.0], [-1.0, 0.0, 0.0]])"), ElementsAre(6, 6, 0, 0));
  EXPECT_EQ(Count("dense"), 8);
  api_.assign(R"(name: 'dense["bias"]' expression: '[1.0, 2.0]')");
  EXPECT_THAT(api_.Floats("dense(ones((1, 3)))"), ElementsAre(4, 5));
  EXPECT_THAT(TryEval("dense(ones((1, 4)))"), FailsWith(grpc::INVALID_ARGUMENT, {"Dense 'dense'", "(3, 2)", "(4, 2)"}));
}

TEST_F(Layers, ListAllThatIsWrongWithAConfig) {
  EXPECT_THAT(TryLayer("Dens", ""), FailsWith(grpc::INVALID_ARGUMENT, {"did you mean 'Dense'"}));
  EXPECT_THAT(TryLayer("Dense", R"({"use_bais": false, "activation": "rleu", "lora_rank": 2})"),
              FailsWith(grpc::INVALID_ARGUMENT, {"'units'", "did you mean 'use_bias'", "rleu", "lora_rank"}));
  for (const char* config : {R"({"units": 0})", R"({"units": "2"})", R"({"units": 2, "dtype": "float8"})", "[1]", "{",
                             R"({"units": 2, "kernel_initializer": "glorot"})", R"({"units": 2, "name": "a b"})",
                             R"({"units": 2, "kernel_regularizer": {"class_name": "L2", "config": {"l3": 1}}})"}) {
    EXPECT_THAT(TryLayer("Dense", config), FailsWith(grpc::INVALID_ARGUMENT)) << config;
  }
  EXPECT_THAT(TryLayer("Dense", std::string(100'000, '[')), FailsWith(grpc::INVALID_ARGUMENT, {"nests"}));
  EXPECT_THAT(TryLayer("Dense", R"({"units": 2, "autocast": false})"), FailsWith(grpc::INVALID_ARGUMENT, {"autocast"}));
  EXPECT_THAT(api_.describe_session().objects(), IsEmpty());
}

TEST_F(Layers, RefuseToWrapWhatIsNoLayer) {
  for (const std::string inner : {"null", "[]", "[null]", "3", "{}"}) {
    EXPECT_THAT(TryLayer("TimeDistributed", R"({"layer": )" + inner + "}"), FailsWith(grpc::INVALID_ARGUMENT)) << inner;
    EXPECT_THAT(TryLayer("Bidirectional", R"({"layer": )" + inner + "}"), FailsWith(grpc::INVALID_ARGUMENT)) << inner;
    EXPECT_THAT(TryLayer("RNN", R"({"cell": )" + inner + "}"), FailsWith(grpc::INVALID_ARGUMENT)) << inner;
  }
  EXPECT_THAT(TryLayer("StackedRNNCells", R"({"cells": 3})"), FailsWith(grpc::INVALID_ARGUMENT));
}

TEST_F(Layers, ShareKeysAndValuesAmongGroupsOfHeads) {
  const std::string config =
      R"({"head_dim": 3, "num_query_heads": 4, "kernel_initializer": "ones", "num_key_value_heads": )";
  models_.Layer("GroupQueryAttention", config + "2}", "attend");
  // Each of the 4 * 3 channels holds the sum of a value's two features.
  EXPECT_THAT(api_.Floats("attend(ones((1, 1, 2)), ones((1, 4, 2)))"), ElementsAre(24, 24));
  EXPECT_EQ(Count("attend"), 36 + 18 + 18 + 26);
  models_.Layer("GroupQueryAttention", config + "3}", "uneven");
  EXPECT_THAT(TryEval("uneven(ones((1, 1, 2)), ones((1, 4, 2)))"), FailsWith(grpc::INVALID_ARGUMENT, {"must divide"}));
}

TEST_F(Layers, FollowTheModeOfTheCall) {
  models_.Layer("Dropout", R"({"rate": 0.5})");
  EXPECT_THAT(api_.Floats("dropout(ones((100,)))"), Each(1));
  EXPECT_THAT(api_.Floats("unstack(sort(dropout(ones((100,)), training=True))[::99])[0]"), ElementsAre(0));
  EXPECT_THAT(api_.Floats("max(dropout(ones((100,)), True))"), ElementsAre(2));

  models_.Layer("BatchNormalization", R"({"epsilon": 0})", "norm");
  EXPECT_THAT(api_.Floats("norm([[1.0], [3.0]], training=True)"), ElementsAre(-1, 1));
  EXPECT_THAT(api_.Floats("norm([[1.0], [3.0]])"), ElementsAre(1, 3));
  models_.set_trainable("layer: 'norm' trainable: false");
  EXPECT_THAT(api_.Floats("norm([[1.0], [3.0]], training=True)"), ElementsAre(1, 3));
}

TEST_F(Layers, PassMasksFromOneRequestToTheNext) {
  models_.Layer("Embedding", R"({"input_dim": 3, "output_dim": 1, "mask_zero": true})");
  models_.Layer("GlobalAveragePooling1D", "", "pool");
  api_.define("name: 'rows' expression: 'embedding([[1, 2, 0, 0]])'");
  api_.assign(R"(name: 'embedding["embeddings"]' expression: '[[100.0], [1.0], [2.0]]')");
  EXPECT_THAT(api_.Floats("pool(rows)"), ElementsAre(1.5));
  EXPECT_THAT(api_.Floats("pool(rows, mask=[[True, False, False, False]] | zeros((1, 4), 'bool'))"), ElementsAre(1));
  EXPECT_THAT(api_.Floats("pool(rows + 0)"), ElementsAre(50.75)) << "an op drops the mask, as in Keras";
}

TEST_F(Layers, MakeASequentialModelThatItsFirstCallBuilds) {
  models_.Layer("Dense", R"({"units": 4})");
  models_.Layer("Dense", R"({"units": 1})");
  EXPECT_EQ(models_.create_model("layers: ['dense', 'dense_1']").model().expression(), "sequential");
  EXPECT_THAT(models_.describe_layer("layer: 'sequential'").summary(), HasSubstr("0 (unbuilt)"));
  EXPECT_THAT(api_.call.Try("function: 'sequential'"), FailsWith(grpc::FAILED_PRECONDITION, {"not built"}));

  const std::vector<double> answer = api_.Floats("sequential([[1, 2]])");
  EXPECT_EQ(api_.Floats("dense_1(dense([[1.0, 2.0]]))"), answer);
  EXPECT_EQ(api_.Floats(R"(sequential[-1](sequential["dense"]([[1.0, 2.0]])))"), answer);
  api_.release("names: ['dense', 'dense_1']");
  EXPECT_EQ(api_.call("function: 'sequential' args { shape: [1, 2] values: [1, 2] }").values(0).values(0), answer[0]);
  EXPECT_EQ(models_.describe_layer("layer: 'sequential'").summary(), R"(Model: "sequential"
┏━━━━━━━━━━━━━━━━━┳━━━━━━━━━━━━━━┳━━━━━━━━━┓
┃ Layer (type)    ┃ Output Shape ┃ Param # ┃
┡━━━━━━━━━━━━━━━━━╇━━━━━━━━━━━━━━╇━━━━━━━━━┩
│ dense (Dense)   │ (None, 4)    │      12 │
├─────────────────┼──────────────┼─────────┤
│ dense_1 (Dense) │ (None, 1)    │       5 │
└─────────────────┴──────────────┴─────────┘
 Total params: 17 (68 B)
 Trainable params: 17 (68 B)
 Non-trainable params: 0 (0 B)
)");
}

TEST_F(Layers, MakeAFunctionalModelThatNestsSharesAndSurvivesItsOwnFile) {
  api_.create_placeholder("name: 'a' shape: [-1, 3]");
  api_.create_placeholder("name: 'b' shape: [-1, 3]");
  models_.Layer("Dense", R"({"units": 3, "activation": "tanh"})");
  models_.Layer("Dense", R"({"units": 2})", "head");
  models_.Layer("Concatenate", "", "join");
  models_.create_model("name: 'inner' inputs: 'a' outputs: 'dense(a) * 2 + arange(3.0)'");
  api_.define("name: 'joined' expression: 'join([inner(a), inner(b)[:, ::-1]])'");
  const v1::LayerInfo model =
      models_.create_model("name: 'm' inputs: ['a', 'b'] outputs: ['head(joined)', 'sum(joined, axis=1)', 'inner(b)']")
          .model();
  EXPECT_EQ(model.param_count(), 12 + 14);
  EXPECT_THAT(models_.describe_layer("layer: 'm'").summary(),
              AllOf(HasSubstr("Connected to"), HasSubstr("inner[1][0]")));

  models_.Load(models_.Save("m"), "name: 'again'");
  const std::string feeds =
      " feeds { key: 'a' value { shape: [1, 3] values: [1, 2, 3] } }"
      " feeds { key: 'b' value { shape: [1, 3] values: [-1, 0, 0.5] } }";
  const v1::EvalResponse direct = api_.eval("outputs: ['head(joined)', 'sum(joined, axis=1)', 'inner(b)']" + feeds);
  EXPECT_THAT(api_.eval("outputs: 'm([a, b])'" + feeds), IsProto(TextOf(direct)));
  EXPECT_THAT(api_.eval("outputs: 'again([a, b])'" + feeds), IsProto(TextOf(direct)));
  EXPECT_THAT(TryEval("m(a)"), FailsWith(grpc::INVALID_ARGUMENT, {"2 inputs"}));
  EXPECT_THAT(TryEval("m([a, ones((1, 4))])"), FailsWith(grpc::INVALID_ARGUMENT, {"'b'", "(None, 3)", "(1, 4)"}));
}

TEST_F(Layers, RefuseModelsThatCannotBe) {
  api_.create_placeholder("name: 'a' shape: [-1, 1]");
  api_.create_placeholder("name: 'b' shape: [-1, 1]");
  api_.Variable("w", "[1.0]");
  models_.Layer("Dense", R"({"units": 1})");
  api_.define("name: 'y' expression: 'dense(a)'");
  const auto refused = [&](const std::string& request, const std::string& mention) {
    EXPECT_THAT(models_.create_model.Try(request), FailsWith(grpc::INVALID_ARGUMENT, {mention})) << request;
  };
  refused("inputs: 'a' outputs: 'y + b'", "'b'");
  refused("inputs: 'a' outputs: 'y * w'", "'w'");
  refused("inputs: ['a', 'a'] outputs: 'y'", "twice");
  refused("inputs: 'a' outputs: 'ones((1,))'", "no input");
  refused("outputs: 'y'", "inputs");
  refused("layers: ['dense', 'dense']", "two layers");
  refused("layers: 'w'", "a variable");
  EXPECT_THAT(objects_.detach.Try("parent: 'dense' name: 'kernel'"), FailsWith(grpc::INVALID_ARGUMENT, {"a layer"}));

  std::string inner = "dense";
  for (int depth = 1; depth < 64; ++depth) {
    inner = models_.create_model(std::string("layers: '").append(inner).append("'")).model().expression();
  }
  refused("layers: '" + inner + "'", "nest");

  models_.create_model("name: 'noisy' inputs: 'a' outputs: 'random.dropout(a, 0.5)'");
  EXPECT_THAT(models_.save.Try("model: 'noisy'"), FailsWith(grpc::FAILED_PRECONDITION, {"random.dropout"}));
}

TEST_F(Layers, AreFilledByARestoreThatWaitsForThem) {
  for (const char* name : {"saved", "fresh"}) {
    const std::string rnn =
        models_.Layer("Bidirectional", R"({"layer": {"class_name": "LSTM", "config": {"units": 2}}})");
    models_.create_model(std::string("name: '") + name + "' layers: '" + rnn + "'");
  }
  const std::vector<double> answer = api_.Floats("saved(ones((1, 3, 2)))");
  objects_.save_checkpoint("root: 'saved' prefix: 'p'");
  objects_.restore_checkpoint("root: 'fresh' prefix: 'p'");
  EXPECT_EQ(api_.Floats("fresh(ones((1, 3, 2)))"), answer);
  EXPECT_THAT(api_.Floats(R"(fresh[0]["forward_layer"]["cell"]["bias"])"), ElementsAre(0, 0, 1, 1, 0, 0, 0, 0));
}

TEST_F(Layers, BindFloatxWhenTheyAreMade) {
  api_.update_config("floatx: 'float16'");
  models_.Layer("Dense", R"({"units": 1})");
  models_.Layer("Dense", R"({"units": 1, "dtype": "mixed_bfloat16"})", "mixed");
  api_.update_config("floatx: 'float32'");
  EXPECT_EQ(api_.Value("dense([[1.0]])").dtype(), "float16");
  EXPECT_EQ(api_.Value("mixed([[1.0]])").dtype(), "bfloat16");
  EXPECT_EQ(api_.Value(R"(mixed["kernel"])").dtype(), "float32");
}

TEST_F(Layers, ABadFileChangesNothing) {
  const std::string file = ContentsOf(kModels / "mlp.keras");
  const v1::LayerInfo model = models_.Load(file).model();
  for (const std::string& bytes : {std::string(), file.substr(0, file.size() / 2), std::string("not a model")}) {
    EXPECT_THAT(models_.TryLoad(bytes, "name: 'm' replace: true"), FailsWith(grpc::INVALID_ARGUMENT));
  }
  EXPECT_THAT(models_.TryLoad(file), FailsWith(grpc::ALREADY_EXISTS));
  EXPECT_THAT(models_.load.Try("header { name: 'other' } data: 'abc'"), FailsWith(grpc::INVALID_ARGUMENT, {"finish"}));
  EXPECT_THAT(api_.describe_session().objects(), ElementsAre("m"));
  EXPECT_EQ(Count("m"), model.param_count());
  EXPECT_EQ(models_.Load(file, "").model().expression(), "model");
}

TEST(StoredLayers, KeepTheirHistoryAndWhetherTheyAreFrozen) {
  RestartableServer server;
  server.Start();
  server->create_placeholder("name: 'x' shape: [-1, 2]");
  ModelApi(server.process().address()).Layer("Dense", R"({"units": 1, "trainable": false})");
  server->define("name: 'y' expression: 'dense(x)'");
  const std::vector<double> answer = server->Floats("dense([[1.0, 2.0]])");

  server.Start();
  const v1::LayerInfo model = ModelApi(server.process().address()).create_model("inputs: 'x' outputs: 'y'").model();
  EXPECT_EQ(model.param_count(), 3);
  EXPECT_EQ(model.trainable_param_count(), 0);
  EXPECT_THAT(server->Floats("functional([[1.0, 2.0]])"), AllOf(Not(IsEmpty()), Pointwise(DoubleNear(0), answer)));
}

}  // namespace
}  // namespace tensord::testing
