// CheckpointService: numbered saves, frozen savers, deferred restores and failures.

#include <memory>

#include "tests/end_to_end/object_api.h"
#include "tests/support/scratch_folder.h"

namespace tensord::testing {
namespace {

using grpc::FAILED_PRECONDITION;
using grpc::INVALID_ARGUMENT;
using grpc::NOT_FOUND;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string Given(const std::string& value) { return "initial { expression: '" + value + "' }"; }

// Saves model/dense/kernel = [1, 2], model/bias = 3 and the kernel's slot opt/m = [4, 5] as `ckpt`, and keeps no name.
void SaveModel(const Api& api, const ObjectApi& objects) {
  objects.Variable("saved/model/dense/kernel", Given("[1, 2]"));
  objects.Variable("saved/model/bias", Given("3"));
  objects.add_slot("optimizer: '" + objects.Object("saved/opt") +
                   R"(' variable: 'saved["model"]["dense"]["kernel"]' name: 'm' )" + Given("[4, 5]"));
  objects.save_checkpoint("root: 'saved' prefix: 'ckpt'");
  api.release("names: 'saved'");
}

constexpr const char* kAddSlot = R"(optimizer: 'm["opt"]' variable: 'm["model"]["dense"]["kernel"]' name: 'm')";

class Checkpoints : public ObjectServerTest {
 protected:
  using ObjectServerTest::ObjectServerTest;

  v1::LoadStatus Restore(const std::string& fields = "") const {
    return objects_.restore_checkpoint("root: 'm' prefix: 'ckpt' " + fields).status();
  }
  v1::LoadStatus StatusNow() const { return objects_.get_load_status("status: 'status'").status(); }
};

TEST_F(Checkpoints, NumberedSavesKeepTheNewest) {
  objects_.Variable("m/w", Given("1"));
  EXPECT_EQ(objects_.latest_checkpoint("directory: 'run'").prefix(), "");
  const std::string save = "root: 'm' prefix: 'run/ckpt' numbered: true max_to_keep: 2";
  objects_.save_checkpoint(save);
  objects_.save_checkpoint(save);
  const auto third = objects_.save_checkpoint(save);
  EXPECT_THAT(third.written_files(),
              ElementsAre("run/ckpt-3.data-00000-of-00001", "run/ckpt-3.index", "run/checkpoint"));
  EXPECT_THAT(third.deleted_files(), ElementsAre("run/ckpt-1.index", "run/ckpt-1.data-00000-of-00001"));
  EXPECT_THAT(objects_.latest_checkpoint("directory: 'run'"),
              IsProto("prefix: 'run/ckpt-3' all_prefixes: ['run/ckpt-2', 'run/ckpt-3']"));

  objects_.Variable("other/w");
  objects_.restore_checkpoint(
      "root: 'other' prefix: 'run/ckpt-3' create_save_counter: true require: LOAD_ASSERTION_CONSUMED");
  EXPECT_EQ(objects_.save_checkpoint("root: 'other' prefix: 'run/ckpt' numbered: true").prefix(), "run/ckpt-4");
}

TEST_F(Checkpoints, GoesOnFromTensorFlowsManager) {
  objects_.PutFile("checkpoint", ContentsOf(kCheckpoints / "manager/checkpoint"));
  objects_.PutCheckpoint(kCheckpoints / "manager/ckpt-4", "ckpt-4");
  objects_.Object("m");
  objects_.restore_checkpoint("root: 'm' prefix: '" + objects_.latest_checkpoint().prefix() + "'");
  const auto saved = objects_.save_checkpoint("root: 'm' prefix: 'ckpt' numbered: true max_to_keep: 2");
  EXPECT_EQ(saved.save_counter(), 5) << "the deferred restore fills the new counter";
  EXPECT_THAT(saved.dropped_prefixes(), ElementsAre("ckpt-3"));
}

TEST_F(Checkpoints, KeepingSparesWhatTensorFlowsManagerWouldPreserve) {
  objects_.Variable("m/w");
  for (const std::string times : {"", "all_model_checkpoint_timestamps: 9e9 last_preserved_timestamp: 9e9"}) {
    objects_.save_checkpoint("root: 'm' prefix: 'old'");
    objects_.PutFile("checkpoint", "model_checkpoint_path: 'old' all_model_checkpoint_paths: 'old' " + times);
    const std::string save = "root: 'm' prefix: 'new' numbered: true max_to_keep: 1";
    const auto first = objects_.save_checkpoint(save);
    EXPECT_THAT(objects_.save_checkpoint(save).dropped_prefixes(), ElementsAre(first.prefix()));
    EXPECT_THAT(objects_.FileNames(), Contains("old.index"));
  }
}

TEST_F(Checkpoints, ASaveMayExpire) {
  objects_.Variable("m/w");
  objects_.save_checkpoint("root: 'm' prefix: 'mixed/c' numbered: true");
  objects_.save_checkpoint("root: 'm' prefix: 'mixed/c' numbered: true ttl_seconds: 1");
  objects_.save_checkpoint("root: 'm' prefix: 'brief/c' numbered: true ttl_seconds: 1");
  EXPECT_TRUE(Eventually([&] {
    objects_.restore_checkpoint("root: 'm' prefix: 'mixed/c-1'");
    return objects_.FileNames().size() <= 3;
  }));
  EXPECT_THAT(objects_.FileNames(),
              ElementsAre("mixed/c-1.data-00000-of-00001", "mixed/c-1.index", "mixed/checkpoint"));
}

TEST_F(Checkpoints, ARootMayBeRequiredToExist) {
  SaveModel(api_, objects_);
  objects_.Object("model");
  EXPECT_THAT(objects_.restore_checkpoint.Try("root: 'modle' prefix: 'ckpt' root_must_exist: true"),
              FailsWith(NOT_FOUND, {"did you mean 'model'"}));
  EXPECT_FALSE(objects_.restore_checkpoint("root: 'model' prefix: 'ckpt' root_must_exist: true").created());
}

TEST_F(Checkpoints, WriteChangesNoVariableAndReplacesEveryShard) {
  objects_.PutCheckpoint(kCheckpoints / "multi_shard", "ckpt");
  objects_.Variable("m/w");
  EXPECT_EQ(objects_.save_checkpoint("root: 'm' prefix: 'ckpt'").deleted_files_size(), 3);
  EXPECT_THAT(objects_.FileNames(), ElementsAre("ckpt.data-00000-of-00001", "ckpt.index"));
  EXPECT_EQ(VariableCount(), 1);
}

TEST_F(Checkpoints, DeferredValuesArriveAfterTheFilesAreGone) {
  SaveModel(api_, objects_);
  objects_.Object("m");
  const v1::LoadStatus before = Restore("keep_status_as: 'status'");
  EXPECT_THAT(before.deferred(), ElementsAre(Key("model/bias"), Key("model/dense/kernel"),
                                             Key("model/dense/kernel/.OPTIMIZER_SLOT/opt/m")));
  EXPECT_THAT(before.warning(), HasSubstr("model/bias"));
  objects_.DeleteAllFiles();
  objects_.expect_partial("status: 'status'");
  EXPECT_EQ(StatusNow().warning(), "");

  EXPECT_TRUE(objects_.Variable("m/model/bias").restored());
  objects_.Variable("dense/kernel", "shape: 2");
  EXPECT_EQ(objects_.attach(R"(parent: 'm["model"]' name: 'dense' child: 'dense')").restored_count(), 1);
  objects_.Object("m/opt");
  EXPECT_FALSE(StatusNow().consumed());
  const auto slot = objects_.add_slot(kAddSlot);
  EXPECT_TRUE(slot.restored());
  EXPECT_THAT(api_.Floats("dense['kernel'] + m['model']['bias'] * " + slot.variable().expression()),
              ElementsAre(13, 17));
  EXPECT_TRUE(StatusNow().consumed());

  objects_.detach(R"(parent: 'm["model"]' name: 'bias')");
  EXPECT_FALSE(objects_.Variable("m/model/bias").restored()) << "a saved node is matched once";
  EXPECT_THAT(StatusNow().missing(), ElementsAre(Key("model/bias")));
}

TEST_F(Checkpoints, ASlotIsFilledWhenItsOptimizerIsAttached) {
  SaveModel(api_, objects_);
  objects_.Variable("m/model/dense/kernel", "shape: 2");
  objects_.Object("opt");
  const auto slot = objects_.add_slot(R"(optimizer: 'opt' variable: 'm["model"]["dense"]["kernel"]' name: 'm')");
  Restore();
  objects_.attach("parent: 'm' name: 'opt' child: 'opt'");
  EXPECT_THAT(api_.Floats(slot.variable().expression()), ElementsAre(4, 5));
}

// Where files count towards the memory in use.
class CheckpointsInMemory : public Checkpoints {
 protected:
  CheckpointsInMemory() : Checkpoints({"--store=memory"}) {}
};

TEST_F(CheckpointsInMemory, ALoadHoldsItsFilesOnlyWhileSomethingWaits) {
  constexpr double kLarge = 4 << 20;
  const auto holds_files = [&] { return Metric("tensord_memory_used_bytes") > kLarge; };
  const auto save = [&] {
    objects_.Variable("saved/child/large", "shape: [1024, 1024] initial { initializer: 'ones' }");
    objects_.save_checkpoint("root: 'saved' prefix: 'ckpt'");
    api_.release("names: 'saved'");
  };
  objects_.Object("m/child");
  for (int i = 0; i < 3; ++i) {
    save();
    Restore();
    objects_.DeleteAllFiles();
  }
  EXPECT_TRUE(holds_files());
  EXPECT_LT(Metric("tensord_memory_used_bytes"), 2 * kLarge) << "a repeated restore replaces the one that waits";
  objects_.detach("parent: 'm' name: 'child'");
  EXPECT_FALSE(holds_files());

  save();
  EXPECT_THAT(Restore("defer: false").unused(), ElementsAre(Key("child/large")));
  Restore("keep_status_as: 'status'");
  objects_.DeleteAllFiles();
  EXPECT_EQ(objects_.cancel_deferred_restores("root: 'm'").cancelled_count(), 1);
  EXPECT_FALSE(holds_files());
  EXPECT_THAT(StatusNow().unused(), ElementsAre(Key("child/large")));
}

TEST_F(Checkpoints, TheNewestOfTwoWaitingLoadsWins) {
  objects_.Variable("a/both", Given("1"));
  objects_.Variable("a/only", Given("2"));
  objects_.Variable("b/both", Given("3"));
  objects_.Object("m");
  for (const std::string root : {"a", "b"}) {
    objects_.save_checkpoint("prefix: 'ckpt' root: '" + root + "'");
    Restore();
  }
  objects_.Variable("m/both");
  objects_.Variable("m/only");
  EXPECT_THAT(api_.Floats("stack([m['both'], m['only']])"), ElementsAre(3, 2));
}

TEST_F(Checkpoints, ADeferredMismatchFailsTheAttachmentAndKeepsWaiting) {
  SaveModel(api_, objects_);
  objects_.Object("m/model");
  Restore();
  EXPECT_THAT(objects_.add_variable.Try(R"(parent: 'm["model"]' name: 'bias' shape: 2)"),
              FailsWith(INVALID_ARGUMENT, {"deferred", "ckpt.index", Key("model/bias")}));
  EXPECT_TRUE(objects_.Variable("m/model/bias").restored());
}

TEST_F(Checkpoints, AFailedRestoreNamesTheFileAndKeyAndChangesNothing) {
  objects_.Variable("m/a", "shape: [4, 4] initial { initializer: 'ones' }");
  objects_.Variable("m/b", "shape: 16 initial { initializer: 'ones' }");
  const auto restore = [&](const std::string& fields = "") {
    const Status status = objects_.restore_checkpoint.Try("root: 'm' prefix: 'ckpt' keep_status_as: 's' " + fields);
    EXPECT_THAT(api_.Floats("sum(m['a']) + sum(m['b'])"), ElementsAre(32));
    EXPECT_THAT(api_.describe_session().objects(), ElementsAre("m"));
    return status;
  };
  EXPECT_THAT(restore(), FailsWith(NOT_FOUND, {"ckpt.index"}));
  objects_.PutCheckpoint(kCheckpoints / "multi_shard", "ckpt");
  EXPECT_THAT(restore("require: LOAD_ASSERTION_CONSUMED"), FailsWith(FAILED_PRECONDITION, {"ckpt", Key("c")}));

  const std::string shard = "ckpt.data-00001-of-00003";
  std::string bytes = ContentsOf(kCheckpoints / "multi_shard.data-00001-of-00003");
  bytes[0] ^= 1;
  objects_.PutFile(shard, bytes);
  EXPECT_THAT(restore(), FailsWith(grpc::DATA_LOSS, {shard, Key("b")}));
  EXPECT_THAT(objects_.restore_checkpoint.Try("root: 'built' prefix: 'ckpt'"), FailsWith(grpc::DATA_LOSS));
  objects_.PutFile(shard, bytes.substr(1));
  EXPECT_THAT(restore(), FailsWith(grpc::DATA_LOSS, {shard, Key("b")}));
  objects_.delete_files("names: '" + shard + "'");
  EXPECT_THAT(restore(), FailsWith(NOT_FOUND, {shard}));

  objects_.PutCheckpoint(kCheckpoints / "multi_shard", "ckpt");
  objects_.Variable("m/c", "dtype: 'int8'");
  EXPECT_THAT(restore(), FailsWith(INVALID_ARGUMENT, {"ckpt.index", Key("c"), "int8"}));
}

TEST_F(Checkpoints, InitializeOrRestoreInitialisesWhatWasNotRestored) {
  SaveModel(api_, objects_);
  objects_.Variable("m/model/bias", Given("7"));
  objects_.Variable("m/extra", Given("8"));
  const auto values = [&] { return api_.Floats("stack([m['model']['bias'], m['extra']])"); };
  api_.assign(R"(name: 'm["extra"]' expression: '0')");
  Restore("keep_status_as: 'status'");
  EXPECT_EQ(objects_.initialize_or_restore("status: 'status'").initialized_count(), 1);
  EXPECT_THAT(values(), ElementsAre(3, 8));

  const v1::LoadStatus nothing = objects_.restore_checkpoint("root: 'm' keep_status_as: ''").status();
  EXPECT_EQ(nothing.kind(), v1::LOAD_KIND_INITIALIZE_ONLY);
  objects_.initialize_or_restore("status: '" + nothing.name() + "'");
  EXPECT_THAT(values(), ElementsAre(7, 8));
}

TEST_F(Checkpoints, ANameBasedRestoreGoesByOwnNamesAndNeedsNoCounter) {
  objects_.PutCheckpoint(kCheckpoints / "name_based", "ckpt");
  objects_.Variable("m/x", "shape: 2 variable_name: 'dense/bias'");
  objects_.Variable("m/y", "shape: 2 variable_name: 'dense/bias'");
  const v1::LoadStatus status = Restore("create_save_counter: true keep_status_as: 'status'");
  EXPECT_TRUE(status.consumed());
  EXPECT_THAT(status.unused(), Contains("dense/kernel"));
  EXPECT_THAT(api_.Floats("m['x'] - m['y']"), ElementsAre(0, 0));
  objects_.Variable("m/late");
  EXPECT_THAT(StatusNow().missing(), ElementsAre("late"));
  EXPECT_EQ(objects_.initialize_or_restore("status: 'status'").initialized_count(), 0);
  EXPECT_THAT(objects_.save_checkpoint.Try("root: 'm' prefix: 'p' name_based: true"),
              FailsWith(INVALID_ARGUMENT, {"two variables", "dense/bias"}));
}

TEST_F(Checkpoints, AFrozenSaverKeepsItsGraphAndFollowsTheValues) {
  SaveModel(api_, objects_);
  Restore();
  objects_.create_frozen_saver("root: 'm' name: 'saver'");
  objects_.Variable("m/later");
  api_.assign(R"(name: 'm["model"]["bias"]' expression: '9')");
  objects_.detach("parent: 'm' name: 'opt'");
  objects_.save_checkpoint("root: 'saver' prefix: 'frozen'");
  EXPECT_EQ(objects_.object_metadata("prefix: 'frozen'").DebugString(),
            objects_.object_metadata("prefix: 'ckpt'").DebugString());

  objects_.restore_checkpoint("root: 'saver' prefix: 'ckpt'");
  EXPECT_THAT(api_.Floats("m['model']['bias']"), ElementsAre(3));
  objects_.restore_checkpoint("root: 'saver' prefix: 'frozen'");
  EXPECT_THAT(api_.Floats("m['model']['bias']"), ElementsAre(9));
  objects_.save_checkpoint("root: 'm' prefix: 'no_slot'");
  EXPECT_THAT(objects_.restore_checkpoint.Try("root: 'saver' prefix: 'no_slot'"),
              FailsWith(NOT_FOUND, {"no_slot.index", ".OPTIMIZER_SLOT"}));
}

TEST_F(Checkpoints, MetadataDescribesGraphsAndNameBasedFiles) {
  objects_.PutCheckpoint(kCheckpoints / "strings", "graph");
  const auto graph = objects_.object_metadata("prefix: 'graph'");
  EXPECT_EQ(graph.objects_size(), 4);
  EXPECT_THAT(graph.edges(0), IsProto("name: 'title' child: 1"));
  EXPECT_THAT(graph.entries(0), IsProto("dtype: 'string' supported: true key: '" + Key("title") + "'"));
  EXPECT_THAT(graph.lines(), Contains(HasSubstr("weight")));

  objects_.PutCheckpoint(kCheckpoints / "name_based", "names");
  EXPECT_THAT(objects_.object_metadata.Try("prefix: 'names'"), FailsWith(INVALID_ARGUMENT, {"'names' is name-based"}));
  EXPECT_THAT(objects_.object_metadata("prefix: 'graph' entries_only: true").objects(), IsEmpty());
  const auto names = objects_.object_metadata("prefix: 'names' entries_only: true");
  EXPECT_TRUE(names.name_based());
  EXPECT_THAT(names.objects(), IsEmpty());
  EXPECT_THAT(names.entries(1), IsProto("key: 'dense/kernel' dtype: 'float32' shape: [3, 2] supported: true"));
}

TEST_F(Checkpoints, BadRequestsAreRefused) {
  objects_.Variable("m/save_counter");
  objects_.create_frozen_saver("root: 'm' name: 'saver'");
  for (const auto& [request, mention] :
       std::vector<std::pair<std::string, std::string>>{{"root: 'm'", "cannot name a file"},
                                                        {"root: 'm' prefix: 'p' max_to_keep: 1", "numbered"},
                                                        {"root: 'm' prefix: 'p' numbered: true max_to_keep: -1", "-1"},
                                                        {"root: 'm' prefix: 'p' numbered: true", "int64"},
                                                        {"root: 'saver' prefix: 'p' numbered: true", "frozen"},
                                                        {R"(root: 'm["save_counter"]' prefix: 'p')", "a variable"}}) {
    EXPECT_THAT(objects_.save_checkpoint.Try(request), FailsWith(INVALID_ARGUMENT, {mention}));
  }
  EXPECT_THAT(objects_.FileNames(), IsEmpty());
  EXPECT_THAT(objects_.restore_checkpoint.Try("root: 'nobody'"), FailsWith(NOT_FOUND));
  EXPECT_THAT(objects_.restore_checkpoint.Try("root: 'm' keep_status_as: 'm'"), FailsWith(grpc::ALREADY_EXISTS));
  EXPECT_THAT(objects_.get_load_status.Try("status: 'm'"), FailsWith(INVALID_ARGUMENT, {"plain object"}));
  objects_.restore_checkpoint("root: 'm' keep_status_as: 'status'");
  EXPECT_THAT(objects_.assert_load.Try("status: 'status'"), FailsWith(INVALID_ARGUMENT, {"assertion"}));
  EXPECT_THAT(objects_.save_checkpoint.Try("root: 'status' prefix: 'p'"), FailsWith(INVALID_ARGUMENT, {"load status"}));
}

class DurableCheckpoints : public ::testing::Test {
 protected:
  DurableCheckpoints() { KillAndRestart(); }

  void KillAndRestart() {
    server_.reset();
    server_ =
        std::make_unique<ServerProcess>(std::vector<std::string>{"--store=sqlite", "--data-dir=" + folder_ / "data"});
    api_ = std::make_unique<Api>(server_->address());
    objects_ = std::make_unique<ObjectApi>(server_->address());
  }

  ScratchFolder folder_;
  std::unique_ptr<ServerProcess> server_;
  std::unique_ptr<Api> api_;
  std::unique_ptr<ObjectApi> objects_;
};

TEST_F(DurableCheckpoints, ObjectsInitializersAndSaversSurviveAKill) {
  SaveModel(*api_, *objects_);
  objects_->restore_checkpoint("root: 'm' prefix: 'ckpt'");
  objects_->create_object("parent: 'm' edge: 'items' kind: OBJECT_KIND_LIST children { child: 'm' }");
  objects_->create_object("parent: 'm' edge: 't' kind: OBJECT_KIND_TEMPLATE scope_name: 'scope'");
  objects_->Variable("m/ones", "shape: 2 initial { initializer: 'ones' }");
  objects_->Variable("m/given", Given("[6, 7]"));
  objects_->create_frozen_saver("root: 'm' name: 'saver'");
  objects_->detach(R"(parent: 'm["model"]' name: 'bias')");
  api_->eval(R"(updates { key: 'm["ones"]' value: '[0, 0]' } updates { key: 'm["given"]' value: '[0, 0]' })");
  const auto listings = [&] {
    return objects_->list_objects("root: 'm'").DebugString() + objects_->list_objects("root: 'saver'").DebugString();
  };
  const std::string before = listings();

  KillAndRestart();
  EXPECT_EQ(listings(), before);
  objects_->run_initializers("objects: 'm'");
  EXPECT_THAT(api_->Floats("m['ones'] + m['given'] + m['opt'][m['model']['dense']['kernel'], 'm']"),
              ElementsAre(11, 13));
  api_->assign(R"(name: 'm["model"]["dense"]["kernel"]' expression: '[0, 0]')");
  objects_->restore_checkpoint("root: 'm' prefix: 'ckpt'");
  EXPECT_THAT(api_->Floats("m['model']['dense']['kernel']"), ElementsAre(1, 2));
  api_->release("names: 'saver'");
  EXPECT_EQ(api_->describe_session().session().variable_count(), 4);

  KillAndRestart();
  ExpectNothingLeaks(*server_);
}

TEST_F(DurableCheckpoints, WhatABuiltObjectLacksIsKnownAfterAKill) {
  objects_->PutCheckpoint(kCheckpoints / "dtypes", "ckpt");
  objects_->restore_checkpoint("root: 'm' prefix: 'ckpt'");
  KillAndRestart();
  EXPECT_THAT(objects_->save_checkpoint.Try("root: 'm' prefix: 'p'"),
              FailsWith(FAILED_PRECONDITION, {"complex", "drop_unsupported"}));
}

TEST_F(DurableCheckpoints, AStatusAndItsWaitingValuesSurviveKills) {
  SaveModel(*api_, *objects_);
  objects_->Variable("m/model/bias");
  objects_->restore_checkpoint("root: 'm' prefix: 'ckpt' keep_status_as: 'status' expect_partial: true");
  objects_->DeleteAllFiles();
  const auto status = [&] { return objects_->get_load_status("status: 'status'").status(); };
  const std::string before = status().DebugString();

  KillAndRestart();
  EXPECT_EQ(status().DebugString(), before);
  objects_->Variable("m/model/dense/kernel", "shape: 2");
  objects_->Object("m/opt");

  KillAndRestart();
  EXPECT_THAT(api_->Floats("m['model']['dense']['kernel']"), ElementsAre(1, 2));
  EXPECT_THAT(api_->Floats(objects_->add_slot(kAddSlot).variable().expression()), ElementsAre(4, 5));

  KillAndRestart();
  EXPECT_TRUE(status().consumed());
  ExpectNothingLeaks(*server_);
}

}  // namespace
}  // namespace tensord::testing
