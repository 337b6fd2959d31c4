// Strings in arrays and in files, and the columns of a table by their names.

#include <string>
#include <vector>

#include "client/tensorctl/formats/json.h"
#include "client/tensorctl/formats/reader.h"
#include "client/tensorctl/formats/writer.h"
#include "tests/client/local_files.h"
#include "tests/client/matchers.h"
#include "tests/support/scratch_folder.h"

namespace tensord::ctl {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using Texts = std::vector<std::string>;

Array Column(const Texts& strings) { return {{std::ssize(strings), 1}, strings}; }

Destination Input(const std::string& name, DType dtype = DType::kString, std::int64_t width = 1) {
  return {.dtype = dtype, .shape = Shape{kUnknownSize, width}, .names = {name}};
}

Destinations People() { return {.inputs = {Input("age", DType::kFloat32), Input("city")}}; }

class TextFormats : public ::testing::Test {
 protected:
  // `name` may have options after it.
  std::vector<Array> Fed(const std::string& text, const Destinations& wanted, const std::string& name = "a.csv") const {
    WriteText(folder_ / name.substr(0, name.find(':')), text);
    ColumnPairing pairing;
    return ReadValues(folder_ / name, [&] { return wanted; }, pairing);
  }
  Array One(const std::string& text, const std::string& name = "a.csv",
            const Destination& wanted = Input("line")) const {
    return Fed(text, {.inputs = {wanted}}, name).at(0);
  }

  static std::string TextOf(Format format, const Array& value) {
    std::string bytes;
    WriteValues(format, Texts{"a"}, {&value, 1}, [&](std::string_view part) { bytes += part; });
    return bytes;
  }

  testing::ScratchFolder folder_;
};

TEST(StringArray, HoldsAnyBytes) {
  const Texts texts{"", "a\0"s, "\xff", "red"};
  const Array array({2, 2}, texts);
  EXPECT_EQ(array.dtype(), ParseDType("string"));
  EXPECT_EQ(array.size(), 4);
  EXPECT_EQ(array.ToVector<std::string>(), texts);
  EXPECT_EQ(array.StringAt(1), "a\0"s);
  EXPECT_EQ(array[-1], Array({2}, {"\xff", "red"}));
  EXPECT_EQ(array[1][1].Item<std::string>(), "red");
  EXPECT_EQ(Array("red").bytes(), "\3\0\0\0red"s);
  EXPECT_EQ(Array(DType::kString, {2, 2}, std::string(array.bytes())), array);
  EXPECT_EQ(Array({2, 0}, Texts())[1].shape(), Shape{0});

  EXPECT_ERROR(Array({3}, texts), INVALID_ARGUMENT, "takes 3 strings, but 4");
  for (const std::string& bytes : {""s, "\1\0\0"s, "\2\0\0\0a"s, "\1\0\0\0ab"s, "\0\0\0\0\0\0\0\0"s}) {
    EXPECT_ERROR(Array(DType::kString, {1}, bytes), INVALID_ARGUMENT, "each a length of 4 bytes");
  }
  EXPECT_ERROR(array.StringAt(4), INVALID_ARGUMENT, "outside");
  EXPECT_ERROR(array.ToVector<int>(), INVALID_ARGUMENT, "strings are not converted");
  EXPECT_ERROR(Array(1).Item<std::string>(), INVALID_ARGUMENT, "holds int32, not string");
  EXPECT_ERROR(Array::Sparse({2}, {0}, Array({1}, {"a"})), INVALID_ARGUMENT, "cannot be sparse");
}

TEST(StringArray, PrintsAsNumPyDoesAndNothingThatATerminalActsOn) {
  EXPECT_EQ(ToString(Array({2, 2}, {"a", "it's", "", "é \"b\" 'c'"})), "[['a' \"it's\"]\n ['' 'é \"b\" \\'c\\'']]");
  EXPECT_EQ(ToString(Array("\x1b[2J\r\n\t\\\0\x7f"s)), R"(\x1b[2J\r\n\t\\\x00\x7f)");
  EXPECT_EQ(ToString(Array({2}, {"\xc2\x9b\xe2\x80\xa8", "\x9b\xc0\x80\xed\xa0\x80\xe6\x98"})),
            R"(['\u009b\u2028' '\x9b\xc0\x80\xed\xa0\x80\xe6\x98'])");
  EXPECT_EQ(ToString(Array({1001}, Texts(1001, "a"))), "['a' 'a' 'a' ... 'a' 'a' 'a']");
  EXPECT_EQ(ToString(Array({18}, Texts(18, "é"))).find('\n'), std::string::npos);
  EXPECT_NE(ToString(Array({19}, Texts(19, "é"))).find('\n'), std::string::npos);
}

TEST_F(TextFormats, ColumnsGoToTheInputsOfTheirNames) {
  for (const std::string text : {
           "age,city\n1.5,007\n40,\"Lagos, \"\"I\"\"\"\n",
           "\ufeffCity,note,AGE\r\n007,\"a\r\nb\",1.5\r\n\r\n\"Lagos, \"\"I\"\"\",#,40\r\n,,\r\n",
           "sep=;\ncity;age\n007;1,5\nLagos, \"I\"; 40 \n",
           "People of 2024\n# It's \"raw\n\n,age,city,\n0,1.5,007,\n1,40,\"Lagos, \"\"I\"\"\",\n",
           "\"age\"\t\"city\"\r\r\n\"1.5\"\t\"007\"\r\r\n40\tLagos, \"I\"",
           "age, city\n1.5, 007\n40, \"Lagos, \"\"I\"\"\"\n",
           "age  city\n1.5  007\n 40  \"Lagos, \"\"I\"\"\"\n",
       }) {
    EXPECT_THAT(Fed(text, People()), ElementsAre(Array({2, 1}, {1.5F, 40.0F}), Column({"007", "Lagos, \"I\""})))
        << text;
  }
}

TEST_F(TextFormats, TextStaysExactlyAsItIs) {
  EXPECT_EQ(
      Fed("city,age\n#1,1\n NA ,2\n,3\n\" a\r\nb \",NA\n5\" disk,5\ncity,6\n1.50,7\n", People(), "a.csv:missing=0")[1],
      Column({"#1", " NA ", "", " a\r\nb ", "5\" disk", "city", "1.50"}));
  EXPECT_ERROR(One("line\ncaf\xe9\n"), INVALID_ARGUMENT, "line 2, column 1: the text is not UTF-8");
  EXPECT_EQ(One("line\ncaf\xe9\n", "a.csv:encoding=windows-1252"), Column({"café"}));
  EXPECT_EQ(One("line\ncaf\xe9\n", "a.csv:encoding=bytes"), Column({"caf\xe9"}));
}

TEST_F(TextFormats, WhatIsWrongWithATableIsNamed) {
  EXPECT_ERROR(Fed("age,town\n1,a\n", People()), INVALID_ARGUMENT,
               "no column named 'city', and its header has 'age', 'town'");
  EXPECT_ERROR(Fed("1,a\n2,b,c\n", People()), INVALID_ARGUMENT,
               "no column named 'age', 'city', and it starts with '1,a'");
  EXPECT_ERROR(Fed("age,city,city\n1,a,b\n", People()), INVALID_ARGUMENT, "2 columns are named 'city'");
  EXPECT_ERROR(Fed("age,city\n1,\"a\nb\"\nold,b\n", People()), INVALID_ARGUMENT,
               "line 4, column 1: 'old' is not a number");
  EXPECT_ERROR(Fed("age,city\n,a\n", People()), INVALID_ARGUMENT, "line 2, column 1: the value is missing");
  EXPECT_ERROR(Fed("age,city\n1,a, b\n", People()), INVALID_ARGUMENT, "line 2: the number of cells is 3");
  EXPECT_ERROR(Fed("age,city\n1\n", People()), INVALID_ARGUMENT, "line 2: the number of cells is 1");
  EXPECT_ERROR(Fed("age,city\n1,\"a\n", People()), INVALID_ARGUMENT, "line 2: a quote is opened");
  EXPECT_ERROR(Fed("age,city\n1,\"a \\\"b\\\"\"\n", People()), INVALID_ARGUMENT, "goes on after its closing quote");
  EXPECT_ERROR(Fed("age,city\n,\n1,a\n", People()), INVALID_ARGUMENT, ":empty-rows=skip");
  EXPECT_ERROR(Fed("age,city\n", People()), INVALID_ARGUMENT, "no rows of data");
  EXPECT_ERROR(Fed("age,city\n1,a\n", People(), "a.csv:dtype=int8"), INVALID_ARGUMENT, "leave out :dtype=");
}

TEST_F(TextFormats, AnInputOfSeveralElementsHasNumberedColumns) {
  const Destinations wanted{.inputs = {Input("p", DType::kInt32, 2), Input("p_9")}};
  for (const char* header : {"p_1,p_9,p_0", "p[2],p_9,p[1]"}) {
    EXPECT_THAT(Fed(header + "\n2,a,1\n"s, wanted), ElementsAre(Array({1, 2}, {1, 2}), Column({"a"}))) << header;
  }
  EXPECT_ERROR(Fed("p,p_9\n1,a\n", wanted), INVALID_ARGUMENT, "columns named p_0, p_1 and so on");
}

TEST_F(TextFormats, TheKeyOfAnInputComesBeforeTheNameOfItsLayer) {
  EXPECT_THAT(KeysOfInputs(R"({"input_layers": {"city": ["input_layer", 0, 0], "more": [["a", 0, 0]]}})"),
              ElementsAre(::testing::Pair("input_layer", "city")));
  EXPECT_TRUE(KeysOfInputs(R"({"input_layers": ["input_layer", 0, 0]})").empty());
  Destination city = Input("city");
  city.names.emplace_back("input_layer");
  EXPECT_EQ(One("input_layer,city\na,b\n", "a.csv", city), Column({"b"}));
  EXPECT_EQ(One("input_layer,town\na,b\n", "a.csv", city), Column({"a"}));
}

TEST_F(TextFormats, TargetsAreColumnsToo) {
  const Destination label{.shape = Shape{kUnknownSize, 3}, .names = {"label"}};
  EXPECT_THAT(Fed("review,label\ngood,2\n", {{Input("line")}, {label}}),
              ElementsAre(Column({"good"}), Array({1}, {2})));
  EXPECT_THAT(Fed(",x,label,y\n0,1,0,2\n1,3,1,4\n", {{Input("x", DType::kInt32, 2)}, {label}}),
              ElementsAre(Array({2, 2}, {1, 2, 3, 4}), Array({2}, {0, 1})));
  EXPECT_ERROR(Fed("line,kind\ngood,2\n", {{Input("line")}, {label}}), INVALID_ARGUMENT, "no column named 'label'");
}

TEST_F(TextFormats, AnInputOfNumbersTakesAllOfATableThatFits) {
  EXPECT_EQ(One("x,y\n1,2\n", "a.csv", Input("x", DType::kInt32, 2)), Array({1, 2}, {1, 2}));
  EXPECT_EQ(One("y,x\n1,2\n3,4\n", "a.csv", Input("x", DType::kInt32)), Array({2, 1}, {2, 4}));
  EXPECT_EQ(One("y,x\n#a,2\nb,4\n", "a.csv", Input("x", DType::kInt32)), Array({2, 1}, {2, 4}));
}

TEST_F(TextFormats, OneInputOfStringsTakesOneColumn) {
  const Array wanted = Column({"Good, and long", "", "# of \"stars\""});
  for (const char* text :
       {"line\nGood, and long\n\n# of \"stars\"\n\n", "Text\r\n\"Good, and long\"\r\n\"\"\r\n# of \"stars\"",
        "Good, and long\n\n# of \"stars\"\n", "id;line\n1;Good, and long\n2;\n3;# of \"stars\"\n"}) {
    EXPECT_EQ(One(text), wanted) << text;
  }
  EXPECT_EQ(One("Good, and long"), Column({"Good, and long"}));
  EXPECT_EQ(One("a\nb\na\n"), Column({"a", "b", "a"}));
  EXPECT_EQ(One("Wow\n\"So\", he said\n\"[a]\"\n", "a.txt"), Column({"Wow", "\"So\", he said", "\"[a]\""}));
  EXPECT_EQ(One("[a] b\nc [d]\n"), Column({"[a] b", "c [d]"}));

  EXPECT_ERROR(One("review\nso good\n"), INVALID_ARGUMENT,
               "'review' could be a header, though not 'line'; add :lines=2-");
  EXPECT_EQ(One("review\nso good\n", "a.csv:lines=2-"), Column({"so good"}));
  EXPECT_EQ(One("review\nso good\n", "a.csv:lines=1-"), Column({"review", "so good"}));
  EXPECT_ERROR(One("so good\nline\nso bad\n"), INVALID_ARGUMENT, "line 2: 'line' could be a header below a title");
  EXPECT_ERROR(One("review,stars\nso good,5\n"), INVALID_ARGUMENT, "no column named 'line'");
  EXPECT_EQ(One("review,stars\nso good,5\n", "a.csv:columns=review"), Column({"so good"}));
  EXPECT_ERROR(One("The review,stars\nso good,5\n", "a.csv:columns=1"), INVALID_ARGUMENT, "could be a header");
  EXPECT_ERROR(One("My films\nreview,stars\nso good,5\nbad,1\n"), INVALID_ARGUMENT, "line 2: the number of cells is 2");
  EXPECT_EQ(One("a, b\nc, d\n", "a.csv:separator=none"), Column({"a, b", "c, d"}));
}

TEST_F(TextFormats, StringsThatAreWrittenReadBackExactly) {
  const Texts texts{"sep=,", "007", " a ", "a,b;c", "\"q\"", "l\r\nm\n", "é映😀", "#", "NaN", "\t", "\x1b", ""};
  for (const Shape& shape : {Shape{12}, Shape{4, 3}, Shape{1, 12}}) {
    const Array array(shape, texts);
    const Destination wanted{.dtype = DType::kString, .shape = shape};
    EXPECT_EQ(One(TextOf(Format::kCsv, array), "a.csv", wanted), array);
    EXPECT_EQ(One(TextOf(Format::kTsv, array), "a.tsv", wanted), array);
    for (const Format format : {Format::kJson, Format::kNpy, Format::kNpz}) {
      EXPECT_EQ(One(TextOf(format, array), "a", {}), array);
    }
  }
  for (const Array& array : {Array("\xff\0a"s), Array({0, 2}, Texts()), Array({2}, {"1", "2"}), Array("")}) {
    for (const Format format : {Format::kJson, Format::kNpy}) EXPECT_EQ(One(TextOf(format, array), "a", {}), array);
  }
  EXPECT_EQ(TextOf(Format::kCsv, Array({1, 3}, {"a b", "c,\"d\"", ""})), "a b,\"c,\"\"d\"\"\",\"\"\n");
  EXPECT_EQ(TextOf(Format::kTxt, Column({"a, b", "\"c\""})), "a, b\n\"c\"\n");
  EXPECT_EQ(TextOf(Format::kJson, Array("é\n")), R"({"dtype": "string", "shape": [], "values": ["é\n"]})"
                                                 "\n");
  EXPECT_ERROR(TextOf(Format::kTxt, Array("a\nb")), INVALID_ARGUMENT, "has a line break");
  EXPECT_ERROR(TextOf(Format::kNpy, Array("a\0"s)), INVALID_ARGUMENT, "ends in a NUL");
}

TEST_F(TextFormats, JsonHasStringsWhereTheyAreWantedOrAreNoNumbers) {
  EXPECT_EQ(One(R"([["007"], ["1"]])", "a.json"), Column({"007", "1"}));
  EXPECT_EQ(One(R"(["007", "a\u0000"])", "a.json", {}), Array({2}, Texts{"007", "a\0"s}));
  EXPECT_EQ(One(R"({"values": [{"dtype": "string", "shape": ["1"], "stringValues": ["/w=="]}]})", "a.json", {}),
            Array({1}, {"\xff"}));
  EXPECT_EQ(One(R"({"dtype": "string", "data": "AQAAAGE="})", "a.json", {}), Array("a"));
  EXPECT_ERROR(One(R"(["a", 7])", "a.json"), INVALID_ARGUMENT, "[1]: 7 is not a string");
}

TEST_F(TextFormats, NumPysStringsAreReadAndWrittenAsItDoes) {
  const auto recorded = [](const std::string& name) { return ReadText("tests/client/data/" + name + ".npy"); };
  const Array words({2, 2}, {"a", "", "é映😀", "Ā"});
  EXPECT_EQ(One(recorded("str_big_endian_fortran"), "a.npy"), words);
  EXPECT_EQ(TextOf(Format::kNpy, words), recorded("str"));
  EXPECT_EQ(One(recorded("bytes"), "a.npy"), Array({2}, Texts{"\xff\0a"s, "b"}));
  EXPECT_EQ(TextOf(Format::kNpy, One(recorded("bytes"), "a.npy")), recorded("bytes"));
  EXPECT_ERROR(One(recorded("objects"), "a.npy"), INVALID_ARGUMENT, "astype(str)");
  EXPECT_ERROR(One(recorded("str"), "a.npy:dtype=int32"), INVALID_ARGUMENT, "strings are not converted");
}

}  // namespace
}  // namespace tensord::ctl
