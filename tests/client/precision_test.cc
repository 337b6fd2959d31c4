// Loading a model with a precision, and `tensorctl model compare`.

#include <gmock/gmock.h>

#include <csignal>
#include <limits>
#include <nlohmann/json.hpp>

#include "client/tensorctl/commands/deviation.h"
#include "tests/client/models.h"
#include "tests/client/tensorctl.h"

namespace tensord {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::DoubleEq;
using ::testing::HasSubstr;
using ::testing::Optional;
using ::testing::StartsWith;

class Precisions : public Tensorctl {
 protected:
  std::size_t SessionCount() const { return Client(server_.address()).ListSessions().size(); }

  const std::string digits_ = ModelFile("digits.keras");
};

TEST_F(Precisions, TheLibraryLoadsWithOne) {
  EXPECT_EQ(session_.LoadModel(digits_).Describe().precision, std::nullopt);
  EXPECT_EQ(session_.LoadModel(digits_, {.precision = Precision::kBFloat16}).Describe().precision,
            Precision::kBFloat16);
}

TEST_F(Precisions, TensorctlLoadsWithOne) {
  EXPECT_THAT(Out({"model", "load", digits_, "--as", "m", "--precision", "int8"}),
              StartsWith("m  Sequential  3706 params  compiled  int8\n"));
  EXPECT_THAT(Out({"model", "summary", "m"}), HasSubstr(" Precision: int8\n"));
  EXPECT_THAT(Err({"model", "load", "missing.keras", "--precision", "int4"}),
              HasSubstr("'int4' is not a precision; use one of float32, bfloat16, int8"));
}

TEST_F(Precisions, CompareHasALineForEachAndLeavesNothing) {
  const std::string sessions = Out({"session", "list"});
  EXPECT_THAT(Out({"model", "compare", digits_, kTestImages, "--calls", "2"}),
              AllOf(ContainsRegex("^precision +output +error +cosine +agreement +time +speed-up +memory\n"),
                    ContainsRegex("\nfloat32 +digit +0 +1.000000 +100.00% +[0-9.]+ ms +1.00 +[0-9.]+ MiB\nbfloat16 "),
                    ContainsRegex("\nint8 +digit .* MiB\n$")));
  EXPECT_EQ(Out({"session", "list"}), sessions);
  EXPECT_EQ(Out({"uid", "get", "model"}), "1\n");
}

TEST_F(Precisions, CompareTakesSeveralInputsAndOutputs) {
  const Tensor a = session_.CreatePlaceholder({kUnknownSize, 256}, {.name = "a"});
  const Tensor b = session_.CreatePlaceholder({kUnknownSize, 256}, {.name = "b"});
  const Layer scores = session_.CreateLayer("Dense", {{"units", 256}}, "scores");
  const Layer total = session_.CreateLayer("Dense", {{"units", 1}}, "total");
  session_.CreateModel({a, b}, {scores(a), total(b)}).Save(folder_ / "m.keras");
  const std::string x = Saved(session_.Eval("random.normal((64, 256), seed=1)"));

  const auto report = nlohmann::json::parse(Json({"model", "compare", folder_ / "m.keras", x, "--feed", "b=" + x}));
  ASSERT_EQ(report["precisions"].size(), 3);
  for (const nlohmann::json& trial : report["precisions"]) {
    EXPECT_GT(trial["memoryBytes"], 256 * 256 * 4);
    EXPECT_LT(trial["outputs"][0]["error"], 0.05);
    EXPECT_GT(trial["outputs"][0]["agreement"], 0.8);
    EXPECT_EQ(trial["outputs"][1]["name"], "total");
    EXPECT_FALSE(trial["outputs"][1].contains("agreement"));
  }
  EXPECT_EQ(report["precisions"][2]["precision"], "int8");
  EXPECT_GT(report["precisions"][2]["outputs"][0]["error"], 0);
}

TEST_F(Precisions, CompareLeavesNothingIfItFails) {
  const std::size_t before = SessionCount();
  EXPECT_THAT(Err({"model", "compare", digits_}), HasSubstr("give an INPUT"));
  EXPECT_THAT(Err({"model", "compare", digits_, kTestImages, "--calls", "0"}), HasSubstr("give 1 or more"));
  EXPECT_THAT(Err({"model", "compare", "/dev/null", kTestImages}), HasSubstr("regular file"));
  EXPECT_THAT(Err({"model", "compare", digits_, "missing.npy"}), HasSubstr("missing.npy"));
  EXPECT_THAT(Err({"model", "compare", digits_, kTestLabels}), HasSubstr("INVALID_ARGUMENT"));
  EXPECT_THAT(Err({"model", "compare", ModelFile("refused/custom_layer.keras"), kTestImages}), HasSubstr("Doubler"));
  EXPECT_EQ(SessionCount(), before);
}

TEST_F(Precisions, CompareLeavesNothingIfItIsInterrupted) {
  const std::size_t before = SessionCount();
  testing::Subprocess compare(
      {TENSORCTL_PATH, "--server", server_.address(), "model", "compare", digits_, kTestImages, "--calls=1000000000"});
  ASSERT_TRUE(testing::Eventually([&] { return SessionCount() > before; }));
  compare.Signal(SIGTERM);
  EXPECT_THAT(compare.Wait().err, HasSubstr("interrupted"));
  EXPECT_EQ(SessionCount(), before);
}

TEST(Deviation, OfFloatsIsRelativeToTheLargest) {
  const ctl::Deviation deviation =
      ctl::DeviationOf(Array({2, 2}, {0.0, -4.0, 2.0, 0.0}), Array({2, 2}, {0.0, -4.0, 0.0, 2.0}));
  EXPECT_THAT(deviation.error, Optional(0.5));
  EXPECT_THAT(deviation.cosine, Optional(DoubleEq(0.8)));
  EXPECT_THAT(deviation.agreement, Optional(0.5));
}

TEST(Deviation, ShowsOnlyTheNaNsThatDiffer) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const Array reference({2}, {nan, 2.0});
  EXPECT_THAT(ctl::DeviationOf(Array({2}, {nan, 1.0}), reference).error, Optional(0.5));
  EXPECT_THAT(ctl::DeviationOf(Array({2}, {nan, nan}), reference).error,
              Optional(std::numeric_limits<double>::infinity()));
}

TEST(Deviation, OfAnythingElseIsTheShareThatIsEqual) {
  const ctl::Deviation of_ids = ctl::DeviationOf(Array({4}, {1, 2, 3, 4}), Array({4}, {1, 2, 3, 5}));
  EXPECT_THAT(of_ids.agreement, Optional(0.75));
  EXPECT_EQ(of_ids.error, std::nullopt);
  EXPECT_THAT(ctl::DeviationOf(Array({2}, {"a", "b"}), Array({2}, {"a", "c"})).agreement, Optional(0.5));
  EXPECT_EQ(ctl::DeviationOf(Array({1}, {1}), Array({2}, {1, 1})).agreement, std::nullopt);
}

}  // namespace
}  // namespace tensord
