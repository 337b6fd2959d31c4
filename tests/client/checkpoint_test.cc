#include "tests/client/local_files.h"
#include "tests/client/matchers.h"
#include "tests/client/served.h"
#include "tests/support/scratch_folder.h"

namespace tensord {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* kData = ".data-00000-of-00001";

std::string Key(const std::string& path) { return path + "/.ATTRIBUTES/VARIABLE_VALUE"; }

class Checkpoints : public Served {
 protected:
  // Whatever a test did, the library has cleaned up on the server.
  void TearDown() override {
    EXPECT_THAT(session_.ListFiles("_tensord"), IsEmpty());
    EXPECT_THAT(session_.Describe().objects, ::testing::Each(Not(::testing::StartsWith("_tensord"))));
  }

  // The objects that a checkpoint describes, under a new name.
  Object Built(const std::string& prefix) {
    const Object built = session_.AsObject("built_" + std::to_string(session_.GetUid("built")));
    Checkpoint(built).Read(prefix).AssertConsumed();
    return built;
  }

  testing::ScratchFolder folder_;
  Object root_ = session_.CreateObject({}, "root");
  Object w_ = root_.AddVariable("w", {.initializer = 1});
  Checkpoint checkpoint_{root_};
};

TEST_F(Checkpoints, WriteMakesExactlyTwoFilesThatReadBack) {
  const std::string prefix = folder_ / "new [1]/a *b? é";
  Progress last;
  EXPECT_EQ(checkpoint_.Write(prefix, {.progress = [&](const Progress& now) { last = now; }}), prefix);
  EXPECT_THAT(NamesIn(folder_ / "new [1]"), ElementsAre(std::string("a *b? é") + kData, "a *b? é.index"));
  EXPECT_EQ(last.done_bytes, fs::file_size(prefix + kData) + fs::file_size(prefix + ".index"));
  EXPECT_EQ(last.total_bytes, last.done_bytes);
  EXPECT_THAT(root_.Inspect().children, ElementsAre("w"));

  session_.Assign(w_, "5.0");
  EXPECT_THAT(checkpoint_.Read(prefix).AssertConsumed().Report().restored, ElementsAre(Key("w")));
  EXPECT_EQ(w_.Item<float>(), 1);
}

TEST_F(Checkpoints, TensorFlowsAreBuilt) {
  EXPECT_EQ(Built(Recorded("nested"))["step"].Item<int>(), 7);
  EXPECT_EQ(Built(Recorded("multi_shard")).CountParams(), 48);
  EXPECT_EQ(Built(Recorded("name_based"))["global_step"].Item<int>(), 42);
  const Object slots = Built(Recorded("slots"));
  EXPECT_EQ(slots["optimizer"].Slot(slots["model"]["bias"], "m")[0].Item<float>(), 0.042058825F);
  EXPECT_THAT(Checkpoint(session_.AsObject("s")).Read(Recorded("dtypes")).Report().skipped,
              ElementsAre(Key("complex128"), Key("complex64")));
}

TEST_F(Checkpoints, AFileOrAFolderStandsForItsPrefix) {
  fs::create_directories(folder_ / "model/variables");
  CopyRecorded("nested", folder_ / "model/variables/variables");
  for (const std::string& given : {Recorded("nested.index"), Recorded("nested") + kData, folder_ / "model"}) {
    EXPECT_EQ(Built(given)["step"].Item<int>(), 7) << given;
  }
  EXPECT_EQ(Built(Recorded("manager"))["step"].Item<int>(), 40);
  EXPECT_EQ(Built(Recorded("manager/checkpoint"))["step"].Item<int>(), 40);
  EXPECT_ERROR(Built(folder_.path()), NOT_FOUND, "no state file");
  EXPECT_ERROR(Built(folder_ / "absent"), NOT_FOUND, folder_ / "absent.index");
}

TEST_F(Checkpoints, ErrorsNameTheLocalFile) {
  const std::string prefix = folder_ / "a prefix that is too long to be quoted whole in the errors of the server";
  CopyRecorded("multi_shard", prefix);
  const std::string shard = prefix + ".data-00001-of-00003";
  std::string bytes = ReadText(shard);
  bytes[0] ^= 1;
  WriteText(shard, bytes);
  EXPECT_ERROR(Built(prefix), DATA_LOSS, shard);
  fs::resize_file(shard, 3);
  EXPECT_ERROR(Built(prefix), DATA_LOSS, shard);
  fs::remove(shard);
  EXPECT_ERROR(Built(prefix), NOT_FOUND, shard);
  fs::resize_file(prefix + ".index", 10);
  EXPECT_ERROR(Built(prefix), DATA_LOSS, prefix + ".index");
}

TEST_F(Checkpoints, AFailedOverwriteLeavesTheOldOne) {
  const std::string prefix = folder_ / "c";
  checkpoint_.Write(prefix);
  session_.Assign(w_, "2.0");
  const auto give_up = [](const Progress& now) {
    if (now.done_bytes == now.total_bytes) throw CancelledError("enough");
  };
  EXPECT_ERROR(checkpoint_.Write(prefix, {.progress = give_up}), CANCELLED, "enough");

  // Now the data can be replaced, but not the index.
  const auto block_index = [&](const Progress& now) {
    if (now.done_bytes != now.total_bytes) return;
    fs::rename(prefix + ".index", folder_ / "aside");
    fs::create_directory(prefix + ".index");
  };
  EXPECT_ERROR(checkpoint_.Write(prefix, {.progress = block_index}), FAILED_PRECONDITION, prefix + ".index");
  fs::remove(prefix + ".index");
  fs::rename(folder_ / "aside", prefix + ".index");
  EXPECT_THAT(NamesIn(folder_.path()), ElementsAre(std::string("c") + kData, "c.index"));
  EXPECT_EQ(Built(prefix)["w"].Item<float>(), 1);
}

TEST_F(Checkpoints, AnOverwriteThatACrashCutShortIsFinishedByTheNextRead) {
  checkpoint_.Write(folder_ / "c");
  session_.Assign(w_, "2.0");
  checkpoint_.Write(folder_ / "new");
  fs::rename(folder_ / "new" + kData, folder_ / "c" + kData);
  fs::rename(folder_ / "new.index", folder_ / "c.index.next");
  EXPECT_EQ(Built(folder_ / "c")["w"].Item<float>(), 2);
  EXPECT_THAT(NamesIn(folder_.path()), ElementsAre(std::string("c") + kData, "c.index"));
}

TEST_F(Checkpoints, AnOverwriteRemovesOtherShards) {
  CopyRecorded("multi_shard", folder_ / "c");
  checkpoint_.Write(folder_ / "c");
  checkpoint_.Write(folder_ / "c");
  EXPECT_THAT(NamesIn(folder_.path()), ElementsAre(std::string("c") + kData, "c.index"));
}

TEST_F(Checkpoints, NumberedSavesGoOnFromTensorFlows) {
  for (const std::string& name : NamesIn(Recorded("manager"))) {
    WriteText(folder_ / name, ReadText(Recorded("manager/" + name)));
  }
  const Checkpoint resumed(session_.AsObject("resumed"));
  resumed.Restore(session_.LatestCheckpoint(folder_ / "")).AssertConsumed();
  EXPECT_EQ(resumed.Save(folder_ / "ckpt", {.max_to_keep = 2}), folder_ / "ckpt-5");
  EXPECT_EQ(resumed.save_counter().Item<int>(), 5);
  EXPECT_EQ(session_.LatestCheckpoint(folder_ / ""), folder_ / "ckpt-5");
  EXPECT_THAT(NamesIn(folder_.path()),
              ElementsAre("checkpoint", "ckpt-3.json", std::string("ckpt-4") + kData, "ckpt-4.index", "ckpt-4.json",
                          std::string("ckpt-5") + kData, "ckpt-5.index"));
  EXPECT_THAT(ReadText(folder_ / "checkpoint"),
              AllOf(::testing::StartsWith("model_checkpoint_path: \"ckpt-5\"\nall_model_checkpoint_paths: \"ckpt-4\"\n"
                                          "all_model_checkpoint_paths: \"ckpt-5\"\n"
                                          "all_model_checkpoint_timestamps: 1798172198.1575408\n"),
                    HasSubstr("last_preserved_timestamp: 1798172197.1094372")));
}

TEST_F(Checkpoints, KeepingDeletesOnlyListedCheckpointsInTheFolder) {
  fs::create_directory(folder_ / "run");
  for (const char* prefix : {"outside", "run/outside", "run/old", "run/old-unlisted"}) {
    CopyRecorded("nested", folder_ / prefix);
  }
  std::string state;
  for (const std::string& path : {std::string("../outside"), folder_ / "outside", std::string("old*"),
                                  folder_ / "run/old", folder_ / "run/c-1"}) {
    state += "all_model_checkpoint_paths: '" + path + "' all_model_checkpoint_timestamps: 5\n";
  }
  WriteText(folder_ / "run/checkpoint", state);
  checkpoint_.Save(folder_ / "run/c", {.max_to_keep = 1});
  for (const char* prefix : {"outside", "run/outside", "run/old-unlisted", "run/c-1"}) {
    EXPECT_TRUE(fs::exists(folder_ / prefix + ".index") && fs::exists(folder_ / prefix + kData)) << prefix;
  }
  EXPECT_FALSE(fs::exists(folder_ / "run/old.index") || fs::exists(folder_ / "run/old" + kData));
}

TEST_F(Checkpoints, KeepingSparesWhatTensorFlowsManagerWouldPreserve) {
  CopyRecorded("nested", folder_ / "old");
  for (const std::string times : {"", "all_model_checkpoint_timestamps: 9e9 last_preserved_timestamp: 9e9"}) {
    WriteText(folder_ / "checkpoint", "model_checkpoint_path: 'old' all_model_checkpoint_paths: 'old' " + times);
    const std::string first = checkpoint_.Save(folder_ / "c", {.max_to_keep = 1});
    checkpoint_.Save(folder_ / "c", {.max_to_keep = 1});
    EXPECT_FALSE(fs::exists(first + ".index"));
    EXPECT_TRUE(fs::exists(folder_ / "old.index"));
  }
}

TEST_F(Checkpoints, AReleasedRootIsNotBuiltAnew) {
  const std::string prefix = checkpoint_.Write(folder_ / "c");
  session_.Release({"root"});
  EXPECT_ERROR(checkpoint_.Read(prefix), NOT_FOUND, "root");
}

TEST_F(Checkpoints, ASaveThatCannotWorkUsesUpNoNumber) {
  WriteText(folder_ / "checkpoint", "not a state file");
  EXPECT_ERROR(checkpoint_.Save(folder_ / "c"), DATA_LOSS, folder_ / "checkpoint");
  EXPECT_ERROR(checkpoint_.Save(folder_ / "checkpoint/c"), FAILED_PRECONDITION, "folder");
  EXPECT_ERROR(checkpoint_.Save(folder_ / ""), INVALID_ARGUMENT, "prefix");
  EXPECT_THAT(root_.Inspect().children, ElementsAre("w"));
}

TEST_F(Checkpoints, MayStayOnTheServer) {
  for (int i = 0; i < 3; ++i) checkpoint_.Save("run/c", {.storage = Storage::kSession, .max_to_keep = 1});
  EXPECT_EQ(session_.ListFiles("run/").size(), 3);
  session_.Assign(w_, "2.0");
  const std::string latest = session_.LatestCheckpoint("run", Storage::kSession);
  EXPECT_EQ(latest, "run/c-3");
  checkpoint_.Restore(latest, {.storage = Storage::kSession}).AssertConsumed();
  EXPECT_EQ(w_.Item<float>(), 1);
}

TEST_F(Checkpoints, DeferredValuesFillWhatIsAddedLater) {
  root_.AddVariable("later", {.initializer = 8});
  const std::string prefix = checkpoint_.Write(folder_ / "c");
  const Object other = session_.CreateObject();
  const Object w = other.AddVariable("w", {.initializer = 0});
  EXPECT_ERROR(Checkpoint(other).Read(prefix, {.require = LoadAssertion::kConsumed}), FAILED_PRECONDITION, "later");
  EXPECT_EQ(w.Item<float>(), 0);

  const LoadStatus status = Checkpoint(other).Read(prefix).AssertExistingObjectsMatched().AssertNontrivialMatch();
  StreamingRestore(status);
  EXPECT_THAT(status.Report().deferred, ElementsAre(Key("later")));
  EXPECT_THAT(status.Report().warning, Not(IsEmpty()));
  EXPECT_THAT(status.ExpectPartial().Report().warning, IsEmpty());
  EXPECT_ERROR(status.AssertConsumed(), FAILED_PRECONDITION, "later");
  EXPECT_EQ(other.AddVariable("later").Item<float>(), 8);
  EXPECT_TRUE(status.Report().consumed);

  const Object empty = session_.CreateObject();
  Checkpoint(empty).Read(prefix);
  EXPECT_EQ(empty.AddVariable("w").Item<float>(), 1);
  EXPECT_EQ(session_.CancelDeferredRestores(empty), 1);
  EXPECT_EQ(empty.AddVariable("later", {.initializer = 0}).Item<float>(), 0);
}

TEST_F(Checkpoints, APartialRestoreWarnsWhenItsStatusGoes) {
  const std::string prefix = checkpoint_.Write(folder_ / "c");
  std::vector<std::string> warnings;
  const RestoreOptions options{.on_warning = [&](const std::string& warning) { warnings.push_back(warning); }};
  {
    const Object later = session_.CreateObject();
    const LoadStatus status = Checkpoint(later).Read(prefix, options);
    later.AddVariable("w");
  }
  root_.AddVariable("extra");
  checkpoint_.Read(prefix, options).ExpectPartial();
  EXPECT_THAT(warnings, IsEmpty());
  checkpoint_.Read(prefix, options);
  EXPECT_THAT(warnings, ElementsAre("'" + prefix + "' has no value for '" + Key("extra") + "'"));
}

TEST_F(Checkpoints, WithNoCheckpointAStatusOnlyInitializes) {
  session_.Assign(w_, "2.0");
  const LoadStatus status = checkpoint_.Read(session_.LatestCheckpoint(folder_ / "absent"));
  EXPECT_EQ(status.kind(), LoadKind::kInitializeOnly);
  EXPECT_ERROR(StreamingRestore(status), FAILED_PRECONDITION, "InitializeOrRestore");
  EXPECT_EQ(status.InitializeOrRestore(), 1);
  EXPECT_EQ(w_.Item<float>(), 1);
}

TEST_F(Checkpoints, NameBasedOnesMatchByTheVariablesOwnNames) {
  checkpoint_.Write(folder_ / "c", {.name_based = true});
  const Object other = session_.CreateObject();
  const Object renamed = other.AddVariable("renamed", {.variable_name = "w"});
  const LoadStatus status = Checkpoint(other).Read(folder_ / "c").AssertConsumed();
  EXPECT_EQ(renamed.Item<float>(), 1);
  EXPECT_ERROR(StreamingRestore(status), UNIMPLEMENTED, "name-based");
  EXPECT_ERROR(session_.ObjectMetadata(folder_ / "c"), INVALID_ARGUMENT, "name-based");
  EXPECT_THAT(session_.ListVariables(folder_ / "c"), ElementsAre(::testing::FieldsAre("w", "float32", Shape{}, true)));
}

TEST_F(Checkpoints, OnlyTheOrdinarySaverSeesLaterVariables) {
  const Saver frozen = FrozenSaver(root_);
  const Saver ordinary = SaverWithOpCaching(root_);
  root_.AddVariable("later");
  session_.Assign(w_, "2.0");
  EXPECT_THAT(Built(frozen.Save(folder_ / "f")).Inspect().children, ElementsAre("w"));
  EXPECT_THAT(Built(ordinary.Save(folder_ / "o")).Inspect().children, ElementsAre("w", "later"));
  session_.Assign(w_, "3.0");
  frozen.Restore(folder_ / "f");
  EXPECT_EQ(w_.Item<float>(), 2);
}

TEST_F(Checkpoints, MetadataDescribesTheGraph) {
  const Object optimizer = session_.CreateObject();
  optimizer.AddSlot(w_, "m");
  const std::string prefix = session_.CreateCheckpoint({{"w", w_}, {"optimizer", optimizer}}).Write(folder_ / "c");
  const CheckpointMetadata metadata = session_.ObjectMetadata(prefix);
  ASSERT_EQ(metadata.objects.size(), 4);
  EXPECT_THAT(metadata.objects[0].children,
              ElementsAre(::testing::FieldsAre("optimizer", 1), ::testing::FieldsAre("w", 2)));
  EXPECT_THAT(metadata.objects[1].slots, ElementsAre(::testing::FieldsAre(2, "m", 3)));
  EXPECT_THAT(metadata.objects[2].attributes, ElementsAre(::testing::FieldsAre("VARIABLE_VALUE", "w", Key("w"))));
  EXPECT_THAT(metadata.entries, ::testing::Contains(::testing::FieldsAre(Key("w"), "float32", Shape(), true)));
  EXPECT_THAT(metadata.text, HasSubstr("optimizer"));
}

}  // namespace
}  // namespace tensord
