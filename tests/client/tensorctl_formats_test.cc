#include <cmath>
#include <limits>

#include "client/tensorctl/formats/reader.h"
#include "client/tensorctl/formats/writer.h"
#include "tests/client/local_files.h"
#include "tests/client/matchers.h"
#include "tests/support/scratch_folder.h"

namespace tensord::ctl {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

Array Sample() { return Array({2, 3}, {1.5F, -2.25F, 3.0F, 4000.5F, 5.0F, 0.125F}); }

Array ReadFile(const std::string& file, const Destination& destination = {}) {
  return ReadValue(file, [&] { return destination; });
}

class Formats : public ::testing::Test {
 protected:
  // `name` may have options after it.
  Array Read(const std::string& name, const std::string& text, const Destination& destination = {}) const {
    WriteText(folder_ / name.substr(0, name.find(':')), text);
    return ReadFile(folder_ / name, destination);
  }
  Array Csv(const std::string& text, const std::string& options = "", const Destination& destination = {}) const {
    return Read("a.csv" + options, text, destination);
  }
  Array Json(const std::string& text, const std::string& options = "", const Destination& destination = {}) const {
    return Read("a.json" + options, text, destination);
  }

  void ExpectRefused(const std::string& text, const std::string& place, const std::string& remedy,
                     const std::string& options = "") const {
    EXPECT_THAT(ErrorOf([&] { Csv(text, options); }), AllOf(IsError("INVALID_ARGUMENT", place), HasSubstr(remedy)))
        << text;
  }

  static std::string Written(Format format, const std::vector<Array>& values) {
    std::string bytes;
    WriteValues(format, std::vector{"a"s, "b"s}, values, [&](std::string_view part) { bytes += part; });
    return bytes;
  }

  testing::ScratchFolder folder_;
};

TEST_F(Formats, WhatNumpyAndPandasSaveIsTheSame) {
  const std::vector<std::string> names = NamesIn("tests/data/feeds/same");
  EXPECT_EQ(names.size(), 11);
  for (const std::string& name : names) EXPECT_EQ(ReadFile("tests/data/feeds/same/" + name), Sample()) << name;
}

TEST_F(Formats, TablesAsPeopleSaveThemAreTheSame) {
  for (const std::string text : {
           "1.5,-2.25,3\n4000.5,5,0.125\n",
           "1.5,-2.25,3\r4000.5,5,0.125",
           "\ufeff1.5,-2.25,3\r\n\r\n  \r\n4000.5,5,0.125\r\n\r\n",
           "1.5, -2.25, +3, \n4.0005e3, 5., .125, \n,,,\n",
           "\"1.5\",\"-2.25\",\"3\"\n\"4,000.5\",\"5\",\"0.125\"\n",
           "1,5;-2,25;3\n4.000,5;5;0,125\n",
           "1,5;\u22122,25;3;\n4\u00a0000,5;5;0,125;\n",
           "1.5;-2.25;3\n4'000.5;5;0.125\n",
           "1,5\t-2,25\t3\n4 000,5\t5\t0,125\n",
           "   1.5  -2.25      3\n4000.5      5  0.125\n",
           "1,5 -2,25 3\n4000,5 5 0,125\n",
           "|1.5|-2.25|3|\n|4000.5|5|0.125|\n",
           "sep=;\n1,5;-2,25;3\n4000,5;5;0,125\n",
           "# It's \"raw\n1.5,-2.25,3\n#1,2,3\n4000.5,5,0.125\n",
           "Report 2024,,\n,,\nx1,x2,Na\n1.5,-2.25,3\n4000.5,5,0.125\n",
           "Results of run 7\n1.5,-2.25,3\n4000.5,5,0.125\n",
           "Exported;2024-01-05\nRows;2\n\na;b;c\n1,5;-2,25;3\n4000,5;5;0,125\n",
           ",a,b,c\n,1.5,-2.25,3\n,4000.5,5,0.125\n",
           "\"\",\"a\",\"b\",\"c\"\n\"1\",1.5,-2.25,3\n\"2\",4000.5,5,0.125\n",
           ",a,b,c\nfirst,1.5,-2.25,3\nsecond,4000.5,5,0.125\n",
           "Unnamed: 0,a,b,c\n0,1.5,-2.25,3\n1,4000.5,5,0.125\n",
       }) {
    EXPECT_EQ(ErrorOf([&] { EXPECT_EQ(Csv(text), Sample()) << text; }), "no error") << text;
  }
  EXPECT_EQ(Csv("\xfe\xff\0"
                "7\0\n\0"
                "8"s),
            Array({2}, {7, 8}));
}

TEST_F(Formats, ACommaMaySeparateOrBePartOfANumber) {
  for (const char* text : {"1,5\n2,25\n", "1,5\n2\n", "1,234.5\n2,345.5\n", "1.234,5\n", "1 234\n2 345\n"}) {
    ExpectRefused(text, "line 1: ", ":separator=none");
  }
  ExpectRefused("Weight, kg\n1,5\n2,25\n", "line 2: '1,5' could be one number or 2", ":separator=comma");
  const Array column({2}, {1.5F, 2.25F});
  const Array matrix({2, 2}, {1, 5, 2, 25});
  EXPECT_EQ(Csv("1,5\n2,25\n", ":separator=none"), column);
  EXPECT_EQ(Csv("1,5\n2,25\n", ":decimal=comma"), column);
  EXPECT_EQ(Csv("\"1,5\"\n\"2,25\"\n"), column);
  EXPECT_EQ(Csv("1,5\n2,25\n", "", {.shape = Shape{kUnknownSize}}), column);
  EXPECT_EQ(Csv("1,5\n2,25\n", ":separator=comma"), matrix);
  EXPECT_EQ(Csv("1,5\n2,25\n", ":decimal=point"), matrix);
  EXPECT_EQ(Csv("a,b\n1,5\n2,25\n"), matrix);
  EXPECT_EQ(Csv("1, 5\n2, 25\n"), matrix);
  EXPECT_EQ(Csv("1,5\n2,25\n", "", {.shape = Shape{kUnknownSize, 2}}), matrix);
  EXPECT_EQ(Csv(" 1 ,5\n 2 ,25\n"), matrix);
  ExpectRefused("1,5\t\n2,25\t\n", "line 1: ", ":separator=none");
  ExpectRefused("1,5,2,30\n3,05,4,10\n", "line 2: '3,05' could be one number or 2", ":separator=comma");
  ExpectRefused("a,b\n1,5,2,5\n", "line 1: the header has 2 names", ":lines=2-");
}

TEST_F(Formats, AMarkMayBeDecimalOrGroupThousands) {
  for (const char* text : {"1.250;7\n", "1,250;7\n", "\"1,250\",7\n", "1.250\n7\n", "1.250\t1\n7\t2\n"}) {
    ExpectRefused(text, "line 1, column 1: ", ":decimal=point or :decimal=comma");
  }
  EXPECT_EQ(Csv("1.250;7\n", ":decimal=comma"), Array({2}, {1250, 7}));
  EXPECT_EQ(Csv("1.250;7\n", ":decimal=point"), Array({2}, {1.25F, 7.0F}));
  EXPECT_EQ(Csv("1.250;0.125\n"), Array({2}, {1.25F, 0.125F}));
  EXPECT_EQ(Csv("1.250;1.000.000\n"), Array({2}, {1250, 1'000'000}));
  EXPECT_EQ(Csv("1.250\n2.125\n", ":decimal=comma"), Array({2}, {1250, 2125}));
  for (const char* text : {"1.250\n2.125\n", "1.250,2.125\n", "1.250 2.125\n"}) {
    EXPECT_EQ(Csv(text), Array({2}, {1.25F, 2.125F})) << text;
  }
  ExpectRefused("1.5;2\n3;4,5\n", "line 2, column 2: '4,5'", "decimal point");
}

TEST_F(Formats, NoRowIsSkippedOrKeptInDoubt) {
  ExpectRefused("1.5,2..5,3\n4,5,6\n", "line 1, column 2: '2..5' is not a number", ":lines=2-");
  ExpectRefused("abc,2,3\n4,5,6\n", "line 1, column 1: 'abc'", ":lines=2-");
  ExpectRefused("id,7,3\n1,5,6\n", "line 1: 'id,7,3' could be a header", ":lines=2-", ":columns=2-");
  ExpectRefused("1O\n2\n3\n", "line 1, column 1: '1O'", ":lines=2-");
  ExpectRefused("O.5\n2\n3\n", "line 1: 'O.5' could be a header or a mistyped number", ":lines=2-");
  ExpectRefused("about 1.5\n2.5\n3.5\n", "line 1: ", "mistyped");
  ExpectRefused("#DIV/0!,2,3\n4,5,6\n", "line 1, column 1: '#DIV/0!'", "correct it");
  ExpectRefused("a,b\nlow,high\n1,2\n", "line 2: 'low,high' has no numbers", ":lines=3-");
  ExpectRefused("a,b\n1,2\nTotal,2\n", "line 3, column 1: 'Total'", ":lines=2-2");
  for (const char* text : {"0,1,2\n7,8,9\n", "2020;2021\n5;6\n", "400,410\n0.5,0.5\n1.5,2.5\n", "0\n0.5\n1.5\n"}) {
    ExpectRefused(text, "could be a header of numbers", ":lines=2- to the file's name to skip it, or :lines=1-");
  }
  EXPECT_EQ(Csv("0,1,2\n7,8,9\n", ":lines=2-"), Array({3}, {7, 8, 9}));
  EXPECT_EQ(Csv("0,1,2\n7,8,9\n", ":lines=1-"), Array({2, 3}, {0, 1, 2, 7, 8, 9}));
  EXPECT_EQ(Csv("0,1,2\n3,4,5\n"), Array({2, 3}, {0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(Csv("0\n1\n0\n"), Array({3}, {0, 1, 0}));
  EXPECT_EQ(Csv("a,b\nkg,m\n1,2\nTotal,2\n", ":lines=3-3"), Array({2}, {1, 2}));
}

TEST_F(Formats, GapsAreRefusedOrFilled) {
  ExpectRefused("1,,3\n4,5,6\n", "line 1, column 2: the value is missing", ":missing=nan");
  ExpectRefused("1,2,\n4,5,6\n", "line 1, column 3", "missing");
  ExpectRefused("a,b,c\n1,2,\n4,5,\n", "line 2, column 3", "missing");
  ExpectRefused("a\tb\n1\t\n\t2\n", "line 2, column 2", "missing");
  ExpectRefused("NA\n2\n", "line 1, column 1", "missing (NA)");
  ExpectRefused("a\n1\n\"\"\n2\n", "line 3, column 1", "missing");
  ExpectRefused("1,2,3\n\n4,5\n", "line 3: the number of cells is 2, but 3 in line 1", "mend");
  ExpectRefused("1,2,3\n4,5,6,7\n", "line 2: the number of cells is 4", "mend", ":missing=0");
  ExpectRefused("a,b\n,\n1,2\n", "line 2: its cells are all empty", ":empty-rows=skip");
  EXPECT_EQ(Csv("a;b\n1;2\n;\n3;4\n", ":empty-rows=skip"), Array({2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(Csv("a;b\n1;NA\n;\n3;4\n", ":missing=0"), Array({3, 2}, {1, 0, 0, 0, 3, 4}));
  EXPECT_EQ(Csv("1,,-inf\n", ":missing=nan"), Array({3}, {1.0F, kNan, -kInfinity}));
  ExpectRefused("1,2\n\"3,4\n", "line 2", "never closed");
  ExpectRefused("a,b\n", "a.csv", "no rows of numbers");
  ExpectRefused("\r\n", "a.csv", "empty");
  ExpectRefused("1\0\n\0"s, "a.csv", "not text");
}

TEST_F(Formats, ABlankLineInASingleColumnIsAnEmptyCell) {
  for (const char* text : {"1\n\n3\n", "a\r\n1\r\n \r\n3\r\n\r\n", "Title\n\na\n1\n\n# A note\n3", "1\r\r3\r",
                           "\nsep=;\n1;\n\n3;\n", "1\r\r\n\r\r\n3\r\r\n"}) {
    EXPECT_EQ(Csv(text, ":missing=7"), Array({3}, {1, 7, 3})) << text;
    EXPECT_EQ(Csv(text, ":empty-rows=skip"), Array({2}, {1, 3})) << text;
    ExpectRefused(text, "it is blank, in a table of one column", ":empty-rows=skip or such as :missing=nan");
  }
  for (const char* text : {"\n2\n3\n", "a\n\n2\n3\n", "a,\n,\n2,\n3,\n"}) {
    EXPECT_EQ(Csv(text, ":missing=7"), Array({3}, {7, 2, 3})) << text;
  }
  EXPECT_EQ(Csv("1,5\n\n2,5\n", ":missing=nan:decimal=comma"), Array({3}, {1.5F, kNan, 2.5F}));
  EXPECT_EQ(Csv("a\n1\n\n3\n\n5\n", ":missing=7:lines=3-5"), Array({3}, {7, 3, 7}));
  EXPECT_EQ(Csv("a,b\n1,2\n\n3,4\n", ":missing=7:columns=b"), Array({2}, {2, 4}));
}

TEST_F(Formats, ColumnsAreChosenByNameOrNumber) {
  const std::string text = "day,net weight,size,kind\n2024-01-01 12:00,1.5,2,\"a, b\"\n2024-01-02 12:00,3,4,c\n";
  ExpectRefused(text, "line 2, column 1", ":columns=");
  EXPECT_EQ(Csv(text, ":columns=2-3"), Array({2, 2}, {1.5F, 2.0F, 3.0F, 4.0F}));
  EXPECT_EQ(Csv(text, ":columns=size,net weight"), Array({2, 2}, {2.0F, 1.5F, 4.0F, 3.0F}));
  EXPECT_EQ(Csv("a,b\n1,2\n3,4\n", ":columns=b,a:lines=3-"), Array({2}, {4, 3}));
  ExpectRefused(text, "named 'Size'", "the names are day, net weight, size, kind", ":columns=Size");
  ExpectRefused(text, "no column 5", "the last is 4", ":columns=2-5");
  ExpectRefused(text, "no column '0'", "from 1", ":columns=0");
  ExpectRefused(text, "'colums' is no option", "columns", ":colums=2");
  ExpectRefused(text, "no member 'size'", ":columns=size", ":size");
  ExpectRefused(",a\n17,1\n3,2\n", "column 1 has no name", ":columns=2-");
  EXPECT_EQ(Csv(",a\n17,1\n3,2\n", ":columns=2-"), Array({2}, {1, 2}));
}

TEST_F(Formats, TextTakesTheDTypeOfItsDestinationOrOfItsNumbers) {
  EXPECT_EQ(Csv("TRUE,False,true\n"), Array({3}, {true, false, true}));
  EXPECT_EQ(Csv("0.1\n", "", {.floatx = DType::kFloat64}), Array(0.1));
  EXPECT_EQ(Csv("9007199254740993\n-1\n"), Array({2}, {std::int64_t{9007199254740993}, std::int64_t{-1}}));
  EXPECT_EQ(Json("18446744073709551615"), Array(std::numeric_limits<std::uint64_t>::max()));
  EXPECT_EQ(Csv("1.0,2e2,3\n", "", {.dtype = DType::kUInt8}), Array({3}, std::vector<std::uint8_t>{1, 200, 3}));
  EXPECT_EQ(Json("[1, 2]", ":dtype=float64", {.dtype = DType::kInt8}), Array({2}, {1.0, 2.0}));

  ExpectRefused("0.5\n16777217\n", "line 2, column 1: float32 would round", ":dtype=float64");
  EXPECT_EQ(Csv("0.5\n16777217\n", ":dtype=float32"), Array({2}, {0.5F, 16777216.0F}));
  EXPECT_ERROR(Json("[0.5, 9007199254740993]", "", {.floatx = DType::kFloat64}), INVALID_ARGUMENT,
               "[1]: float64 would");
  EXPECT_ERROR(Json("[18446744073709551617]"), INVALID_ARGUMENT, "cannot hold");
  ExpectRefused("1\n2.5\n", "line 2, column 1", "int32 cannot hold 2.5", ":dtype=int32");
  ExpectRefused("256\n", "line 1", "uint8 cannot hold 256", ":dtype=uint8");
  ExpectRefused("9007199254740993.0\n", "line 1", "may have lost digits", ":dtype=int64");
  ExpectRefused("1e39\n", "line 1", "too large for float32");
  ExpectRefused("1e999\n", "line 1", "too large for float64", ":dtype=float64");
}

TEST_F(Formats, ATableTakesTheShapeOfItsDestinationIfItFits) {
  const auto shape = [&](const std::string& text, const std::optional<Shape>& wanted) {
    return Csv(text, "", {.shape = wanted}).shape();
  };
  EXPECT_EQ(shape("5\n", {}), Shape());
  EXPECT_EQ(shape("5\n", Shape{kUnknownSize}), Shape{1});
  EXPECT_EQ(shape("5,6,7,8\n", {}), Shape{4});
  EXPECT_EQ(shape("5,6,7,8\n", Shape{kUnknownSize, 4}), (Shape{1, 4}));
  EXPECT_EQ(shape("5,6,7,8\n", Shape{kUnknownSize, 2, kUnknownSize, 1}), (Shape{1, 2, 2, 1}));
  EXPECT_EQ(shape("5\n6\n", Shape{kUnknownSize, 1}), (Shape{2, 1}));
  EXPECT_EQ(shape("5\n6\n", Shape{kUnknownSize, 10}), Shape{2});
  EXPECT_EQ(shape("5;6;7\n8;9;1\n", Shape{3, 2}), (Shape{2, 3}));
  EXPECT_EQ(Csv("5,6,7,8\n", ":shape=-1,2").shape(), (Shape{2, 2}));
  ExpectRefused("5,6,7\n", "(3,)", "cannot be made (None, 2)", ":shape=-1,2");
}

TEST_F(Formats, JsonInItsSeveralForms) {
  EXPECT_EQ(Json("2.5"), Array(2.5F));
  EXPECT_EQ(Json("[[], []]").shape(), (Shape{2, 0}));
  EXPECT_EQ(Json("\ufeff// Saved.\n[NaN, -Infinity, \"Infinity\", \"2\"]"),
            Array({4}, {kNan, -kInfinity, kInfinity, 2.0F}));
  EXPECT_EQ(Json("[1, null]", ":missing=-1"), Array({2}, {1, -1}));
  EXPECT_EQ(Read("unnamed", "[[true], [false]]"), Array({2, 1}, {true, false}));
  EXPECT_EQ(Json(R"({"shape": [2, 1], "values": [1, 2]})", "", {.dtype = DType::kFloat64}), Array({2, 1}, {1.0, 2.0}));
  EXPECT_EQ(Json(R"({"dtype": "int32", "shape": ["1"], "data": "BwAAAA=="})"), Array({1}, {7}));
  EXPECT_EQ(Json(R"({"values": [{"dtype": "int32", "intValues": ["7"]}]})"), Array(7));
  EXPECT_EQ(Json(R"({"values": [{"dtype": "bool", "shape": ["0"]}, {"dtype": "float64", "values": [3]}]})", ":1"),
            Array(3.0));
  EXPECT_EQ(Json(R"({"instances": [[1, 2]]})"), Array({1, 2}, {1, 2}));
  EXPECT_EQ(Json(R"({"x NaN": [1], "y": [2]})", ":x NaN"), Array({1}, {1}));
}

TEST_F(Formats, BadJsonIsRefusedWithThePlace) {
  EXPECT_ERROR(Json("[[1, 2], [3]]"), INVALID_ARGUMENT, "ragged: [1] is an array of 1, but [0] is an array of 2");
  EXPECT_ERROR(Json("[[1, 2], [3, [4]]]"), INVALID_ARGUMENT, "[1][1] is an array of 1, but [0][0] is a single value");
  EXPECT_ERROR(Json(R"({"x": [[1], ["a"]]})"), INVALID_ARGUMENT, "x[1][0]: 'a' is not a number");
  EXPECT_ERROR(Json(R"(["1,234"])"), INVALID_ARGUMENT, "has a comma");
  EXPECT_ERROR(Json("[1, null]"), INVALID_ARGUMENT, "[1]: the value is missing");
  EXPECT_ERROR(Json(R"([{"a": 1}])"), INVALID_ARGUMENT, "[0] is an object");
  EXPECT_ERROR(Json("[1,\n2,]"), INVALID_ARGUMENT, "line 2");
  EXPECT_ERROR(Json("[1]\n[2]"), INVALID_ARGUMENT, "line 2");
  EXPECT_ERROR(Json(R"({"x": [1], "y": [2]})"), INVALID_ARGUMENT, "it holds x, y; choose one");
  EXPECT_ERROR(Json(R"({"x": [1], "x": [2]})"), INVALID_ARGUMENT, "has the key 'x' twice");
  EXPECT_ERROR(Json(R"({"shape": [3], "values": [1, 2]})"), INVALID_ARGUMENT, "its shape is (3,)");
  EXPECT_ERROR(Json(std::string(100'000, '[') + std::string(100'000, ']')), INVALID_ARGUMENT, "more than 64 deep");
}

TEST_F(Formats, ArchivesGiveTheChosenMember) {
  for (const std::string file : {"tests/data/feeds/stored.npz", "tests/data/feeds/compressed.npz"}) {
    EXPECT_EQ(ReadFile(file + ":x"), Sample());
    EXPECT_EQ(ReadFile(file + ":y:dtype=float32:shape=2,1"), Array({2, 1}, {7.0F, 8.0F}));
    EXPECT_ERROR(ReadFile(file), INVALID_ARGUMENT, "it holds x, y; choose one by adding such as :x");
    EXPECT_ERROR(ReadFile(file + ":z"), INVALID_ARGUMENT, "but no 'z'");
    EXPECT_ERROR(ReadFile(file + ":x:dtype=int32"), INVALID_ARGUMENT, "int32 cannot hold 1.5");
    EXPECT_ERROR(ReadFile(file + ":x:columns=1"), INVALID_ARGUMENT, "only dtype and shape");
    EXPECT_ERROR(Read("a.npz:x", ReadText(file).substr(0, 200)), INVALID_ARGUMENT, "cut short");
  }
  std::string changed = ReadText("tests/data/feeds/stored.npz");
  changed[changed.find("\7\0\0\0\0\0\0\0\x08"s)] = 9;
  EXPECT_ERROR(Read("a.npz:y", changed), INVALID_ARGUMENT, "damaged");
  EXPECT_ERROR(ReadFile("tests/data/models/digits.keras"), INVALID_ARGUMENT, "no .npy file in it");
}

TEST_F(Formats, APathMayHaveColons) {
  WriteText(folder_ / "12:30.csv", "5;6\n");
  EXPECT_EQ(ReadFile(folder_ / "12:30.csv"), Array({2}, {5, 6}));
  EXPECT_EQ(ReadFile(folder_ / "12:30.csv:columns=2"), Array(6));
  EXPECT_ERROR(ReadFile(folder_ / "absent.csv:columns=2"), NOT_FOUND, "absent.csv: ");
  EXPECT_TRUE(LooksLikeFile("absent.CSV:lines=2-"));
  EXPECT_FALSE(LooksLikeFile("x[:, 1:] / 2.5"));
  EXPECT_FALSE(LooksLikeFile("tests"));
}

template <class T>
Array Extremes() {
  if constexpr (std::integral<T>) {
    return Array({2, 2}, {std::numeric_limits<T>::min(), std::numeric_limits<T>::max(), T{1}, T{0}});
  } else {
    std::vector<T> elements;
    // Read as a double, the shortest form of the last rounds to the next float.
    for (const double each : {0.1, -0.0, 1.0 / 3, 65504.0, 6e-8, 1e-40, 5e-324, 1.125, double{kNan}, double{-kInfinity},
                              std::numeric_limits<double>::max(), double{7.038531e-26F}}) {
      elements.push_back(static_cast<T>(each));
    }
    return Array({2, 3, 2}, elements);
  }
}

TEST_F(Formats, WhatIsWrittenReadsBackExactly) {
  for (int number = 0; number <= static_cast<int>(DType::kFloat64); ++number) {
    const Array array = VisitDType(static_cast<DType>(number), []<class T>(T) { return Extremes<T>(); });
    SCOPED_TRACE(ToString(array.dtype()));
    EXPECT_EQ(Json(Written(Format::kJson, {array})), array);
    for (const Format format : {Format::kCsv, Format::kTsv}) {
      EXPECT_EQ(Csv(Written(format, {array}), "", {.dtype = array.dtype(), .shape = array.shape()}), array);
    }
    EXPECT_EQ(Read("a.npz:b:dtype=" + std::string(ToString(array.dtype())), Written(Format::kNpz, {Sample(), array})),
              array);
  }
  for (const Array& array :
       {Array::Sparse({2, 3}, {1, 2}, Array({1}, {2.5F})), Array({0, 3}, std::vector<int>()), Array(7)}) {
    EXPECT_EQ(Json(Written(Format::kJson, {array})), array);
  }
}

TEST_F(Formats, AWrittenTableIsPlainAndNeverInDoubt) {
  EXPECT_EQ(Written(Format::kCsv, {Sample()}), "1.5,-2.25,3.0\n4000.5,5.0,0.125\n");
  for (const Array& array :
       {Array({2, 2}, {1, 5, 2, 5}), Array({2, 3}, {0, 1, 2, 7, 8, 9}), Array({2}, {1.125F, 2.0F}), Array(1.125F),
        Array({2}, {1.125F, kNan}), Array({2, 2}, {1.125F, -2.375F, kInfinity, 999.625F})}) {
    EXPECT_EQ(Csv(Written(Format::kCsv, {array})), array);
    EXPECT_EQ(Csv(Written(Format::kTsv, {array})), array);
  }
}

}  // namespace
}  // namespace tensord::ctl
