#include <csignal>
#include <filesystem>

#include "tests/client/local_files.h"
#include "tests/client/matchers.h"
#include "tests/client/tensorctl.h"
#include "tests/client/terminal.h"

namespace tensord {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* kCtrlC = "\3";
constexpr const char* kCtrlD = "\4";

class Shell : public Tensorctl {
 protected:
  testing::ProcessResult Script(const std::string& lines) const { return Run({"shell"}, {}, lines); }

  std::string Printed(const std::string& lines) const {
    const auto result = Script(lines);
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, "");
    return result.out;
  }

  Words Environment() const {
    return {"TENSORD_SERVER=" + server_.address(), "HOME=" + folder_.path().string(), "XDG_STATE_HOME=", "LC_ALL=C"};
  }

  // Types `keys` at the next prompt, and waits for `answer`.
  static ::testing::AssertionResult Answers(Terminal& terminal, const std::string& keys, const std::string& answer) {
    if (auto prompted = terminal.Shows("> "); !prompted) return prompted;
    terminal.Type(keys);
    return terminal.Shows(answer);
  }

  // The candidates for the last word of `line`, less their summaries.
  Words Candidates(const std::string& line) const {
    std::istringstream answer(Out({"completion", "bash", "--line", "tensorctl " + line}));
    Words texts;
    for (std::string each; std::getline(answer, each);) texts.push_back(each.substr(0, each.find('\t')));
    return texts;
  }
};

TEST_F(Shell, ConstantsMakeVariablesAndDefinitionsFollowThem) {
  EXPECT_EQ(Printed("w = [[1.0, 2.0],  # A comment, with a ( in it.\r\n     [3.0, 4.0]]\r\n\r\n"
                    "loss = sum(w * w)\nw -= 0.25 * gradients(loss, [w])[0]\nloss\n"
                    "w = [[1, 1], [1, 1]]\nloss\n"
                    "r = random.normal((9,), stddev=1e3, seed=None)\nall(r == r)"),
            "w  float32  (2, 2)  variable\nloss  float32  ()  symbolic\n7.5\n4.0\nr  float32  (9,)  variable\nTrue\n");
}

TEST_F(Shell, ANameCanBeGivenANewMeaning) {
  Printed("w = [1, 2]\nold = w * 2\ny = w + 1\ny = y * 10\nparts = split(w, 2)\nparts = split(w, 1)\n");
  EXPECT_EQ(Printed("y\nw = w / 2\nw = cast(w, 'float64')\nw = concatenate([w, w])\nw\nold\n"),
            "[20 30]\nw  float32  (2,)  variable\nw  float64  (2,)  variable\nw  float64  (4,)  variable\n"
            "[0.5 1.  0.5 1. ]\n[2 4]\n");
  Printed("x = placeholder 2\nf = function create x --input x\n");
  EXPECT_THAT(Script("y = y + nope").err, HasSubstr("NOT_FOUND"));
  EXPECT_THAT(Script("w = x * 2").err, HasSubstr("FAILED_PRECONDITION"));
  EXPECT_THAT(Script("f = 1").err, HasSubstr("ALREADY_EXISTS"));
  EXPECT_EQ(Printed("y\nw[0]\n"), "[20 30]\n0.5\n");
  EXPECT_THAT(Printed("session describe"), ContainsRegex("names +7\n"));  // w, old, y, parts, parts_0, x and f.
}

TEST_F(Shell, CommandsTakeExpressionsWithoutQuotes) {
  WriteText(folder_ / "a b.csv", "1;2\n");
  EXPECT_EQ(Printed("variable [1.0, 2.0]\nvariable\nvariable + 1\nv = variable variable * 2\n"
                    "describe cast(v, \"int8\") + 1\ncast(v, 'int8')\neval v -v --update v=v - 1\n"
                    "v * x --feed 'x=" +
                    folder_ / "a b.csv" + "' --format csv\n1 - --v\nexit\nnope\n"),
            "variable  float32  (2,)  variable\n[1. 2.]\n[2. 3.]\nv  float32  (2,)  variable\nint8  (2,)  symbolic\n"
            "[2 4]\n[2. 4.]\n[-2. -4.]\n1.0\n6.0\n[ 0. -2.]\n");
  EXPECT_THAT(Printed("model = model load tests/data/models/digits.keras\nmodel['digit']['bias'] = zeros((10,))\n"
                      "model['digit']['bias'] += 1\nsum(model['digit']['bias'])\nmodel\n"),
              HasSubstr("\n10.0\nmodel  Sequential"));
  EXPECT_THAT(Printed("help\nhelp model fit\nhelp relu6\n"),
              AllOf(HasSubstr("NAME = EXPR"), HasSubstr("count-params"), HasSubstr("--epochs"), HasSubstr("relu6(x)")));
}

TEST_F(Shell, ItKeepsItsFlagsAndChangesSession) {
  WriteText(folder_ / "script", "\ufeffsession current\nuse default\nsession current\n");
  EXPECT_EQ(Out({"shell", folder_ / "script", "--session", session_.name()}, {"TENSORD_SESSION=absent"}),
            session_.name() + "\ndefault\n");
  EXPECT_THAT(Script("use absent").err, StartsWith("tensorctl: line 1: NOT_FOUND"));
}

TEST_F(Shell, AScriptStopsAtItsFirstFailure) {
  const auto result = Script("1\n\n(2 +\n nope)\n3\n");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.out, "1\n");
  EXPECT_THAT(result.err,
              AllOf(StartsWith("tensorctl: line 3: NOT_FOUND: column 6: "), EndsWith("\n  (2 + nope)\n       ^\n")));
  EXPECT_EQ(Script("(1 +").status, 1);
}

TEST_F(Shell, ACaretIsUnderTheColumn) {
  Printed("w = 1");
  // Each line, and the terminal's cells before the fault.
  for (const auto& [line, cells] : std::vector<std::pair<std::string, std::size_t>>{
           {"y =  w + nope", 9},
           {"w += nope", 5},
           {"w +", 3},
           {"y = ('é€紧', nope)", 13},
           {"eval w 'w + nope'", 12},
           {"eval w --update=w=w + nope", 22},
           {"y = variable w * nope", 17},
       }) {
    EXPECT_THAT(Script(line).err, EndsWith("\n  " + line + "\n  " + std::string(cells, ' ') + "^\n"));
  }
  EXPECT_THAT(Script("y = ('é€紧', nope)").err, HasSubstr(": column 13: "));
  EXPECT_THAT(Script("w" + std::string(200, ' ') + "+ nope").err, EndsWith("+ nope\n" + std::string(61, ' ') + "^\n"));
}

TEST_F(Shell, OnATerminalItEditsCompletesAndRemembers) {
  Out({"model", "load", "tests/data/models/digits.keras", "--as", "network"});
  WriteText(folder_ / "some data.csv", "40\n");
  {
    Terminal terminal({TENSORCTL_PATH}, Environment());
    ASSERT_TRUE(Answers(terminal, "ights = [3,\n4]\n", "ights  int32  (2,)  variable\n"));
    ASSERT_TRUE(Answers(terminal, "\x1b[A\1we\n", "weights  int32  (2,)  variable\n"));
    ASSERT_TRUE(Answers(terminal, "cumsu\twei\t)\n", "[3 7]\n"));
    ASSERT_TRUE(Answers(terminal, "count-p\tnetw\t[\"dig\t[\"bi\t\n", "\n10\n"));
    ASSERT_TRUE(Answers(terminal, "x + 2 --fe\tx=~/som\t\n", "\n42\n"));
    ASSERT_TRUE(Answers(terminal, "session cl\t\x15log1\t", "log10  log1p"));
    ASSERT_TRUE(Answers(terminal, "\x15('é', nope)\n", "  ('é', nope)\n        ^\n"));
    ASSERT_TRUE(Answers(terminal, "eval 6*7 --token=secret\n", "\n42\n"));
    ASSERT_TRUE(Answers(terminal, kCtrlD, "\n"));
    EXPECT_EQ(terminal.Wait(), 0);
  }
  EXPECT_THAT(ReadText(folder_ / ".local/state/tensorctl/history"),
              AllOf(HasSubstr("cumsum"), Not(HasSubstr("secret"))));
  Terminal terminal({TENSORCTL_PATH, "shell"}, Environment());
  ASSERT_TRUE(Answers(terminal, "\x1b[A\x1b[A\n", "\n42\n"));
  ASSERT_TRUE(Answers(terminal, "exit\n", "exit"));
  EXPECT_EQ(terminal.Wait(), 0);
}

TEST_F(Shell, CtrlCAbandonsALineOrACallButNotTheShell) {
  Terminal terminal({TENSORCTL_PATH, "--timeout=0"}, Environment());
  ASSERT_TRUE(Answers(terminal, "a = [1,\n", "...> "));
  terminal.Type("half");
  ASSERT_TRUE(terminal.Shows("half"));
  terminal.Type(kCtrlC);
  ASSERT_TRUE(terminal.Shows("^C\ndefault"));
  ASSERT_TRUE(Answers(terminal, "\x12", "bck:"));  // Ctrl-R.
  terminal.Type(kCtrlC);
  ASSERT_TRUE(terminal.Shows("^C\n"));
  ASSERT_TRUE(Answers(terminal, "n = layer create Dense {\"units\": 1}\n", "Dense  0 params"));
  ASSERT_TRUE(Answers(terminal, "m = model create n\n", "Sequential"));
  ASSERT_TRUE(Answers(terminal, "model compile m --loss mse\n", "\n"));
  ASSERT_TRUE(Answers(terminal, "model fit m --x ones((4, 1)) --y ones((4, 1)) --epochs 1000000000\n", "epoch 2/"));
  terminal.Type(kCtrlC);
  ASSERT_TRUE(terminal.Shows("CANCELLED"));

  // A stopped server never answers.
  server_.process().Signal(SIGSTOP);
  ASSERT_TRUE(Answers(terminal, "1 + 1\n", "1 + 1\n"));
  ASSERT_TRUE(testing::Eventually([&] { return terminal.HasChild(); }));
  terminal.Type(kCtrlC);
  ASSERT_TRUE(terminal.Shows("CANCELLED: interrupted"));
  server_.process().Signal(SIGCONT);
  ASSERT_TRUE(Answers(terminal, "6 * 7\n", "\n42\n"));
}

TEST_F(Shell, CandidatesComeFromTheCommandsAndTheServer) {
  Out({"variable", "1", "--as", "weights", "--session", session_.name()});
  const std::string in_session = "--session " + session_.name() + " ";
  EXPECT_EQ(Candidates("c"),
            (Words{"words", "cast", "cast-to-floatx", "checkpoint", "completion", "config", "count-params"}));
  EXPECT_EQ(Candidates("--json uid "), (Words{"words", "get", "reset"}));
  EXPECT_EQ(Candidates("model fit m --e"), (Words{"words", "--epochs"}));
  EXPECT_EQ(Candidates("cast w ui"), (Words{"words", "uint16", "uint32", "uint64", "uint8"}));
  EXPECT_EQ(Candidates("eval --format=n"), (Words{"words", "npy", "npz"}));
  EXPECT_EQ(Candidates("model load m.keras --precision="), (Words{"words", "bfloat16", "float32", "int8"}));
  EXPECT_EQ(Candidates("model compare m.keras sa"), Words{"files"});
  EXPECT_EQ(Candidates("session delete d"), (Words{"words", "default"}));
  EXPECT_EQ(Candidates(in_session + "release w"), (Words{"words", "weights"}));
  EXPECT_EQ(Candidates(in_session + "eval 'relu(w"), (Words{"parts", "weights", "where", "while_loop"}));
  EXPECT_EQ(Candidates(in_session + "eval --feed w"), (Words{"parts", "weights="}));
  EXPECT_EQ(Candidates("eval --feed x=da"), Words{"files"});
  EXPECT_EQ(Candidates("--session absent release "), Words{"words"});
  EXPECT_THAT(Err({"completion", "csh"}), HasSubstr("bash, zsh or fish"));
}

TEST_F(Shell, BashCompletesWithTheScript) {
  Out({"variable", "[1, 2]", "--as", "weights"});
  WriteText(folder_ / "batch.csv", "20\n");
  std::filesystem::create_symlink(TENSORCTL_PATH, folder_ / "tensorctl");
  Words environment = Environment();
  environment.insert(environment.end(), {"PS1=> ", "PATH=" + folder_.path().string() + ":/usr/bin:/bin"});
  Terminal terminal({"bash", "--norc"}, environment);
  ASSERT_TRUE(Answers(terminal, "cd; source <(tensorctl completion bash)\n", "\n"));
  ASSERT_TRUE(Answers(terminal, "tensorctl ev\tx*wei\t --fe\tx=bat\t--form\tcs\t--session=def\t\n", "\n20\n40\n"));
}

}  // namespace
}  // namespace tensord
