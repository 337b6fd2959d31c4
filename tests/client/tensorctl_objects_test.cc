// tensorctl's commands for objects, checkpoints and files.

#include <gmock/gmock.h>

#include "tests/client/local_files.h"
#include "tests/client/tensorctl.h"

namespace tensord {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

TEST_F(Tensorctl, FileCommands) {
  WriteText(folder_ / "f", "text");
  EXPECT_EQ(Out({"file", "upload", folder_ / "f"}), "f  4\n");
  EXPECT_EQ(Json({"file", "upload", folder_ / "f", "--as", "a/g"}), R"({"file":{"name":"a/g","size":"4"}})");
  EXPECT_EQ(Out({"file", "list", "a/"}), "a/g  4\n");
  EXPECT_THAT(Out({"session", "describe"}), ContainsRegex("file_bytes +8"));
  Out({"file", "download", "a/g", "--out", folder_.path()});
  EXPECT_EQ(ReadText(folder_ / "g"), "text");
  EXPECT_THAT(Err({"file", "delete", "f", "nope"}), HasSubstr("NOT_FOUND"));
  Out({"file", "delete", "f", "a/g", "nope", "--allow-missing"});
  EXPECT_EQ(Out({"file", "list"}), "");
  EXPECT_EQ(Out({"session", "current"}), "default\n");
}

TEST_F(Tensorctl, ObjectCommands) {
  EXPECT_EQ(Out({"object", "create", "--as", "m"}), "m  object\n");
  EXPECT_THAT(Out({"object", "add-variable", "m", "w", "--shape", "2", "--initializer", "ones"}),
              HasSubstr("variable  float32  (2,)  Ones()"));
  Out({"object", "add-variable", "m", "n", "--value", "[1, 2, 3]", "--dtype", "int32", "--as", "n"});
  Out({"object", "create", "--parent", "m", "--edge", "opt"});
  Out({"object", "add-slot", "m['opt']", "m['w']", "v", "--file", Saved(Array({2}, {4.0F, 5.0F})), "--as", "v"});
  Out({"object", "create", "--kind", "list", "n", "--as", "items"});
  Out({"object", "attach", "items", "", "m"});
  Out({"object", "name", "items[1]['w']", "--as", "w"});
  Out({"object", "detach", "m", "n"});
  EXPECT_EQ(Out({"object", "describe", "m"}), "m  object\n  w\n  opt\n");
  EXPECT_EQ(std::ranges::count(Out({"object", "list", "items"}), '\n'), 6);
  EXPECT_EQ(std::ranges::count(Out({"object", "initializers", "m"}), '\n'), 2);
  EXPECT_EQ(Out({"count-params", "items"}), "7\n");

  Out({"assign", "m['w']", "w * 3"});
  EXPECT_EQ(Out({"object", "initialize", "m"}), "initialized 2 variables\n");
  EXPECT_EQ(Out({"eval", "w + v"}), "[5. 6.]\n");

  Out({"object", "create", "--kind", "template", "--as", "t"});
  Out({"object", "add-variable", "", "t/x", "--capture", "t", "--value", "9"});
  EXPECT_EQ(Out({"eval", "t['x']"}), "9.0\n");
  EXPECT_THAT(Err({"object", "create", "--kind", "set"}), HasSubstr("use object, list"));
  EXPECT_THAT(Err({"object", "add-variable", "m", "x", "--value", "1", "--initializer", "ones"}),
              HasSubstr("only one"));
}

TEST_F(Tensorctl, ACheckpointIsBuiltSavedAndRestored) {
  const std::string nested = Recorded("nested");
  EXPECT_EQ(Out({"checkpoint", "restore", nested + ".index", "--as", "m"}),
            "restored 7 variables as m from " + nested + "\n");
  EXPECT_EQ(Out({"checkpoint", "save", "m", folder_ / "c"}), folder_ / "c\n");
  EXPECT_THAT(NamesIn(folder_.path()), ElementsAre("c.data-00000-of-00001", "c.index"));
  Out({"assign", "m['step']", "m['step'] + 1"});
  EXPECT_THAT(Json({"checkpoint", "restore", folder_ / "c", "--as", "m"}),
              AllOf(HasSubstr(R"("restoredCount":"7")"), HasSubstr(R"("prefix":")" + folder_ / "c\"")));
  EXPECT_EQ(Out({"eval", "m['step']"}), "7\n");
  EXPECT_THAT(Out({"checkpoint", "metadata", folder_ / "c"}), HasSubstr("encoder"));
  EXPECT_THAT(Out({"checkpoint", "restore", Recorded("dtypes"), "--as", "s"}), HasSubstr("\nskipped  complex64/"));
  EXPECT_THAT(client_.DefaultSession().Describe().objects, ElementsAre("m", "s"));
  EXPECT_THAT(client_.DefaultSession().ListFiles(), IsEmpty());
}

TEST_F(Tensorctl, ARestoreIsStrictUnlessPartial) {
  Out({"object", "create", "--as", "m"});
  Out({"object", "add-variable", "m", "step", "--dtype", "int64"});
  EXPECT_THAT(Err({"checkpoint", "restore", Recorded("manager"), "--as", "m"}),
              AllOf(StartsWith("tensorctl: FAILED_PRECONDITION"), HasSubstr("layer/"), HasSubstr("--partial")));
  EXPECT_THAT(Err({"checkpoint", "restore", "", "--as", "m"}), HasSubstr("PREFIX"));
  EXPECT_EQ(Out({"eval", "m['step']"}), "0\n");
  EXPECT_EQ(Out({"object", "describe", "m"}), "m  object\n  step\n");

  EXPECT_THAT(Out({"checkpoint", "restore", Recorded("manager"), "--as", "m", "--partial", "--keep-status", "s"}),
              HasSubstr("deferred  layer/bias"));
  Out({"checkpoint", "assert", "s", "existing-objects-matched"});
  EXPECT_THAT(Err({"checkpoint", "assert", "s", "consumed"}), HasSubstr("FAILED_PRECONDITION"));
  Out({"object", "create", "--parent", "m", "--edge", "layer"});
  EXPECT_THAT(Out({"object", "add-variable", "m['layer']", "bias", "--shape", "2"}), HasSubstr("restored"));
  Out({"checkpoint", "expect-partial", "s"});
  EXPECT_EQ(Out({"checkpoint", "cancel-deferred", "m"}), "1\n");
  EXPECT_THAT(Out({"checkpoint", "status", "s"}),
              AllOf(HasSubstr("restored  layer/bias"), HasSubstr("unused    layer/kernel")));

  Out({"checkpoint", "restore", "--no-checkpoint", "--as", "m", "--keep-status", "none"});
  EXPECT_EQ(Out({"checkpoint", "initialize-or-restore", "none"}), "initialized 2 variables\n");
}

TEST_F(Tensorctl, CheckpointMistakesAreNamed) {
  const std::string nested = Recorded("nested");
  Out({"object", "create", "--kind", "list", "--as", "items"});
  EXPECT_THAT(Err({"checkpoint", "restore", nested, "--into", "itmes"}), HasSubstr("did you mean 'items'"));
  EXPECT_THAT(Err({"checkpoint", "restore", nested}), HasSubstr("--into"));
  EXPECT_THAT(Err({"checkpoint", "restore", nested, "--into", "items"}),
              AllOf(StartsWith("tensorctl: FAILED_PRECONDITION"), HasSubstr("--partial")));
  EXPECT_THAT(Err({"checkpoint", "save", "items", folder_ / "c", "--numbered"}),
              HasSubstr("no place for a save_counter"));
  EXPECT_THAT(Err({"checkpoint", "metadata", Recorded("name_based")}), HasSubstr("name-based"));
  EXPECT_THAT(Out({"checkpoint", "list-variables", Recorded("name_based")}),
              ContainsRegex("dense/kernel +float32 +.3, 2."));
}

TEST_F(Tensorctl, NumberedSavesAndTheirCounter) {
  for (const char* name : {"m", "fresh"}) Out({"checkpoint", "restore", Recorded("nested"), "--as", name});
  EXPECT_EQ(Out({"checkpoint", "save", "m", folder_ / "c", "--numbered"}), folder_ / "c-1\n");
  EXPECT_EQ(Out({"checkpoint", "save", "m", folder_ / "c", "--keep", "1"}), folder_ / "c-2\n");
  EXPECT_THAT(NamesIn(folder_.path()), ElementsAre("c-2.data-00000-of-00001", "c-2.index", "checkpoint"));
  EXPECT_EQ(Out({"checkpoint", "latest", folder_.path()}), folder_ / "c-2\n");
  EXPECT_THAT(Err({"checkpoint", "save", "m", folder_ / "c", "--keep", "0"}), HasSubstr("--keep"));
  Out({"checkpoint", "restore", folder_.path(), "--as", "fresh"});

  EXPECT_EQ(Out({"checkpoint", "save", "fresh", "run/c", "--numbered", "--on-server"}), "run/c-3\n");
  EXPECT_EQ(Out({"checkpoint", "latest", "run", "--on-server"}), "run/c-3\n");
  EXPECT_EQ(Out({"checkpoint", "freeze", "m", "--as", "frozen"}), "frozen\n");
  Out({"checkpoint", "restore", "run/c-3", "--as", "frozen", "--on-server"});
  EXPECT_EQ(Out({"eval", "m['save_counter']"}), "3\n");
}

// Every other test checks that nothing shows without a terminal.
TEST_F(Tensorctl, ProgressShowsOnATerminal) {
  const std::string command = std::string(TENSORCTL_PATH) + " checkpoint restore " + Recorded("nested") + " --as m";
  const auto result = testing::RunCommand({"script", "--quiet", "--return", "--command", command, "/dev/null"},
                                          {.environment = {"TENSORD_SERVER=" + server_.address()}});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, AllOf(HasSubstr("uploading"), HasSubstr("(100%)\r\x1b[Krestored 7")));
}

}  // namespace
}  // namespace tensord
