#include <csignal>

#include "tests/client/matchers.h"
#include "tests/client/tensorctl.h"
#include "tests/support/subprocess.h"

namespace tensord {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST_F(Tensorctl, HelpAndVersion) {
  EXPECT_THAT(Out({"--help"}), AllOf(HasSubstr("--server"), HasSubstr("count-params")));
  EXPECT_THAT(Out({"eval", "-h"}), HasSubstr("--feed NAME=FILE"));
  EXPECT_THAT(Out({"--version"}), ContainsRegex("^tensorctl [0-9]+\\.[0-9]+"));
}

TEST_F(Tensorctl, SessionCommands) {
  session_.Delete();
  EXPECT_EQ(Out({"session", "create", "work", "--ephemeral", "--idle-timeout=1.5m"}), "work\n");
  Out({"variable", "zeros((2, 3))", "--as", "w", "--session", "work"});
  EXPECT_EQ(Out({"session", "list"}),
            "name     names  variables  bytes  idle_timeout  ephemeral\n"
            "default  0      0          0      none          false\n"
            "work     1      1          24     90s           true\n");
  EXPECT_THAT(Out({"session", "describe", "work"}),
              AllOf(ContainsRegex("floatx +float32"), HasSubstr("\nw  float32  (2, 3)  variable\n")));
  EXPECT_EQ(Out({"--session=work", "session", "clear"}), "");
  EXPECT_THAT(Out({"session", "describe", "work"}), ContainsRegex("names +0"));
  EXPECT_EQ(Out({"session", "delete", "work"}), "");
  EXPECT_THAT(Err({"session", "describe", "work"}), StartsWith("tensorctl: NOT_FOUND: "));
  EXPECT_THAT(Out({"session", "create"}), StartsWith("session-"));
}

TEST_F(Tensorctl, ConfigAndUidCommands) {
  Out({"config", "set", "--floatx=float64", "--epsilon", "1e-3", "--image-data-format", "channels_first"});
  EXPECT_EQ(Out({"config", "get"}),
            "floatx             float64\n"
            "epsilon            0.001\n"
            "image_data_format  channels_first\n"
            "backend            tensord\n");
  EXPECT_EQ(Out({"uid", "get", "dense"}), "1\n");
  EXPECT_EQ(Out({"uid", "get", "dense"}), "2\n");
  EXPECT_EQ(Out({"uid", "reset"}), "");
  EXPECT_EQ(Out({"uid", "get", "dense"}), "1\n");
}

TEST_F(Tensorctl, VariableCommands) {
  EXPECT_EQ(Out({"variable", "--file", Saved(Array({2}, {1, 2})), "--dtype=float32", "--non-trainable"}),
            "variable  float32  (2,)  non-trainable variable\n");
  EXPECT_EQ(Out({"cast", "variable", "float64", "--as", "wide"}), "wide  float64  (2,)  symbolic\n");
  EXPECT_EQ(Out({"assign", "variable", "--file", Saved(Array({2}, {3.0F, 4.5F}))}), "");
  EXPECT_EQ(Out({"assign", "variable", "variable * 2"}), "");
  EXPECT_EQ(Out({"eval", "wide", "variable", "--update", "variable=variable + 1"}), "[6. 9.]\n[6. 9.]\n");
  EXPECT_EQ(Out({"eval", "wide"}), "[ 7. 10.]\n");
  EXPECT_EQ(Out({"release", "wide", "variable"}), "");
  EXPECT_THAT(Err({"eval", "wide"}), HasSubstr("NOT_FOUND"));
}

TEST_F(Tensorctl, SymbolicCommands) {
  EXPECT_EQ(Out({"placeholder", "None,3", "--as", "x"}), "x  float32  (None, 3)  placeholder\n");
  EXPECT_EQ(Out({"placeholder", "-1", "--sparse", "--dtype", "int8", "--as=s"}),
            "s  int8  (None,)  sparse placeholder\n");
  EXPECT_EQ(Out({"placeholder", "()", "--no-history", "--as=n"}), "n  float32  ()  placeholder\n");
  EXPECT_EQ(Out({"define", "sum(x, axis=1)", "--as", "y"}), "y  float32  (None,)  symbolic\n");
  EXPECT_EQ(Out({"describe", "x > 0"}), "bool  (None, 3)  symbolic\n");
  EXPECT_EQ(Out({"to-dense", "s", "--as", "d"}), "d  int8  (None,)  symbolic\n");
  EXPECT_EQ(Out({"is-sparse", "s"}), "True\n");
  EXPECT_EQ(Out({"is-sparse", "d"}), "False\n");
  EXPECT_EQ(Out({"count-params", "zeros((2, 3))"}), "6\n");
  EXPECT_THAT(Out({"ops"}), HasSubstr("\nsum(x, axis=None, keepdims=False)\n"));
  EXPECT_THAT(Err({"eval", "y"}), IsError("tensorctl: FAILED_PRECONDITION", "x"));
}

TEST_F(Tensorctl, ValuesComeFromFilesAndGoToThem) {
  const std::string in = Saved(Array({2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(Out({"eval", "--feed", "x=" + in, "x @ x"}), "[[ 7 10]\n [15 22]]\n");
  EXPECT_EQ(Out({"cast-to-floatx", in}), "[[1. 2.]\n [3. 4.]]\n");
  EXPECT_EQ(Out({"eval", "x[0]", "sum(x)", "--feed=x=" + in, "--out", folder_ / "a", "--out", folder_ / "b"}), "");
  EXPECT_EQ(LoadNpy(folder_ / "a"), Array({2}, {1, 2}));
  EXPECT_EQ(LoadNpy(folder_ / "b"), Array(10));
}

TEST_F(Tensorctl, FunctionCommands) {
  Out({"variable", "[1.0, 2.0]", "--as", "w"});
  Out({"placeholder", "None", "--as", "x"});
  const std::string description =
      "function  step\n"
      "input     x         float32  (None,)\n"
      "output    output_0  float32  ()\n"
      "update    w\n";
  EXPECT_EQ(Out({"function", "create", "sum(w)", "--input", "x", "--update", "w=w + x", "--as", "step"}), description);
  EXPECT_EQ(Out({"function", "describe", "step"}), description);
  EXPECT_THAT(Out({"session", "describe"}), HasSubstr("\nstep  function\n"));

  const std::string x = Saved(Array({2}, {10.0F, 20.0F}));
  EXPECT_EQ(Out({"function", "call", "step", x, "--request-id=a"}), "3.0\n");
  EXPECT_EQ(Out({"function", "call", "step", x, "--request-id=a"}), "3.0\n");
  EXPECT_EQ(Json({"function", "call", "step", "--feed", "x=" + x}),
            R"({"values":[{"dtype":"float32","values":[33]}]})");
  EXPECT_THAT(Err({"function", "call", "step", x, "--out=" + x, "--out=" + x}), HasSubstr("1 results but 2 --out"));
  EXPECT_THAT(Out({"explain", "--function", "step", "--feed", "x=" + x}), StartsWith("Graph\n"));
  EXPECT_THAT(Out({"explain", "tanh(w)", "--graphviz"}), AllOf(StartsWith("digraph"), HasSubstr("tanh")));
  EXPECT_THAT(Err({"explain", "w", "--function", "step"}), HasSubstr("either EXPR or --function"));
  EXPECT_EQ(Out({"eval", "w"}), "[21. 42.]\n");
}

TEST_F(Tensorctl, NothingIsUpdatedUnlessTheResultsCanBeSaved) {
  Out({"variable", "0", "--as", "n"});
  const std::string feed = "--feed=x=" + Saved(Array({2}, {1, 2}));
  const auto eval = [&](const std::string& output, const std::string& path) {
    return Words{"eval", output, feed, "--update", "n=n + 1", "--out", path};
  };
  EXPECT_THAT(Err(eval("split(x, 2)", folder_ / "a")), HasSubstr("2 results but 1 --out"));
  EXPECT_THAT(Err(eval("x", folder_ / "absent/a")), HasSubstr("cannot write"));
  EXPECT_THAT(Err(eval("x", folder_.path())), HasSubstr("cannot write"));
  EXPECT_EQ(Out(eval("x + n", folder_ / "a")), "");
  EXPECT_EQ(LoadNpy(folder_ / "a"), Array({2}, {1, 2}));
}

TEST_F(Tensorctl, FilesMayBeLargerThanAMessage) {
  const std::string big = folder_ / "big.npy";
  Out({"eval", "arange(70_000_000)", "--out", big});
  EXPECT_EQ(Out({"variable", "--file", big, "--as", "v"}), "v  int32  (70000000,)  variable\n");
  Out({"assign", "v", "v * 0"});
  EXPECT_EQ(Json({"assign", "v", "--file", big}), "{}");
  EXPECT_EQ(Out({"eval", "all(x == v)", "v[-1]", "--feed", "x=" + big}), "True\n69999999\n");
  EXPECT_THAT(Out({"session", "describe"}), ContainsRegex("names +1\n"));
}

TEST_F(Tensorctl, ExpressionsMayLookLikeFlagsOrLists) {
  Out({"variable", "[1, 2]", "--as", "x"});
  EXPECT_EQ(Out({"eval", "-x", "-1 - x", "[x, x * 2][1]", "--", "--x"}), "[-1 -2]\n[-2 -3]\n[2 4]\n[1 2]\n");
}

TEST_F(Tensorctl, JsonIsTheResponse) {
  EXPECT_EQ(Json({"eval", "ones((2,)) / 2"}), R"({"values":[{"dtype":"float32","shape":["2"],"values":[0.5,0.5]}]})");
  EXPECT_EQ(Json({"count-params", "zeros((2, 3))"}), R"({"count":"6"})");
  EXPECT_EQ(Json({"uid", "reset"}), "{}");
}

TEST_F(Tensorctl, FlagsGoAnywhereAndBeatTheEnvironment) {
  session_.CreateVariable(Array(7), {.name = "w"});
  const std::string session = "--session=" + session_.name();
  EXPECT_EQ(Out({"eval", "w"}, {"TENSORD_SESSION=" + session_.name()}), "7\n");
  EXPECT_EQ(Out({session, "--timeout=0", "eval", "w"}, {"TENSORD_SESSION=absent"}), "7\n");
  EXPECT_EQ(Out({"uid", session, "get", "--server", server_.address()}), "1\n");
}

TEST_F(Tensorctl, MistakesSayWhatToChange) {
  EXPECT_THAT(Err({}), HasSubstr("see 'tensorctl --help'"));
  EXPECT_THAT(Err({"session"}), HasSubstr("see 'tensorctl session --help'"));
  EXPECT_THAT(Err({"evaluate", "1"}), HasSubstr("evaluate"));
  EXPECT_THAT(Err({"cast", "1"}), HasSubstr("DTYPE is required"));
  EXPECT_THAT(Err({"eval"}), HasSubstr("give an EXPR"));
  EXPECT_THAT(Err({"eval", "1 +"}), IsError("tensorctl: INVALID_ARGUMENT", "column"));
  EXPECT_THAT(Err({"eval", "x", "--feed", "x"}), HasSubstr("--feed NAME=FILE"));
  EXPECT_THAT(Err({"eval", "x", "--feed", "x=" + folder_ / "absent.npy"}), HasSubstr("absent.npy"));
  EXPECT_THAT(Err({"eval", "1", "2", "--out", folder_ / "a"}), HasSubstr("2 results but 1 --out"));
  EXPECT_THAT(Err({"eval", "caf\xe9"}), HasSubstr("valid UTF-8"));
  EXPECT_THAT(Err({"session", "clear", ""}), HasSubstr("NAME is empty"));
  EXPECT_THAT(Err({"variable"}), HasSubstr("either as EXPR or as --file"));
  EXPECT_THAT(Err({"placeholder", "2x3"}), HasSubstr("not a shape"));
  EXPECT_THAT(Err({"ops", "--timeout=soon"}), HasSubstr("not a duration"));
  EXPECT_THAT(Err({"config", "set", "--epsilon=small"}), HasSubstr("not a number"));
}

TEST_F(Tensorctl, ASilentServerTimesOutAndAStoppedOneIsUnavailable) {
  server_.process().Signal(SIGSTOP);
  EXPECT_THAT(Err({"ops", "--timeout=200ms"}), IsError("tensorctl: DEADLINE_EXCEEDED", "within 200 ms"));
  server_.process().Signal(SIGKILL);
  server_.process().Wait();
  EXPECT_THAT(Err({"ops"}), IsError("tensorctl: UNAVAILABLE", server_.address()));
  EXPECT_THAT(Err({"ops", "--retry-wait=0"}), IsError("tensorctl: UNAVAILABLE", server_.address()));
  EXPECT_THAT(Err({"ops", "--retry-wait=long"}), HasSubstr("not a duration"));
}

}  // namespace
}  // namespace tensord
