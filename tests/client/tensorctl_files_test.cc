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
