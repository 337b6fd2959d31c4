#include "tests/client/local_files.h"
#include "tests/client/matchers.h"
#include "tests/client/tensorctl.h"

namespace tensord {
namespace {

using ::testing::HasSubstr;

class TensorctlFiles : public Tensorctl {
 protected:
  std::string File(const std::string& name, const std::string& text) const {
    WriteText(folder_ / name, text);
    return folder_ / name;
  }
};

TEST_F(TensorctlFiles, TextFitsWhereItGoes) {
  const std::string row = File("row.csv", "a;b\n1;0,1\n");
  const std::string whole = File("whole.json", "[1, 2]");
  Out({"placeholder", "None,2", "--dtype=float64", "--as=x"});
  Out({"function", "create", "x * 3", "--input=x", "--as=f"});
  const std::string tripled = "3.0,0.30000000000000004\n";
  EXPECT_EQ(Out({"eval", "x * 3", "--feed=x=" + row, "--format=csv"}), tripled);
  EXPECT_EQ(Out({"eval", "f(new)", "--feed=new=" + row, "--format=csv"}), tripled);
  EXPECT_EQ(Out({"function", "call", "f", row, "--format=csv"}), tripled);
  EXPECT_EQ(Out({"function", "call", "f", "--feed=x=" + row, "--format=csv"}), tripled);
  EXPECT_EQ(Run({"eval", "x * 3", "--feed=x=-:decimal=comma", "--format=csv"}, {}, "1;0,1").out, tripled);

  EXPECT_EQ(Out({"variable", "--file", whole, "--dtype=uint8", "--as=v"}), "v  uint8  (2,)  variable\n");
  EXPECT_EQ(Out({"assign", "v", "--file", File("new.txt", "3\n4\n")}), "");
  EXPECT_EQ(Out({"eval", "v"}), "[3 4]\n");
  EXPECT_THAT(Err({"assign", "v", "--file", row}), HasSubstr("row.csv: line 2, column 2: uint8 cannot hold 0.1;"));
  EXPECT_EQ(Out({"cast-to-floatx", whole}), "[1. 2.]\n");
  Out({"object", "create", "--as=o"});
  EXPECT_THAT(Out({"object", "add-variable", "o", "k", "--file", row}), HasSubstr("float32  (2,)"));
  Out({"config", "set", "--floatx=float64"});
  EXPECT_EQ(Out({"variable", "--file", row, "--as=w"}), "w  float64  (2,)  variable\n");
}

TEST_F(TensorctlFiles, AModelTakesTheSameDigitsFromAnyFormat) {
  const std::string digits = "tests/data/models/digits-test.npz";
  const std::string table = folder_ / "digits.csv";
  Out({"model", "load", "tests/data/models/digits.keras", "--as=m"});
  Out({"eval", "concatenate([reshape(x, (-1, 64)), y[:, None]], axis=1)", "--feed=x=" + digits + ":x",
       "--feed=y=" + digits + ":y", "--out", table});
  EXPECT_EQ(Out({"eval", "argmax(m(x), axis=1)[:8]", "--feed=x=" + table + ":columns=1-64"}), "[0 8 8 9 8 3 7 5]\n");
  EXPECT_EQ(Out({"model", "evaluate", "m", "--x", table + ":columns=1-64", "--y", table + ":columns=65"}),
            Out({"model", "evaluate", "m", "--x", digits + ":x", "--y", digits + ":y"}));
}

TEST_F(TensorctlFiles, FeedsArePairedByTheNamesOfTheirColumns) {
  const std::string first = File("first.csv", "a,b,c\n1,2,3\n");
  const auto second = [&](const std::string& text, const std::string& options = "", const std::string& earlier = "") {
    return Words{"eval", "p * 0 + q", "--feed=p=" + first + earlier, "--feed=q=" + File("second.csv", text) + options};
  };
  for (const char* text : {"c,a,b\n6,4,5\n", "\"B\"; C ;A\n5;6;4\n", ",c,b,a\n0,6,5,4\n", "# c b a\n6 5 4\n",
                           "x,y,z\n4,5,6\n", "4,5,6\n"}) {
    EXPECT_EQ(Out(second(text)), "[4 5 6]\n") << text;
  }
  EXPECT_EQ(Out(second("c,a,b\n9,9,9\n6,4,5\n", ":lines=3-")), "[4 5 6]\n");
  EXPECT_EQ(Out(second("c,b,a\n6,5,4\n", ":columns=2-3", ":columns=1-2")), "[4 5]\n");
  EXPECT_EQ(Out(second("b,a,c\n5,4,6\n", ":columns=2,1", ":columns=2,1")), "[5 4]\n");
  EXPECT_EQ(Out(second("a,b,c\n4,5,6\n", "", ":columns=c,a,b")), "[6 4 5]\n");
  for (const char* order : {":columns=c,b,a", ":columns=3,2,1"}) {
    EXPECT_EQ(Out(second("a,b,c\n4,5,6\n", order)), "[6 5 4]\n") << order;
  }
  EXPECT_THAT(Err(second("c,b,a\n6,5,4\n", ":columns=1-2", ":columns=1-2")),
              HasSubstr("gives 'c,b' here but 'a,b' there; choose the columns by their names"));
  EXPECT_THAT(Err(second("b,a,a\n4,5,6\n", "", ":columns=1,1,2")), HasSubstr("several are named 'a'"));

  for (const char* input : {"--as=x", "--as=y"}) Out({"placeholder", "3", input});
  Out({"function", "create", "y - x", "--input=x", "--input=y", "--as=f"});
  const std::string turned = File("turned.csv", "c,b,a\n3,2,1\n");
  EXPECT_EQ(Out({"function", "call", "f", first, turned}), "[0. 0. 0.]\n");
  EXPECT_EQ(Out({"function", "call", "f", first, "--feed=y=" + turned}), "[0. 0. 0.]\n");
}

TEST_F(TensorctlFiles, ValidationDataTakesTheOrderOfTheTrainingData) {
  Out({"placeholder", "None,2", "--as=input"});
  Out({"layer", "create", "Dense",
       R"({"units": 2, "kernel_initializer": {"class_name": "Identity", "config": {"gain": 2}}})"});
  Out({"model", "create", "dense", "--input=input", "--as=m"});
  Out({"model", "compile", "m", "--loss=mse", "--optimizer=sgd"});
  const std::string x = File("x.csv", "a,b\n1,3\n");
  const std::string y = File("y.csv", "c,d\n2,6\n");
  const std::string turned_x = File("turned_x.csv", "b,a\n5,4\n");
  const std::string turned_y = File("turned_y.csv", "d,c\n10,8\n");
  for (Words data : {
           Words{"--x", x, "--validation-x", turned_x, "--validation-y", File("y2.csv", "c,d\n8,10\n")},
           Words{"--x", x, "--validation-x", File("x2.csv", "a,b\n4,5\n"), "--validation-y", turned_y},
           Words{"--x", x, "--validation-x=v[None]", "--feed=v=" + turned_x, "--validation-y", turned_y},
           Words{"--x=t[None]", "--validation-x=v[None]", "--feed=v=" + turned_x, "--feed=t=" + x, "--validation-y",
                 turned_y},
       }) {
    data.insert(data.begin(), {"model", "fit", "m", "--y", y});
    EXPECT_EQ(Out(data), "epoch 1/1  loss 0  val_loss 0\n") << ::testing::PrintToString(data);
  }
  const std::string doubled = File("doubled.csv", "b,a\n6,2\n");
  for (const char* command : {"evaluate", "train-on-batch"}) {
    EXPECT_EQ(Out({"model", command, "m", "--x", x, "--y=d[None]", "--feed=d=" + doubled}), "loss 0\n") << command;
  }
}

TEST_F(TensorctlFiles, NoResultOverwritesAnother) {
  EXPECT_THAT(Err({"eval", "1", "2", "--out", folder_ / "a.csv", "--out", folder_ / "./a.csv"}),
              HasSubstr("two results would go to"));
  EXPECT_EQ(Out({"eval", "1", "2", "--out=/dev/null", "--out=/dev/null"}), "");
}

TEST_F(TensorctlFiles, APartialRestoreWarnsUnlessThatIsExpected) {
  Out({"object", "create", "--as=m"});
  Out({"object", "add-variable", "m", "saved", "--value=1.0"});
  const std::string prefix = folder_ / "c";
  Out({"checkpoint", "save", "m", prefix});
  const auto restore = [&](Words flags) {
    flags.insert(flags.begin(), {"checkpoint", "restore", prefix, "--into=m"});
    return flags;
  };
  EXPECT_THAT(Out(restore({"--partial"})), HasSubstr("restored 1 variable"));

  Out({"object", "add-variable", "m", "added", "--value=2.0"});
  const auto warned = Run(restore({"--partial"}));
  EXPECT_EQ(warned.status, 0);
  EXPECT_THAT(warned.out, HasSubstr("missing  added"));
  EXPECT_THAT(warned.err, HasSubstr("tensorctl: warning: '" + prefix + "' has no value for"));
  EXPECT_THAT(Out(restore({"--expect-partial"})), HasSubstr("missing  added"));
  EXPECT_THAT(Out(restore({"--partial", "--keep-status=kept"})), HasSubstr("warning  '"));
  EXPECT_THAT(Out(restore({"--expect-partial", "--keep-status=muted"})), ::testing::Not(HasSubstr("warning  '")));
}

TEST_F(TensorctlFiles, ResultsAreWrittenInTheFormatOfTheName) {
  Out({"variable", "[[0.1, 2.0]]", "--as=a"});
  Out({"variable", "[7, 8]", "--as=b"});
  Out({"eval", "a", "a", "b", "--out", folder_ / "a.CSV", "--out", folder_ / "a.tsv", "--out", folder_ / "b.json"});
  EXPECT_EQ(ReadText(folder_ / "a.CSV"), "0.1,2.0\n");
  EXPECT_EQ(ReadText(folder_ / "a.tsv"), "0.1\t2.0\n");
  EXPECT_EQ(ReadText(folder_ / "b.json"), "{\"dtype\": \"int32\", \"shape\": [2], \"int_values\": [7, 8]}\n");

  Out({"eval", "a", "b", "--out", folder_ / "named.npz"});
  Out({"eval", "split(b, 2)", "--out", folder_ / "list", "--format=npz"});
  const std::string response = File("response.json", Out({"eval", "a", "b", "--json"}));
  EXPECT_EQ(Out({"eval", "p", "q", "r == a", "--feed=p=" + folder_ / "named.npz:b",
                 "--feed=q=" + folder_ / "list:arr_1", "--feed=r=" + response + ":0"}),
            "[7 8]\n[8]\n[[ True  True]]\n");

  const std::string sparse = R"({"dtype": "float32", "shape": [3], "sparse": true, "indices": [1], "values": [2.5]})";
  const std::string feed = "--feed=s=" + File("sparse.json", sparse);
  EXPECT_EQ(Out({"eval", "s", feed, "--format=json"}), sparse + "\n");
  EXPECT_THAT(Err({"eval", "s", feed, "--format=csv"}), HasSubstr("to_dense"));
  EXPECT_THAT(Err({"eval", "b", "--update", "b=b + 1", "--format=xls"}), HasSubstr("not a format"));
  EXPECT_EQ(Out({"eval", "b"}), "[7 8]\n");
}

}  // namespace
}  // namespace tensord
