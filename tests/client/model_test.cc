// Making, calling, loading and saving layers and models.

#include "tests/client/local_files.h"
#include "tests/client/matchers.h"
#include "tests/client/models.h"
#include "tests/client/served.h"

namespace tensord {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Models : public Served {
 protected:
  Tensor Input(std::int64_t width) const { return session_.CreatePlaceholder({kUnknownSize, width}); }
  Layer Ones(int units) const {
    return session_.CreateLayer("Dense", {{"units", units}, {"kernel_initializer", "ones"}});
  }

  const Array row_{{1, 2}, {1.0F, 2.0F}};
  testing::ScratchFolder folder_;
};

TEST_F(Models, ACallBuildsALayerAtOnce) {
  const Layer dense = Ones(3);
  EXPECT_EQ(dense.name(), "dense");
  EXPECT_EQ(session_.CreateLayer("Dense", R"({"units": 1})").name(), "dense_1");
  EXPECT_THAT(dense.Weights(), IsEmpty());

  const Tensor x = Input(2);
  const std::int64_t names = session_.Describe().info.name_count;
  const Tensor y = dense(x);
  EXPECT_EQ(session_.Describe().info.name_count, names);
  EXPECT_EQ(dense.CountParams(), 9);
  ASSERT_THAT(dense.Weights(), SizeIs(2));
  EXPECT_EQ(y.shape(), Shape({kUnknownSize, 3}));
  session_.Assign(dense.Weights()[1], Array({3}, {0.0F, 1.0F, 2.0F}));
  EXPECT_EQ(y.Eval({{x, row_}}), Array({1, 3}, {3.0F, 4.0F, 5.0F}));
  EXPECT_THAT(dense.GetConfig(), ContainsRegex(R"("units": ?3)"));
  EXPECT_ERROR(dense(Input(5)), INVALID_ARGUMENT, "dense");
}

TEST_F(Models, LayersTakeListsAndKeywordsAndGiveLists) {
  EXPECT_EQ(session_.CreateLayer("Add")({row_, row_}).Eval(), Array({1, 2}, {2.0F, 4.0F}));

  const Layer dropout = session_.CreateLayer("Dropout", {{"rate", 0.5}});
  const Tensor ones = tensord::Ones({1, 1000});
  EXPECT_EQ(Min(dropout(ones)).Item<int>(), 1);
  EXPECT_EQ(Min(dropout(ones, {{"training", true}})).Item<int>(), 0);

  const Tensor steps = session_.CreatePlaceholder({kUnknownSize, 5, 2});
  const Layer lstm = session_.CreateLayer("LSTM", {{"units", 3}, {"return_state", true}});
  const std::vector<Tensor> first = TensorList(lstm(steps)).ToVector();
  ASSERT_THAT(first, SizeIs(3));
  EXPECT_EQ(TensorList(lstm(steps, {{"initial_state", {first[1], first[2]}}}))[0].shape(), Shape({kUnknownSize, 3}));

  const Layer both = session_.CreateLayer("Bidirectional", {{"layer", KerasObject("GRU", {{"units", 4}})}});
  const Layer attention = session_.CreateLayer("MultiHeadAttention", {{"num_heads", 2}, {"key_dim", 4}});
  EXPECT_EQ(both(attention(steps, steps)).shape(), Shape({kUnknownSize, 8}));
}

TEST_F(Models, LayersHideNoOpFromTheLibrary) {
  for (const char* name : {"add", "softmax", "multiply"}) session_.CreateLayer("Flatten", {}, name);
  EXPECT_EQ(session_.CreateLayer("Reshape", {{"target_shape", {7}}}, "reshape").name(), "reshape");
  EXPECT_EQ(session_.Eval(Softmax(Zeros({2}) + 1).Reshape({1, 2}) * 4), Array({1, 2}, {2.0F, 2.0F}));
}

TEST_F(Models, AFunctionalModelPredictsAndNests) {
  const Tensor a = Input(2);
  const Tensor b = Input(2);
  const Tensor hidden = Ones(1)(a - b);
  const Model inner = session_.CreateModel({a, b}, {hidden, hidden * 2}, "inner");
  const Array zeros({1, 2}, {0.0F, 0.0F});
  const auto three_and_six = ElementsAre(Array({1, 1}, {3.0F}), Array({1, 1}, {6.0F}));
  EXPECT_THAT(inner.PredictAll({row_, zeros}), three_and_six);
  EXPECT_THAT(inner.AsFunction().OpenStream().Call({row_}, {{b, zeros}}), three_and_six);
  EXPECT_THAT(TensorList(inner.AsFunction()(row_, zeros)).Eval(), three_and_six);
  EXPECT_THAT(inner.Describe().inputs, SizeIs(2));

  const Model outer = session_.CreateModel({a}, {TensorList(inner({a * 3, a}))[1]});
  EXPECT_EQ(outer.Predict(row_), Array({1, 1}, {12.0F}));
  EXPECT_THAT(Model(outer["inner"]).PredictAll({row_, zeros}), three_and_six);
  EXPECT_ERROR(session_.CreateModel({a}, {a + 1, a + 2}).Predict(row_), INVALID_ARGUMENT, "use PredictAll");
}

TEST_F(Models, ALargePredictionFromSeveralInputsIsDownloaded) {
  constexpr int kSide = 4200;
  const Tensor a = Input(1);
  const Tensor b = Input(kSide);
  const Array column({kSide, 1}, std::vector(kSide, 2.0F));
  const Array row({1, kSide}, std::vector(kSide, 3.0F));
  const Array product = session_.CreateModel({a, b}, {a * b}).PredictAll({column, row}).at(0);
  EXPECT_EQ(product.shape(), Shape({kSide, kSide}));
  EXPECT_EQ(product.values<float>().back(), 6);
}

TEST_F(Models, ASequentialModelIsBuiltByItsInputOrItsFirstCall) {
  const Model eager = session_.CreateSequential({Ones(2), Ones(1)}, {.input = Input(2), .name = "eager"});
  EXPECT_EQ(eager.CountParams(), 9);
  EXPECT_EQ(eager.Predict(row_), Array({1, 1}, {6.0F}));
  EXPECT_THAT(eager.Summary(), AllOf(HasSubstr("dense_1 (Dense)"), HasSubstr("Total params: 9")));

  const Model lazy = session_.CreateSequential({Ones(1)});
  EXPECT_THAT(lazy.Weights(), IsEmpty());
  lazy(Input(2));
  EXPECT_EQ(lazy.Predict(row_), Array({1, 1}, {3.0F}));
}

TEST_F(Models, LayersAreFoundAndFrozen) {
  const Model model = session_.LoadModel(ModelFile("digits.keras"), {.name = "m"});
  EXPECT_EQ(model.CountParams(), 3706);
  const std::vector<Layer> layers = session_.LookupModel("m").Layers();
  ASSERT_THAT(layers, SizeIs(7));
  EXPECT_EQ(layers.back().Describe().name, "digit");
  EXPECT_EQ(session_.LookupLayer("m[0]").Describe().class_name, "Conv2D");
  model.SetTrainable(false);
  EXPECT_EQ(model.Describe().trainable_param_count, 0);
  EXPECT_FALSE(Layer(model["digit"]).Describe().trainable);
  EXPECT_ERROR(session_.LookupModel("m['digit']"), INVALID_ARGUMENT, "is a Dense layer, not a model");
  EXPECT_THROW(session_.LookupLayer("nope"), NotFoundError);

  session_.Clear();
  session_.LoadModel(ModelFile("digits.keras"), {.name = "m"});
  EXPECT_THROW(model.Predict(LoadNpy(kTestImages)), FailedPreconditionError);
  EXPECT_THROW(layers.back()(Zeros({1, 1})), FailedPreconditionError);
  EXPECT_THROW(model.Save(folder_ / "m.keras"), FailedPreconditionError);
}

TEST_F(Models, AModelIsAChildAndIsCheckpointed) {
  const Model model = Summing(session_, 2);
  const Checkpoint checkpoint = session_.CreateCheckpoint({{"model", model}});
  EXPECT_EQ(ToString(model.Inspect().kind), "model");
  EXPECT_EQ(model[0].Inspect().kind, ObjectKind::kLayer);
  EXPECT_EQ(ToString(model["optimizer"].Inspect().kind), "optimizer");
  const std::string prefix = checkpoint.Write(folder_ / "ckpt");
  session_.Assign(model.Weights().at(0), Zeros({2, 1}));
  checkpoint.Read(prefix).AssertConsumed();
  EXPECT_EQ(Model(checkpoint.root()["model"]).Predict(row_), Array({1, 1}, {3.0F}));
}

TEST_F(Models, AFileIsLoadedAndSavedWithProgress) {
  const Array images = LoadNpy(kTestImages);
  Progress last;
  const auto note = [&](const Progress& progress) { last = progress; };
  const Model model = session_.LoadModel(ModelFile("digits.keras"), {.name = "m", .progress = note});
  EXPECT_EQ(last.done_bytes, std::filesystem::file_size(ModelFile("digits.keras")));
  EXPECT_EQ(last.total_bytes, last.done_bytes);
  EXPECT_EQ(Sum(Argmax(model(images), 1) == LoadNpy(kTestLabels)).Item<int>(), 357);

  model.Save(folder_ / "m.keras", {.progress = note});
  EXPECT_EQ(last.done_bytes, std::filesystem::file_size(folder_ / "m.keras"));
  const Model again = session_.LoadModel(folder_ / "m.keras");
  EXPECT_TRUE(again.Predict(images) == model.Predict(images));
  EXPECT_TRUE(again.Describe().compiled);
  EXPECT_FALSE(session_.LoadModel(folder_ / "m.keras", {.skip_compile = true}).Describe().compiled);
  model.Save(folder_ / "m.keras", {.skip_compile = true});
  EXPECT_FALSE(session_.LoadModel(folder_ / "m.keras").Describe().compiled);

  EXPECT_THROW(session_.LoadModel(ModelFile("mlp-start.keras"), {.name = "m"}), AlreadyExistsError);
  session_.LoadModel(ModelFile("mlp-start.keras"), {.name = "m", .replace = true});
  EXPECT_EQ(model.CountParams(), 1210);
}

TEST_F(Models, AFailedLoadOrSaveChangesNothing) {
  const auto give_up = [](const Progress& progress) {
    if (progress.done_bytes > 0) throw CancelledError("enough");
  };
  WriteText(folder_ / "m.keras", "old");
  EXPECT_THROW(session_.LoadModel(ModelFile("digits.keras"), {.progress = give_up}), CancelledError);
  EXPECT_THAT(ErrorOf([&] { session_.LoadModel(ModelFile("refused/lambda_layer.keras")); }), HasSubstr("Lambda"));
  EXPECT_THROW(session_.LoadModel(folder_ / "m.keras"), InvalidArgumentError);
  EXPECT_ERROR(session_.LoadModel(folder_ / "nope.keras"), NOT_FOUND, "nope.keras");
  EXPECT_EQ(session_.Describe().info.name_count, 0);

  const Model model = Summing(session_);
  EXPECT_THROW(model.Save(folder_ / "m.keras", {.progress = give_up}), CancelledError);
  EXPECT_THROW(Model(session_.AsObject("nope")).Save(folder_ / "m.keras"), NotFoundError);
  EXPECT_ERROR(model.Save(folder_ / "m.h5"), INVALID_ARGUMENT, "end the name in .keras");
  EXPECT_THAT(NamesIn(folder_.path()), ElementsAre("m.keras"));
  EXPECT_EQ(ReadText(folder_ / "m.keras"), "old");
}

}  // namespace
}  // namespace tensord
