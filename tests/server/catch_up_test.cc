// Records applied on top of an earlier state, as by a replica that catches up, must give what a full load does.

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/session/objects/restore.h"
#include "core/session/objects/save.h"
#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"
#include "server/stores/sqlite_database.h"
#include "tests/server/store_fixture.h"
#include "tests/support/scratch_folder.h"

namespace tensord::core {
namespace {

// Makes one change of any sort. Names are few, so that they collide and checkpoints match.
class RandomEdit {
 public:
  RandomEdit(Editor& editor, Engine& engine, std::mt19937& random)
      : editor_(editor), scope_(editor.state(), engine, editor.resources()), random_(random) {}

  // Throws Error if the change that it drew cannot be made.
  void Run() {
    switch (Below(9)) {
      case 8:
        EditTable();
        break;
      case 0:
        EditLasting();
        break;
      case 1:
      case 2:
        EditTensors();
        break;
      case 3:
      case 4:
        EditCheckpoints();
        break;
      default:
        EditObjects();
    }
    objects_.Finish();
  }

 private:
  int64_t Below(int64_t count) { return static_cast<int64_t>(random_() % count); }
  std::string Name() { return fmt::format("n{}", Below(8)); }
  std::string Edge() { return fmt::format("{}", Below(3)); }
  Symbol NamedTensor() { return scope_.OneTensor(scope_.Parse(Name())); }

  ObjectId Any(FunctionRef<bool(ObjectKind)> suits) {
    std::vector<ObjectId> ids;
    objects_.objects().by_id().VisitAfter(kNoObject, [&](ObjectId id, const Object& object) {
      if (suits(object.kind)) ids.push_back(id);
      return true;
    });
    if (ids.empty()) throw NotFound("there is no such object");
    return ids[Below(std::ssize(ids))];
  }
  ObjectId AnyParent() {
    return Any([](ObjectKind kind) { return kind < ObjectKind::kVariable; });
  }
  ObjectId AnyVariable() {
    return Any([](ObjectKind kind) { return kind == ObjectKind::kVariable; });
  }

  AnyTensor Value() { return Tensor::FromScalar(scope_.resources().memory, DType::kFloat32, Below(100)); }
  ObjectId NewVariable() {
    VariablePlan plan{.name = Name(), .type = {DType::kFloat32, {}}};
    if (Below(2) == 0) {
      plan.initializer = Initializer();
    } else {
      plan.initial_value = scope_.Constant(Value());
    }
    return objects_.CreateVariable(std::move(plan));
  }
  ObjectId NewParent() { return objects_.Create(static_cast<ObjectKind>(1 + Below(4))); }

  // It is large enough to be patched, a few times over.
  void EditTable() {
    if (scope_.FindTensor("table") == nullptr) {
      editor_.CreateVariable("table", scope_.Evaluate(scope_.OneTensor(scope_.Parse("zeros(17000)"))), true);
    } else if (Below(8) == 0) {
      editor_.Release("table");
    } else {
      const std::string changed = fmt::format("slice_update(table, [{}], arange({}.0))", Below(16000), Below(1000));
      editor_.Assign(*scope_.FindVariable("table").source, scope_.Evaluate(scope_.OneTensor(scope_.Parse(changed))));
    }
  }

  void EditLasting() {
    const std::string name = Name();
    switch (Below(5)) {
      case 0:
        editor_.settings().epsilon = 1.0 / static_cast<double>(2 + Below(100));
        return;
      case 1:
        editor_.NextUid(name);
        return;
      case 2:
        return editor_.ResetUids();
      case 3:
        return editor_.files().Put(name, WriteBlobToMemory(scope_.resources())->Finish(), scope_.resources().memory,
                                   ExpiryAfter(3600 * Below(2)));
      default:
        return editor_.files().Delete(name);
    }
  }

  void EditTensors() {
    const std::string name = Name();
    switch (Below(9)) {
      case 0:
        editor_.CreateVariable(name,
                               Below(2) == 0
                                   ? Value()
                                   : scope_.Evaluate(scope_.OneTensor(scope_.Parse("one_hot([0, 2], 3, sparse=True)"))),
                               true);
        return;
      case 1:
        editor_.CreatePlaceholder(name, {DType::kFloat32, {}}, true);
        return;
      case 2:
        editor_.Define(name, scope_.Tensors(scope_.Parse(fmt::format("{0} * {0} + 1", Name()))), false);
        return;
      case 3:
        editor_.CreateFunction(name, {}, {.outputs = {NamedTensor()}});
        return;
      case 4:
        return editor_.Assign(*objects_.objects()[AnyVariable()].variable.source, Value());
      default:
        return editor_.Release(name);
    }
  }

  void EditObjects() {
    switch (Below(9)) {
      case 0:
        objects_.Name(Name(), NewParent());
        return;
      case 1:
        objects_.Name(Name(), Below(2) == 0 ? AnyParent() : AnyVariable());
        return;
      case 2:
        return objects_.Detach(AnyParent(), Edge());
      case 3: {
        const ObjectGraph::SlotKey key{AnyParent(), AnyVariable(), "m"};
        return objects_.AttachSlot(key, NewVariable());
      }
      default:
        const ObjectId parent = AnyParent();
        const int64_t sort = Below(5);
        const ObjectId child = sort < 2    ? NewVariable()
                               : sort == 2 ? NewParent()
                               : sort == 3 ? AnyParent()
                                           : AnyVariable();
        objects_.Attach(parent, Edge(), child, /*replace=*/true);
    }
  }

  void EditCheckpoints() {
    const std::string prefix = fmt::format("c{}", Below(2));
    switch (Below(8)) {
      case 0:
      case 1:
        SaveCheckpoint(objects_, AnyParent(), {.prefix = prefix},
                       [&] { return WriteBlobToMemory(scope_.resources()); });
        return;
      case 2:
        objects_.Name(Name(), objects_.Freeze(AnyParent()));
        return;
      case 3:
        CancelDeferredRestores(editor_, AnyParent());
        return;
      case 4:
        objects_.Name(Name(), RestoreCheckpoint(objects_, kNoObject, {.prefix = prefix}).root);
        return;
      case 5:
        objects_.Name(Name(), RestoreCheckpoint(objects_, AnyParent(), {.prefix = prefix, .keep_status = true}).status);
        return;
      default:
        RestoreCheckpoint(objects_, AnyParent(), {.prefix = prefix});
    }
  }

  Editor& editor_;
  Scope scope_;
  ObjectEditor objects_{editor_, scope_};
  std::mt19937& random_;
};

class CatchUp : public ::testing::TestWithParam<unsigned> {
 protected:
  struct Replica {
    State state;
    SourceIds ids;
  };
  struct Row {
    Record record;
    std::vector<std::byte> data;  // What the record borrowed.
  };
  // By kind and key, as a store keeps them.
  using Rows = std::map<std::pair<int, std::string>, Row>;

  Encoder EncoderOf(const State& before, const State& after, const SourceIds& ids) {
    return {before, after, ids, *store_.operator->(), store_.resources};
  }

  void CommitRandomEdit() {
    Editor editor(leader_.state, store_.resources);
    try {
      RandomEdit(editor, engine_, random_).Run();
    } catch (const Error&) {
      return;
    }
    Encoder encoder = EncoderOf(leader_.state, editor.state(), leader_.ids);
    for (const Record& record : encoder.Run()) {
      const std::pair key(record.kind, record.key);
      all_[key] = news_[key] = {record, {record.data.begin(), record.data.end()}};
      if (record.erased) all_.erase(key);
      (record.erased ? erased_kinds_ : put_kinds_).insert(record.kind);
    }
    encoder.Renumber(leader_.ids);
    leader_.state = editor.state();
  }

  void Apply(const Rows& rows, Replica& replica) {
    Decoder decoder(replica.state, replica.ids, store_.resources);
    for (const auto& [key, row] : rows) {
      Record record = row.record;
      record.data = row.data;
      decoder.Apply(record);
    }
    replica.state = std::move(decoder).Finish();
  }

  // What records say, and the counts that a decoder works out.
  std::map<std::string, std::string> Describe(const Replica& replica) {
    const State nothing;
    const State& state = replica.state;
    std::map<std::string, std::string> facts{
        {"totals", fmt::format("{} {} {} {}", state.variable_count, state.variable_bytes, state.files.bytes(),
                               replica.ids.next())}};
    Encoder encoder = EncoderOf(nothing, state, replica.ids);
    for (const Record& record : encoder.Run()) {
      std::string& text = facts[fmt::format("{}/{}", record.kind, record.key)] = record.message;
      for (const std::byte byte : record.data) text += static_cast<char>(byte);
      for (const auto& blob : record.blobs) text += store_.BytesOf(*blob);
    }
    state.sources.VisitChangesSince(nothing.sources, [&](const Source* source, const Kept*, const Kept* kept) {
      facts[fmt::format("source {}", replica.ids.IdOf(*source))] =
          fmt::format("{} with {} users", source->name, kept->users);
    });
    return facts;
  }

  // This rests on the indexes of parents, slots and names, which no record holds.
  void ExpectAllGoesWithTheNames(const State& state) {
    Editor editor(state, store_.resources);
    state.names.VisitAfter("", [&](const std::string& name, const Binding&) {
      editor.Release(name);
      return true;
    });
    const State& left = editor.state();
    EXPECT_EQ(left.sources.size(), 0);
    EXPECT_EQ(left.objects.by_id().size(), 0);
    EXPECT_EQ(left.loads.by_id().size() + left.loads.matches().size(), 0);
    EXPECT_EQ(left.variable_bytes, 0);
    EXPECT_EQ(left.graph_bytes, 0);
  }

  testing::ScratchFolder folder_;
  testing::StoreFixture store_{[this] { return server::OpenSqlite(folder_.path()); }};  // Only for its blobs.
  Engine engine_{store_.memory, {}};
  std::mt19937 random_{GetParam()};
  Replica leader_;
  Rows all_;
  Rows news_;  // Since the follower last caught up.
  std::set<int> put_kinds_;
  std::set<int> erased_kinds_;
};

TEST_P(CatchUp, GivesWhatAFullLoadDoes) {
  Replica follower;
  for (int round = 0; round < 400 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    for (auto edits = random_() % 3 == 0 ? random_() % 30 : 1; edits > 0; --edits) CommitRandomEdit();
    Apply(std::exchange(news_, {}), follower);
    Replica reloaded;
    Apply(all_, reloaded);
    const auto expected = Describe(leader_);
    EXPECT_EQ(Describe(reloaded), expected);
    EXPECT_EQ(Describe(follower), expected);
    ExpectAllGoesWithTheNames(follower.state);
    if (random_() % 10 == 0) std::swap(leader_, follower);
    if (random_() % 5 == 0) leader_ = reloaded;  // It may give out ids again that the follower has known.
  }
  EXPECT_EQ(put_kinds_.size(), AllRecordCodecs().size());
  EXPECT_EQ(erased_kinds_.size(), AllRecordCodecs().size() - 1) << "all but the header";
}

INSTANTIATE_TEST_SUITE_P(Seeds, CatchUp, ::testing::Range(0U, 8U));

}  // namespace
}  // namespace tensord::core
