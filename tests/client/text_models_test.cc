// Strings on their way through a server, and models of text and of tables against what Keras recorded.

#include <fmt/core.h>

#include <string>
#include <vector>

#include "client/tensorctl/formats/reader.h"
#include "tests/client/local_files.h"
#include "tests/client/matchers.h"
#include "tests/client/models.h"
#include "tests/client/tensorctl.h"

namespace tensord {
namespace {

using namespace std::string_literals;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

Array ValueIn(const std::string& file) {
  return ctl::ReadValue(file, [] { return ctl::Destination(); });
}

class Strings : public Tensorctl {};

TEST_F(Strings, AnyBytesComeBack) {
  const Array value({2, 2}, Words{"", "a\0"s, "\xff", "red"});
  const Tensor v = session_.CreateVariable(value);
  EXPECT_EQ(v.dtype(), DType::kString);
  EXPECT_EQ(v.Eval(), value);
  EXPECT_EQ((v == Array("red")).Eval(), Array({2, 2}, {false, false, false, true}));
  EXPECT_EQ(v[1][1].Eval().Item<std::string>(), "red");
  EXPECT_EQ(session_.Eval("x", {{"x", value}}, {{v, "x[::-1]"}}), value);
  EXPECT_EQ(v.Eval()[0], value[1]);
}

// Arrays are compared with EXPECT_TRUE, since a failure would otherwise print them whole.
TEST_F(Strings, LargeOnesAreUploadedStagedAndDownloaded) {
  const std::string large(5'000'003, 'a');
  const Array value({3}, Words{"", large, "b"});
  const Tensor v = session_.CreateVariable(value);
  EXPECT_TRUE(v.Eval() == value);
  EXPECT_TRUE(v[std::vector(14, 1)].Eval() == Array({14}, std::vector<std::string_view>(14, large)));
  EXPECT_TRUE(session_.Eval("x[-1]", {{"x", Array({27}, std::vector<std::string_view>(27, large))}}) == Array(large));
  for (const auto& [method, type] : {std::pair{"Upload", "client"}, {"Hold", "bidi"}, {"Download", "server"}}) {
    EXPECT_EQ(server_.Metric("grpc_server_started_total{grpc_method=\""s + method +
                             R"(",grpc_service="tensord.v1.TensorService",grpc_type=")" + type + "_stream\"}"),
              1)
        << method;
  }
}

TEST_F(Strings, TensorctlKeepsAndShowsThem) {
  WriteText(folder_ / "words.csv", "007\n\"a,\x1b\nb\"\n");
  EXPECT_EQ(Out({"variable", "--file", folder_ / "words.csv", "--dtype=string", "--as=v"}),
            "v  string  (2,)  variable\n");
  EXPECT_EQ(Out({"eval", "v"}), "['007' 'a,\\x1b\\nb']\n");
  EXPECT_EQ(Out({"eval", "v", "--format=csv"}), ReadText(folder_ / "words.csv"));
  WriteText(folder_ / "response.json", Out({"eval", "v[::-1]", "--json"}));
  Out({"assign", "v", "--file", folder_ / "response.json"});
  EXPECT_EQ(Out({"eval", "v[1]"}), "007\n");
}

TEST_F(Strings, AFunctionTakesTheColumnsThatNoFeedGives) {
  Out({"placeholder", "None", "--dtype=string", "--as=a"});
  Out({"placeholder", "None", "--dtype=int64", "--as=n"});
  Out({"placeholder", "None", "--dtype=string", "--as=b"});
  Out({"function", "create", "where(a == b, n, 0)", "--input=a", "--input=n", "--input=b", "--as=f"});
  const std::string rows = folder_ / "rows.csv";
  WriteText(rows, "b,m,a,n\n7,1,007,3\n#x,2,#x,9007199254740993\n");
  EXPECT_EQ(Out({"function", "call", "f", rows, "--format=csv"}), "0\n9007199254740993\n");
  EXPECT_EQ(Out({"function", "call", "f", rows, "--feed=n=" + rows + ":columns=m"}), "[0 2]\n");
  EXPECT_THAT(Err({"function", "call", "f", rows + ":columns=a,b"}), HasSubstr("no column named 'n'"));
}

class TextModel : public Tensorctl, public ::testing::WithParamInterface<const char*> {
 protected:
  static std::string File(const std::string& ending) { return ModelFile("text/"s + GetParam() + ending); }

  static void ExpectAsInKeras(const Array& got, const std::string& member) {
    const Array wanted = ValueIn(File(".npz:" + member));
    EXPECT_EQ(got.shape(), wanted.shape());
    EXPECT_THAT(got.ToVector<float>(), Pointwise(FloatNear(1e-6F), wanted.ToVector<float>())) << member;
  }

  Array Result(Words words) const {
    words.insert(words.end(), {"--out", folder_ / "result.npy"});
    Out(words);
    return LoadNpy(folder_ / "result.npy");
  }

  // The table with a last column of labels.
  std::string Labelled() const {
    const std::vector<int> labels = ValueIn(File(".npz:labels")).ToVector<int>();
    std::string text;
    bool is_quoted = false;
    std::size_t row = 0;
    for (const char c : ReadText(File(".csv"))) {
      is_quoted = is_quoted != (c == '"');
      if (c == '\n' && !is_quoted) text += row++ == 0 ? ",label" : "," + std::to_string(labels.at(row - 2));
      text += c;
    }
    WriteText(folder_ / "labelled.csv", text);
    return folder_ / "labelled.csv";
  }
};

TEST_P(TextModel, PredictsFromACsvFileAsKerasDoes) {
  Out({"model", "load", File(".keras"), "--as=m"});
  ExpectAsInKeras(Result({"function", "call", "m", File(".csv")}), "predictions");
  ExpectAsInKeras(Result({"function", "call", "m", Labelled()}), "predictions");
  ExpectAsInKeras(Result({"eval", "m(rows)", "--feed=rows=" + File(".csv")}), "predictions");
  EXPECT_THAT(Out({"explain", "m(rows)", "--feed=rows=" + File(".csv")}), HasSubstr("string"));
}

TEST_P(TextModel, TrainsFromACsvFileAsKerasDoes) {
  const std::string table = Labelled();
  const std::string loss = fmt::format("loss {:.4g}", ValueIn(File(".npz:loss")).Item<double>());
  for (const Words& command : {Words{"train-on-batch", "m", "--y", table + ":columns=label"},
                               Words{"fit", "m", "--target=label", "--validation-x", table}}) {
    Out({"model", "load", File(".keras"), "--as=m", "--replace"});
    EXPECT_EQ(Run({"model", "evaluate", "m", "--x=-", "--target=label"}, {}, ReadText(table)).out, loss + "\n");
    Words words{"model"};
    words.insert(words.end(), command.begin(), command.end());
    words.insert(words.end(), {"--x", table});
    EXPECT_THAT(Out(words), HasSubstr(loss));
    ExpectAsInKeras(Result({"function", "call", "m", table}), "trained");
  }
  EXPECT_THAT(Err({"model", "fit", "m", "--x", table, "--target=kind"}), HasSubstr("no column named 'kind'"));
  EXPECT_THAT(Err({"model", "fit", "m", "--x", table}), HasSubstr("--y DATA or as --target COLUMN"));
  EXPECT_THAT(Err({"model", "fit", "m", "--x", File(".npz:labels"), "--target=label"}), HasSubstr("not a table"));
}

TEST_P(TextModel, PredictsAndTrainsInCppAsKerasDoes) {
  const Model model = session_.LoadModel(File(".keras"));
  std::vector<Array> columns;
  for (const TensorInfo& input : model.Describe().inputs) {
    columns.push_back(ctl::ReadValue(File(".csv:columns=" + input.name),
                                     [&] { return ctl::Destination{.dtype = input.dtype, .shape = input.shape}; }));
  }
  ExpectAsInKeras(model.PredictAll(columns).at(0), "predictions");
  const Logs logs = model.TrainOnBatch({.x = {columns.begin(), columns.end()}, .y = {ValueIn(File(".npz:labels"))}});
  EXPECT_NEAR(logs.at("loss"), ValueIn(File(".npz:loss")).Item<double>(), 1e-5);
  ExpectAsInKeras(model.PredictAll(columns).at(0), "trained");
}

INSTANTIATE_TEST_SUITE_P(Recorded, TextModel, ::testing::Values("tabular", "classifier", "space_model"));

}  // namespace
}  // namespace tensord
