#include <fmt/core.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/end_to_end/fixture.h"
#include "tests/end_to_end/inference_api.h"
#include "tests/end_to_end/model_api.h"

namespace tensord::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A model file, and what Keras gives for one row. Both take `x` of shape (None, 6).
struct Recorded {
  std::string Bytes() const {
    std::ifstream stream("tests/data/models/" + file, std::ios::binary);
    return {std::istreambuf_iterator(stream), {}};
  }
  bool Gave(const inference::ModelInferResponse& response) const {
    return ::testing::Matches(::testing::Pointwise(::testing::FloatNear(1e-5F), output))(FloatsOf(response));
  }

  std::string file;
  std::vector<float> output;
};

class ModelDir : public ::testing::Test {
 protected:
  void Start(std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"--model-dir=" + folder_.path().string(), "--model-poll-interval=20ms"});
    server_.emplace(flags);
    oip_.emplace(server_->address());
  }

  // In place, if it exists.
  void Write(const std::string& path, const std::string& bytes) const {
    fs::create_directories(fs::path(folder_ / path).parent_path());
    std::ofstream(folder_ / path, std::ios::binary) << bytes;
  }
  void Put(const std::string& path, const std::string& bytes) const {
    Write(".arriving", bytes);
    fs::create_directories(fs::path(folder_ / path).parent_path());
    fs::rename(folder_ / ".arriving", folder_ / path);
  }

  static std::string Request(const std::string& name, const std::string& version = "") {
    return fmt::format(
        "model_name: '{}' model_version: '{}' inputs {{ name: 'x' datatype: 'FP32' shape: [1, 6] "
        "contents {{ fp32_contents: [-0.343, -1.727, -0.317, -0.003, 0.285, 0.976] }} }}",
        name, version);
  }
  bool Serves(const Recorded& model, const std::string& name = "m", const std::string& version = "") const {
    return model.Gave(oip_->infer(Request(name, version)));
  }
  bool Reaches(const std::string& series, double value) const {
    return Eventually([&] { return server_->Metric(series) == value; });
  }
  // Returns once the folder has been polled several times more.
  void AwaitPolls() const {
    Put("marker.keras", first_.Bytes());
    ASSERT_TRUE(Eventually([&] { return oip_->IsReady("marker"); }));
    fs::remove(folder_ / "marker.keras");
    ASSERT_TRUE(Eventually([&] { return !oip_->IsReady("marker"); }));
  }

  const Recorded first_{"mlp.keras", {0.16710347F, 0.6834374F, 0.14945906F}};
  const Recorded second_{"trained_adam.keras", {0.04454776F, 0.91940117F, 0.03605108F}};
  ScratchFolder folder_;
  std::optional<ServerProcess> server_;
  std::optional<InferenceApi> oip_;
};

TEST_F(ModelDir, IsNotHiddenByAGeneratedName) {
  Write("model.keras", first_.Bytes());
  Start();
  ModelApi(server_->address()).Load(second_.Bytes(), "");
  EXPECT_THAT(Api(server_->address()).describe_session().objects(), ::testing::SizeIs(1));
  EXPECT_TRUE(Serves(first_, "model"));
}

TEST_F(ModelDir, HasLoadedEveryLayoutByTheTimeItIsReady) {
  Write("my-model.v2.keras", first_.Bytes());
  Write("old.h5", Recorded{"mlp.h5"}.Bytes());
  Write("both.h5", Recorded{"mlp.h5"}.Bytes());
  Write("both.keras", second_.Bytes());
  Write("m/9/model.h5", Recorded{"mlp.h5"}.Bytes());
  Write("m/010/model.keras", second_.Bytes());
  for (const char* other : {"notes.txt", ".hidden.keras", "m/next/model.keras", "m/11/other.keras"}) Write(other, "?");
  Start({"--model-poll-interval=1h"});

  EXPECT_TRUE(Serves(first_, "my-model.v2", "1"));
  EXPECT_TRUE(Serves(first_, "old"));
  EXPECT_TRUE(Serves(second_, "both"));
  EXPECT_TRUE(Serves(first_, "m", "9"));
  EXPECT_TRUE(Serves(second_));
  EXPECT_EQ(oip_->infer(Request("m")).model_version(), "10");
  EXPECT_THAT(oip_->model_metadata("name: 'm' version: '9'"), IsProto(R"(
      name: 'm' versions: ['9', '10'] platform: 'tensord'
      inputs { name: 'x' datatype: 'FP32' shape: [-1, 6] }
      outputs { name: 'dense_first_in_name_only' datatype: 'FP32' shape: [-1, 3] })"));
  EXPECT_THAT(oip_->infer.Try(Request("m", "11")), FailsWith(grpc::NOT_FOUND, {"one of 9, 10"}));
  EXPECT_THAT(oip_->infer.Try(Request("my_model.v2")), FailsWith(grpc::NOT_FOUND, {"did you mean 'my-model.v2'?"}));
  EXPECT_EQ(server_->Metric("tensord_model_versions"), 5);
  EXPECT_EQ(server_->Metric("tensord_model_load_failures_total"), 0);
}

TEST_F(ModelDir, SaysWhyItServesNoSavedModel) {
  for (const char* folder : {"plain", "versioned/3", "m", "m/2"}) Write(folder + std::string("/saved_model.pb"), "?");
  Write("m.keras", first_.Bytes());
  Start();
  EXPECT_TRUE(Serves(first_));
  EXPECT_THAT(oip_->infer.Try(Request("plain")), FailsWith(grpc::NOT_FOUND, {"has not loaded"}));
  EXPECT_THAT(server_->log(), HasSubstr("versioned/3/saved_model.pb: it is a TensorFlow SavedModel"));
  EXPECT_EQ(server_->Metric("tensord_model_broken_files"), 2);
}

TEST_F(ModelDir, ServesNoStatefulModel) {
  const ServerProcess maker;
  const ModelApi models(maker.address());
  Api(maker.address()).create_placeholder("name: 'x' shape: [1, 1, 1]");
  models.Layer("GRU", R"({"units": 1, "stateful": true})", "memory");
  models.create_model("name: 'm' inputs: 'x' layers: 'memory'");
  EXPECT_THAT(InferenceApi(maker.address()).infer.Try("model_name: 'm'"),
              FailsWith(grpc::FAILED_PRECONDITION, {"stateful", "TensorService.Call"}));

  Write("m.keras", models.Save("m"));
  Start();
  EXPECT_FALSE(oip_->IsReady("m"));
  EXPECT_THAT(server_->log(), HasSubstr("the model is stateful"));
}

TEST_F(ModelDir, NamesTheInputsAndOutputsOfAModelWithSeveral) {
  Write("m.keras", Recorded{"list_io.keras"}.Bytes());
  Start();
  EXPECT_THAT(oip_->model_metadata("name: 'm'"), IsProto(R"(
      name: 'm' versions: '1' platform: 'tensord'
      inputs { name: 'wide' datatype: 'FP32' shape: [-1, 3] }
      inputs { name: 'deep' datatype: 'FP32' shape: [-1, 2, 4] }
      outputs { name: 'score' datatype: 'FP32' shape: [-1, 1] }
      outputs { name: 'kind' datatype: 'FP32' shape: [-1, 4] })"));
  const auto response = oip_->infer(R"(
      model_name: 'm' outputs { name: 'score' }
      inputs { name: 'deep' datatype: 'FP32' shape: [1, 2, 4]
               contents { fp32_contents: [1.227, -2.301, -0.438, 1.941, -0.155, 1.402, 1.252, -0.614] } }
      inputs { name: 'wide' datatype: 'FP32' shape: [1, 3] contents { fp32_contents: [-1.208, 1.125, 0.481] } })");
  EXPECT_THAT(FloatsOf(response), ElementsAre(::testing::FloatNear(0.7458304F, 1e-5F)));
}

TEST_F(ModelDir, MustExistAtTheStartButMayVanishLater) {
  EXPECT_THAT([&] { Start({"--model-dir=" + folder_ / "models"}); },
              ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("check --model-dir")));
  Write("models/m.keras", first_.Bytes());
  Start({"--model-dir=" + folder_ / "models"});
  fs::rename(folder_ / "models", folder_ / "away");
  EXPECT_TRUE(Eventually([&] { return server_->log().find("cannot read the folder") != std::string::npos; }));
  EXPECT_TRUE(Serves(first_));
}

TEST_F(ModelDir, GivesWayToAFunctionOfTheSessionButNotToATensor) {
  Write("m.keras", first_.Bytes());
  Start();
  const Api api(server_->address());
  api.Variable("m", "1.0");
  EXPECT_TRUE(Serves(first_));
  api.release("names: 'm'");
  api.create_function("name: 'm' outputs: 'ones(())'");
  EXPECT_THAT(FloatsOf(oip_->infer("model_name: 'm'")), ElementsAre(1));

  api.create_session("session: 'other'");
  EXPECT_TRUE(first_.Gave(InferenceApi(server_->address(), "other").infer(Request("m"))));
}

TEST_F(ModelDir, SwapsInEveryWayWithoutAFailedCall) {
  // As Kubernetes lays out a volume.
  const auto project = [&](const std::string& name, int version, const Recorded& model) {
    Write(fmt::format("{}/m/{}/model.keras", name, version), model.Bytes());
    fs::create_directory_symlink(name, folder_ / "..next");
    fs::rename(folder_ / "..next", folder_ / "..data");
  };
  project("..a", 1, first_);
  fs::create_directory_symlink("..data/m", folder_ / "m");
  Start();

  std::atomic<int> calls = 0;
  std::vector<std::jthread> callers;
  for (int i = 0; i < 3; ++i) {
    callers.emplace_back([&](const std::stop_token& stop) {
      const auto request = Parse<inference::ModelInferRequest>(Request("m"));
      for (; !stop.stop_requested(); ++calls) {
        inference::ModelInferResponse response;
        ASSERT_THAT(oip_->infer.send(request, response, kPatience), Succeeds());
        ASSERT_TRUE(first_.Gave(response) || second_.Gave(response));
      }
    });
  }
  const auto comes_to = [&](const Recorded& model) {
    const int before = calls;
    return Eventually([&] { return calls > before && Serves(model); });
  };

  project("..b", 1, second_);
  fs::remove_all(folder_ / "..a");
  EXPECT_TRUE(comes_to(second_)) << "the same version behind a new link";
  project("..c", 2, first_);
  EXPECT_TRUE(comes_to(first_)) << "one version for another";
  Put("m/3/model.keras", second_.Bytes());
  EXPECT_TRUE(comes_to(second_)) << "a further version";
  fs::remove_all(folder_ / "m/3");
  EXPECT_TRUE(comes_to(first_)) << "its removal";
  Write("m/2/model.keras", second_.Bytes());
  EXPECT_TRUE(comes_to(second_)) << "a file rewritten in place";
  Put("m/2/model.keras", first_.Bytes());
  EXPECT_TRUE(comes_to(first_)) << "a file renamed over it";
  EXPECT_THAT(oip_->model_metadata("name: 'm'").versions(), ElementsAre("2"));
}

TEST_F(ModelDir, ServesTheOldFileWhileTheNewOneIsHalfWritten) {
  Write("m.keras", first_.Bytes());
  Start();
  const std::string bytes = second_.Bytes();
  Put("m.keras", bytes.substr(0, bytes.size() / 2));
  EXPECT_TRUE(Reaches("tensord_model_broken_files", 1));
  EXPECT_TRUE(Serves(first_));

  std::ofstream(folder_ / "m.keras", std::ios::binary | std::ios::app) << bytes.substr(bytes.size() / 2);
  EXPECT_TRUE(Eventually([&] { return Serves(second_); }));
  EXPECT_TRUE(Reaches("tensord_model_broken_files", 0));
}

TEST_F(ModelDir, ReportsABrokenVersionOnceAndKeepsTheOldOneEvenWithoutItsFile) {
  Write("m/1/model.keras", first_.Bytes());
  Write("never.keras", "not a model");
  Start();
  EXPECT_FALSE(oip_->IsReady("never"));
  EXPECT_THAT(oip_->infer.Try(Request("never")), FailsWith(grpc::NOT_FOUND, {"has not loaded"}));

  Put("m/2/model.keras", Recorded{"refused/lambda_layer.keras"}.Bytes());
  fs::remove_all(folder_ / "m/1");
  EXPECT_TRUE(Reaches("tensord_model_broken_files", 2));
  AwaitPolls();
  EXPECT_TRUE(Serves(first_));
  EXPECT_FALSE(oip_->IsReady("m", "2"));
  EXPECT_EQ(server_->Metric("tensord_model_load_failures_total"), 2);
  const std::string log = server_->log();
  const std::string line = "cannot load " + folder_ / "m/2/model.keras";
  EXPECT_THAT(log, ::testing::ContainsRegex(line + ".*Lambda"));
  EXPECT_EQ(log.find(line), log.rfind(line));

  Put("m/2/model.keras", second_.Bytes());
  EXPECT_TRUE(Eventually([&] { return !oip_->IsReady("m", "1"); }));
  EXPECT_TRUE(Serves(second_));
}

TEST_F(ModelDir, ChargesAModelUntilItIsRemoved) {
  Start();
  oip_->IsReady("m");
  const double before = server_->Metric("tensord_memory_used_bytes");
  Put("m.keras", first_.Bytes());
  ASSERT_TRUE(Eventually([&] { return oip_->IsReady("m"); }));
  EXPECT_GT(server_->Metric("tensord_model_bytes"), 114 * sizeof(float));
  EXPECT_GE(server_->Metric("tensord_memory_used_bytes"), before + server_->Metric("tensord_model_bytes"));
  EXPECT_TRUE(Serves(first_));

  fs::remove(folder_ / "m.keras");
  EXPECT_TRUE(Reaches("tensord_model_bytes", 0));
  EXPECT_TRUE(Reaches("tensord_memory_used_bytes", before));
  EXPECT_THAT(oip_->infer.Try(Request("m")), FailsWith(grpc::NOT_FOUND, {"there is no model 'm'"}));
}

TEST_F(ModelDir, LoadsAModelOnceThereIsRoomForIt) {
  constexpr int64_t kLimit = 8 << 20;
  constexpr int64_t kLeftFree = 16 << 10;
  Start({fmt::format("--memory-limit={}", kLimit), "--store=memory"});
  const Api api(server_->address());
  api.Variable("ballast", fmt::format("zeros(({},), dtype=\"uint8\")", kLimit - 8 * kLeftFree));
  for (int i = 0; kLimit - server_->Metric("tensord_memory_used_bytes") > kLeftFree; ++i) {
    api.create_variable(
        fmt::format("name: 'v{}' value {{ dtype: 'uint8' shape: 4096 data: '{}' }}", i, std::string(4096, 'x')));
  }
  Put("m.keras", Recorded{"digits.keras"}.Bytes());
  EXPECT_TRUE(Reaches("tensord_model_broken_files", 1));
  EXPECT_THAT(server_->log(), HasSubstr("--memory-limit"));

  api.release("names: 'ballast'");
  EXPECT_TRUE(Eventually([&] { return oip_->IsReady("m"); }));
  EXPECT_EQ(server_->Metric("tensord_model_load_failures_total"), 1);
}

}  // namespace
}  // namespace tensord::testing
