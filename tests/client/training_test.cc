// Training through the library, also over a connection that breaks.

#include <sqlite3.h>

#include <csignal>
#include <filesystem>
#include <optional>

#include "tests/client/local_files.h"
#include "tests/client/matchers.h"
#include "tests/client/models.h"
#include "tests/client/served.h"
#include "tests/support/eventually.h"
#include "tests/support/relay.h"

namespace tensord {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

const ClientOptions kPatient{.retry = {.max_wait = testing::kPatience}};

// Each step of Summing on these multiplies its weight by 1 - 0.125 * 2.
Dataset OnesToZeros(std::int64_t count) {
  return {.x = {Array({count, 1}, std::vector(count, 1.0F))}, .y = {Array({count, 1}, std::vector(count, 0.0F))}};
}

double WeightOf(const Model& model) { return model.Weights().at(0).Item<double>(); }

auto IsLogs(double error) { return ElementsAre(Pair("loss", error * error), Pair("mae", error)); }

class Training : public Served {
 protected:
  Training() : Served({"--max-message-size=2MiB"}) {}

  const Model model_ = Summing(session_);
};

TEST_F(Training, AStepGivesTheLogsFromBeforeIt) {
  EXPECT_THAT(model_.TrainOnBatch(OnesToZeros(2), {.request_id = "step"}), IsLogs(1));
  EXPECT_THAT(model_.TrainOnBatch(OnesToZeros(2), {.request_id = "step"}), IsLogs(1));
  EXPECT_THAT(model_.Evaluate(OnesToZeros(3), {.batch_size = 2}), IsLogs(0.75));
  const Tensor x = session_.CreatePlaceholder({kUnknownSize, 1});
  const Dataset weighted{.x = {x}, .y = {x * 0}, .sample_weight = {Array({1}, {2.0F})}};
  EXPECT_EQ(model_.TrainOnBatch(weighted, {.feeds = {{x, Array({1, 1}, {1.0F})}}}).at("loss"), 2 * 0.75 * 0.75);
  EXPECT_EQ(WeightOf(model_), 0.375);
}

TEST_F(Training, FitReportsEachEpoch) {
  std::vector<std::int64_t> epochs;
  const auto note = [&](const FitProgress& progress) {
    EXPECT_EQ(progress.steps, 2);
    if (progress.committed) epochs.push_back(progress.epoch);
  };
  const std::vector<Logs> history =
      model_.Fit(OnesToZeros(4), {.epochs = 2, .batch_size = 2, .validation_data = OnesToZeros(1), .progress = note});
  EXPECT_THAT(epochs, ElementsAre(0, 1));
  EXPECT_EQ(history.at(0).at("mae"), (1 + 0.75) / 2);
  EXPECT_EQ(history.at(0).at("val_mae"), 0.75 * 0.75);
  EXPECT_EQ(history.at(1).at("val_mae"), WeightOf(model_));

  EXPECT_ERROR(model_.Fit(OnesToZeros(1), {.epochs = 0}), INVALID_ARGUMENT, "epochs is 0");
  EXPECT_ERROR(model_.Fit(OnesToZeros(1), {.batch_size = -1}), INVALID_ARGUMENT, "batch size is -1");
}

TEST_F(Training, ThrowingStopsAFit) {
  int reports = 0;
  const auto stop = [&](const FitProgress&) {
    ++reports;
    Client(server_.address()).AttachSession("nope").Describe();
  };
  EXPECT_THROW(model_.Fit(OnesToZeros(1), {.epochs = 10'000, .progress = stop}), NotFoundError);
  EXPECT_EQ(reports, 1);
  EXPECT_LT(model_.TrainOnBatch(OnesToZeros(1)).at("mae"), 1);
}

TEST_F(Training, DataTooLargeForARequestIsUploadedAndReleased) {
  constexpr std::int64_t kCount = 1 << 20;
  const std::int64_t names = session_.Describe().info.name_count;
  EXPECT_THAT(model_.Fit(OnesToZeros(kCount), {.batch_size = kCount, .shuffle = false}), ElementsAre(IsLogs(1)));
  EXPECT_NEAR(model_.Evaluate(OnesToZeros(kCount), {.batch_size = kCount}).at("mae"), 0.75, 1e-4);
  EXPECT_EQ(session_.Describe().info.name_count, names);
}

TEST_F(Training, TheExampleLearnsMirroredDigits) {
  const testing::ScratchFolder folder;
  const auto run = testing::RunCommand({TENSORD_FINE_TUNE_PATH, server_.address(), ModelFile("digits.keras"),
                                        "tests/data/digits", folder / "mirrored.keras"});
  ASSERT_EQ(run.status, 0) << run.err;
  const Tensor mirrored = Flip(LoadNpy(kTestImages), 2);
  const auto right = [&](const Model& model) {
    return Sum(Argmax(model(mirrored), 1) == LoadNpy(kTestLabels)).Item<int>();
  };
  EXPECT_LT(right(session_.LoadModel(ModelFile("digits.keras"))), 200);
  EXPECT_GT(right(session_.LoadModel(folder / "mirrored.keras")), 320);
}

class BrokenConnections : public ::testing::Test {
 protected:
  testing::ServerProcess server_;
  testing::Relay relay_{server_.address()};
  Session session_ = Client(relay_.address(), kPatient).CreateSession();
  testing::ScratchFolder folder_;
};

TEST_F(BrokenConnections, AFitGoesOnAndReportsEachEpochOnce) {
  const Session ephemeral = Client(server_.address()).CreateSession({.ephemeral = true});
  const std::vector<Logs> unbroken = Summing(ephemeral).Fit(OnesToZeros(1), {.epochs = 20});
  const Model model = Summing(session_);
  relay_.LoseAnswerAfter(400);
  EXPECT_EQ(model.Fit(OnesToZeros(1), {.epochs = 20}), unbroken);
  EXPECT_EQ(relay_.breaks(), 1);
  EXPECT_NEAR(WeightOf(model), 0.75 * unbroken.back().at("mae"), 1e-8);
}

TEST_F(BrokenConnections, ALoadIsAppliedOnceAndASaveStartsOver) {
  relay_.LoseAnswerAfter();
  const Model loaded = session_.LoadModel(ModelFile("digits.keras"));
  EXPECT_THAT(session_.Describe().objects, ElementsAre(loaded.name()));

  constexpr std::int64_t kWeights = 1 << 20;
  const Model large = Summing(session_, kWeights);
  std::vector<std::int64_t> done;
  relay_.LoseAnswerAfter(3 << 20);
  large.Save(folder_ / "m.keras", {.progress = [&](const Progress& progress) { done.push_back(progress.done_bytes); }});
  EXPECT_EQ(relay_.breaks(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(done));
  EXPECT_EQ(done.back(), std::filesystem::file_size(folder_ / "m.keras"));
  EXPECT_THAT(NamesIn(folder_.path()), ElementsAre("m.keras"));
  EXPECT_EQ(Sum(session_.LoadModel(folder_ / "m.keras").Weights().at(0)).Item<int>(), kWeights);
}

// As if the first epoch of each fit were over ten minutes old.
void ForgetFirstEpochs(const std::filesystem::path& data) {
  sqlite3* store = nullptr;
  ASSERT_EQ(sqlite3_open((data / "tensord.sqlite").c_str(), &store), SQLITE_OK);
  const char* forget = "DELETE FROM receipts WHERE CAST(request_id AS TEXT) GLOB '*/0'";
  EXPECT_EQ(sqlite3_exec(store, forget, nullptr, nullptr, nullptr), SQLITE_OK);
  EXPECT_GT(sqlite3_changes(store), 0);
  sqlite3_close(store);
}

TEST(RestartedTraining, DataIsStagedAgainAndHeldNamesAreKept) {
  const testing::ScratchFolder data;
  std::vector<std::string> flags{"--data-dir=" + data.path().string(), "--max-message-size=1100KiB"};
  std::optional<testing::ServerProcess> server(flags);
  flags.push_back("--listen=" + server->address());
  const Session session = Client(server->address(), kPatient).DefaultSession();
  const Model model = Summing(session, 1024);
  const Saver saver = FrozenSaver(model);
  const Array zeros({512, 1024}, std::vector<float>(512 * 1024));
  const Array targets({512, 1}, std::vector<float>(512, 1));

  const auto restart = [&](const FitProgress& progress) {
    if (!progress.committed || progress.epoch != 0) return;
    server->process().Signal(SIGKILL);
    server->process().Wait();
    server.emplace(flags);
  };
  EXPECT_EQ(model.Fit({.x = {zeros}, .y = {targets}}, {.epochs = 200, .batch_size = 512, .progress = restart}).size(),
            200);
  EXPECT_EQ(model["optimizer"]["iterations"].Item<int>(), 200);

  // Nobody holds this name, and the saver's would have lapsed before it.
  session.CreateVariable(Array(0), {.name = "_tensord_held_orphan"});
  EXPECT_TRUE(testing::Eventually([&] { return session.Describe().tensors.size() == 1; }));
  saver.Save("saved", {.storage = Storage::kSession});
}

TEST(RestartedTraining, AFitEndsAsIfItHadNotBeenCutOff) {
  const testing::ScratchFolder data;
  std::vector<std::string> flags{"--data-dir=" + data.path().string()};
  std::optional<testing::ServerProcess> server(flags);
  flags.push_back("--listen=" + server->address());
  const Session session = Client(server->address(), kPatient).DefaultSession();
  const Array images = LoadNpy(kTestImages);
  const Dataset digits{.x = {images}, .y = {LoadNpy(kTestLabels)}};
  const Model unbroken = session.LoadModel(ModelFile("digits.keras"));
  const Model broken = session.LoadModel(ModelFile("digits.keras"));

  const auto restart = [&](const FitProgress& progress) {
    if (!progress.committed || progress.epoch % 3 != 0) return;
    server->process().Signal(SIGKILL);
    server->process().Wait();
    if (progress.epoch == 0) ForgetFirstEpochs(data.path());
    server.emplace(flags);
  };
  EXPECT_EQ(broken.Fit(digits, {.epochs = 6, .progress = restart}), unbroken.Fit(digits, {.epochs = 6}));
  EXPECT_TRUE(broken.Predict(images) == unbroken.Predict(images));
}

}  // namespace
}  // namespace tensord
