// Traced models, through the library and tensorctl.

#include <gmock/gmock.h>

#include "tests/client/matchers.h"
#include "tests/client/tensorctl.h"

namespace tensord {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kTracedSample = "tests/data/traced/format-1.tensord";

class TracedModels : public Tensorctl {
 protected:
  const Array row_{{1, 2}, {1.0F, 1.0F}};
  const Array zero_{{1, 1}, {0.0F}};
};

TEST_F(TracedModels, AFileIsRunTrainedAndSavedAgain) {
  const Model model = session_.LoadModel(kTracedSample);
  EXPECT_EQ(model.Predict(row_).Item<float>(), 3.5);
  EXPECT_EQ(model.Describe().class_name, "Line");
  EXPECT_EQ(model["generate"].Inspect().kind, ObjectKind::kFunction);
  const Function generate = model["generate"];
  const Array ids{{1}, {2}};
  EXPECT_EQ(generate.OpenStream().Call({ids}).front().Item<int>(), 8);
  EXPECT_EQ(session_.Eval(generate(ids) + 1).Item<int>(), 9);

  EXPECT_EQ(Function(model["train_step"]).Call({row_, zero_}).front().Item<float>(), 12.25);
  EXPECT_EQ(model.Fit({.x = {row_}, .y = {zero_}}).front().at("loss"), 0.875 * 0.875);
  model.Save(folder_ / "m.tensord");
  EXPECT_EQ(session_.LoadModel(folder_ / "m.tensord").Evaluate({.x = {row_}, .y = {zero_}}).at("mae"), 0.21875);
  EXPECT_ERROR(model.Save(folder_ / "m.keras"), INVALID_ARGUMENT, "NAME.tensord");
}

TEST_F(TracedModels, OneIsMadeOfFunctions) {
  const Tensor x = session_.CreatePlaceholder({kUnknownSize, 2});
  const Tensor w = session_.CreateVariable("[[2.0], [3.0]]");
  const Function f = session_.CreateFunction({x}, {Matmul(x, w)});
  const Model model = session_.CreateTracedModel({{"predict", f, {"in"}, {"out"}}}, {.weights = {{"a/w", w}}});
  f.Release();
  EXPECT_EQ(model.AsFunction().Call({}, {{"in", row_}}).front().Item<float>(), 5);
  EXPECT_EQ(model.Weights().front().name(), R"(model["weights"]["a/w"])");
  EXPECT_THAT(session_.LookupModel("model").Describe().functions, ElementsAre("predict"));
}

TEST_F(TracedModels, TensorctlHasThemToo) {
  EXPECT_THAT(Out({"model", "load", kTracedSample, "--as", "m"}),
              AllOf(StartsWith("m  Line  5 params"), HasSubstr(R"(function  m["generate"])")));
  EXPECT_THAT(Out({"model", "describe", "m"}), ContainsRegex("state .*sgd/iteration"));
  EXPECT_THAT(Out({"model", "summary", "m"}), HasSubstr("dense/kernel"));
  const std::string ids = Saved(Array({2}, {1, 2}));
  EXPECT_EQ(Out({"function", "call", R"(m["generate"])", ids}), "[4 8]\n");
  EXPECT_EQ(Out({"eval", R"(m["generate"](x))", "--feed", "x=" + ids}), "[4 8]\n");
  EXPECT_EQ(Out({"model", "fit", "m", "--x", Saved(row_), "--y", "[0]"}), "epoch 1/1  loss 12.25\n");
  Out({"model", "save", "m", folder_ / "m.tensord"});
  Out({"model", "load", folder_ / "m.tensord", "--as", "m", "--replace", "--no-compile"});
  EXPECT_EQ(Out({"function", "call", "m", Saved(row_)}), "[[0.875]]\n");
  EXPECT_THAT(Err({"model", "evaluate", "m", "--x", Saved(row_), "--y", "[0]"}), HasSubstr("no test_step"));
}

}  // namespace
}  // namespace tensord
