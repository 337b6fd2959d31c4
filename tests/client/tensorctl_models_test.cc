// tensorctl's commands for layers and models.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "tests/client/models.h"
#include "tests/client/tensorctl.h"

namespace tensord {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST_F(Tensorctl, AModelIsLoadedQueriedAndSaved) {
  EXPECT_THAT(Out({"model", "load", ModelFile("digits.keras"), "--as", "m"}),
              AllOf(StartsWith("m  Sequential  3706 params  compiled\n"),
                    ContainsRegex(R"(input +image +float32 +\(None, 8, 8, 1\))")));
  const std::string digits = Out({"eval", "argmax(m(x), axis=1)", "--feed", "x=" + kTestImages});
  EXPECT_THAT(digits, StartsWith("[0 8 8 9 8 3 7 5 "));
  EXPECT_THAT(Out({"function", "call", "m", kTestImages}), StartsWith("[[9.9998"));
  EXPECT_THAT(Out({"model", "evaluate", "m", "--x", kTestImages, "--y", kTestLabels}),
              ContainsRegex("^loss [0-9.]+  accuracy 0.9917\n$"));
  EXPECT_THAT(Out({"model", "summary", "m"}), HasSubstr("digit (Dense)"));

  EXPECT_EQ(Json({"model", "save", "m", folder_ / "m.keras"}), "{}");
  EXPECT_THAT(Err({"model", "load", folder_ / "m.keras", "--as", "m"}), HasSubstr("ALREADY_EXISTS"));
  EXPECT_THAT(Out({"model", "load", folder_ / "m.keras", "--as", "m", "--replace", "--no-compile"}),
              StartsWith("m  Sequential  3706 params\n"));
  EXPECT_EQ(Out({"eval", "argmax(m(x), axis=1)", "--feed", "x=" + kTestImages}), digits);
  EXPECT_THAT(Json({"model", "load", ModelFile("mlp.h5")}), StartsWith(R"({"model":{"expression":"model",)"));
  EXPECT_THAT(Err({"model", "load", ModelFile("refused/custom_layer.keras")}), HasSubstr("Doubler"));
}

TEST_F(Tensorctl, LayersAndModelsAreCreatedAndFrozen) {
  EXPECT_EQ(Out({"layer", "create", "Dense", R"({"units": 2, "kernel_initializer": "ones"})"}),
            "dense  Dense  0 params\n");
  Out({"layer", "create", "Dense", R"({"units": 1, "kernel_initializer": "ones"})", "--as", "top"});
  Out({"placeholder", "None,3", "--as", "x"});
  EXPECT_THAT(Out({"model", "create", "dense", "top", "--input", "x", "--as", "s"}),
              StartsWith("s  Sequential  11 params\n"));
  EXPECT_THAT(Out({"model", "create", "--input", "x", "--output", "s(x) + 1", "--output", "dense(x)"}),
              StartsWith("functional  Functional  11 params\n"));
  EXPECT_EQ(Out({"eval", "functional(ones((1, 3)))"}), "[[7.]]\n[[3. 3.]]\n");

  EXPECT_EQ(Out({"layer", "freeze", "dense"}), "dense  Dense  8 params  frozen\n");
  EXPECT_THAT(Out({"model", "describe", "s"}), AllOf(StartsWith("s  Sequential  11 params  3 trainable\n"),
                                                     ContainsRegex("layer .* Dense  8 params  frozen"),
                                                     ContainsRegex(R"(weight .*kernel.* float32  \(3, 2\))")));
  EXPECT_EQ(Out({"model", "unfreeze", "s"}), "s  Sequential  11 params\n");
  EXPECT_THAT(Out({"layer", "describe", "top", "--config"}), ContainsRegex(R"("units": ?1)"));
  EXPECT_THAT(Err({"model", "create", "dense", "--output", "x"}), HasSubstr("give either"));
  EXPECT_THAT(Err({"model", "summary", "top"}), HasSubstr("not a model"));
  EXPECT_THAT(Err({"layer", "create", "Dense", "{units"}), HasSubstr("INVALID_ARGUMENT"));
}

TEST_F(Tensorctl, WeightsAreLoadedIntoAModel) {
  Out({"model", "load", ModelFile("mlp.keras"), "--as", "m"});
  const Words predict{"eval", "m(ones((1, 6)))"};
  const std::string saved = Out(predict);
  const Model model = client_.DefaultSession().LookupModel("m");
  const Words spoil{"assign", model.Weights().front().name(), model.Weights().front().name() + " * 0"};
  Out(spoil);
  EXPECT_NE(Out(predict), saved);
  Out({"model", "load-weights", "m", ModelFile("mlp.h5")});
  EXPECT_EQ(Out(predict), saved);
  Out(spoil);
  model.LoadWeights(ModelFile("mlp.keras"));
  EXPECT_EQ(Out(predict), saved);
  EXPECT_THAT(Err({"model", "load-weights", "m", "tests/data/weights/keras2.h5"}), HasSubstr("no weight was changed"));
}

TEST_F(Tensorctl, ASavedModelIsRefusedByName) {
  std::filesystem::create_directory(folder_ / "export");
  EXPECT_THAT(Err({"model", "load", folder_ / "export"}), HasSubstr("is a folder"));
  std::ofstream(folder_ / "export/saved_model.pb") << "graph";
  EXPECT_THAT(Err({"model", "load", folder_ / "export"}), AllOf(HasSubstr("SavedModel"), HasSubstr("model.save")));
}

TEST_F(Tensorctl, StatesAreCarriedAndReset) {
  Out({"placeholder", "1,1,1", "--as", "x"});
  Out({"layer", "create", "SimpleRNN", "--as", "total",
       R"({"units": 1, "activation": null, "stateful": true, "kernel_initializer": "ones",
           "recurrent_initializer": "ones"})"});
  Out({"model", "create", "total", "--input", "x", "--as", "m"});
  const Model model = client_.DefaultSession().LookupModel("m");
  const Array one({1, 1, 1}, {1.0F});
  EXPECT_EQ(Out({"eval", "m(ones((1, 1, 1)))"}), "[[1.]]\n");
  EXPECT_EQ(Out({"function", "call", "m", Saved(one)}), "[[2.]]\n");
  EXPECT_EQ(model.Predict(one), Array({1, 1}, {3.0F}));
  Out({"model", "reset-states", "m"});
  EXPECT_EQ(model.AsFunction().OpenStream().Call({one}).front(), Array({1, 1}, {1.0F}));
  model.ResetStates();
  EXPECT_EQ(model.Predict(one), Array({1, 1}, {1.0F}));
}

TEST_F(Tensorctl, AModelIsCompiledAndTrained) {
  const std::string model = Summing(client_.DefaultSession()).name();
  const std::string ones = Saved(Array({2, 1}, {1.0F, 1.0F}));
  Out({"model", "compile", model, "--loss", "mse", "--optimizer", "sgd", "--learning-rate", "0.25"});
  const Words fit{"model",
                  "fit",
                  model,
                  "--x",
                  ones,
                  "--y",
                  "zeros((2, 1))",
                  "--epochs",
                  "2",
                  "--request-id",
                  "run",
                  "--validation-x",
                  "v * 2",
                  "--validation-y",
                  "v * 0",
                  "--feed",
                  "v=" + ones};
  const std::string epochs = "epoch 1/2  loss 1  val_loss 1\nepoch 2/2  loss 0.25  val_loss 0.25\n";
  EXPECT_EQ(Out(fit), epochs);
  EXPECT_EQ(Out(fit), epochs);

  Out({"model", "compile", model, "--loss", "mae", "--optimizer", R"(SGD{"learning_rate": 0.125})", "--metric", "mse",
       "--loss-weight", "1"});
  EXPECT_EQ(Out({"model", "train-on-batch", model, "--x", ones, "--y", "zeros((2, 1))"}), "loss 0.25  mse 0.0625\n");
  EXPECT_THAT(Json({"model", "fit", model, "--x", ones, "--y", "zeros((2, 1))", "--no-shuffle"}),
              AllOf(HasSubstr(R"("loss":0.125)"), HasSubstr(R"("committed":true)")));

  EXPECT_THAT(Err({"model", "compile", model, "--loss", "Huber(delta=2)"}), HasSubstr("write one as"));
  EXPECT_THAT(Err({"model", "compile", model, "--loss", "mse", "--optimizer", R"(SGD{"momentum": 0.9})",
                   "--learning-rate", "1"}),
              HasSubstr("leave out --learning-rate"));
  EXPECT_THAT(Err({"model", "fit", model, "--x", ones, "--y", ones, "--epochs", "1.5"}), HasSubstr("whole number"));
  EXPECT_THAT(Err({"model", "fit", model, "--x", ModelFile("digits-train.npz"), "--y", ones}), HasSubstr("choose one"));
  EXPECT_THAT(Err({"model", "evaluate", model, "--x", "nope.npy", "--y", ones}), HasSubstr("NOT_FOUND"));
}

}  // namespace
}  // namespace tensord
