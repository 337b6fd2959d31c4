#include "server/handlers/training_handlers.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/session/models/batch_runner.h"
#include "server/handlers/call.h"
#include "server/handlers/evaluation.h"
#include "server/handlers/object_codec.h"

namespace tensord::server {
namespace {

using core::BatchRunner;
using core::Editor;
using core::Scope;
using Logs = google::protobuf::Map<std::string, double>;
using Mode = BatchRunner::Mode;
using Samples = core::Samples<core::Symbol>;

constexpr int64_t kDefaultBatchSize = 32;
constexpr std::chrono::milliseconds kReportInterval(250);

// The model and the expressions of a request.
class TrainingRequest {
 public:
  TrainingRequest(Scope& scope, const auto& request)
      : scope_(WithFeeds(scope, request.feeds())),
        graph_(scope, request.nodes()),
        model_(DecodeLayer(scope, request.model(), "model")) {}

  core::ObjectId model() const { return model_; }

  Samples Decode(const v1::Dataset& data) {
    return {Decode(data.x(), "x"), Decode(data.y(), "y"), Decode(data.sample_weight(), "sample_weight")};
  }

 private:
  static Scope& WithFeeds(Scope& scope, const Feeds& feeds) {
    DecodeFeeds(scope, feeds);
    return scope;
  }

  std::vector<core::Symbol> Decode(const Expressions& expressions, std::string_view field) {
    std::vector<core::Symbol> tensors;
    try {
      for (const std::string& expression : expressions) {
        std::ranges::move(scope_.Tensors(graph_.Evaluate(expression, "it")), std::back_inserter(tensors));
      }
    } catch (const core::Error& error) {
      throw error.At(field);
    }
    return tensors;
  }

  Scope& scope_;
  RequestGraph graph_;
  core::ObjectId model_;
};

int64_t PositiveOr(int64_t given, int64_t fallback, std::string_view field) {
  if (given < 0) throw core::InvalidArgument("{} is {}; give a positive number", field, given);
  return given > 0 ? given : fallback;
}

int64_t StepsOf(const BatchRunner& runner, int64_t batch_size) { return (runner.sample_count() - 1) / batch_size + 1; }

void EncodeMeans(const BatchRunner& runner, Logs& logs, const std::string& prefix = "") {
  for (const auto& [name, mean] : runner.Means()) logs[prefix + name] = mean;
}

void RunAll(BatchRunner& runner, int64_t batch_size) {
  for (int64_t step = 0; step < StepsOf(runner, batch_size); ++step) runner.Run(step * batch_size, batch_size);
}

// Its errors speak of x and y, and would seem to be about the training data.
void OnValidationData(core::FunctionRef<void()> work) {
  try {
    work();
  } catch (const core::Error& error) {
    throw error.At("validation_data");
  }
}

// Fills in `report` as it goes, and sends it now and then.
void RunEpoch(Scope& scope, Editor& editor, const v1::FitRequest& request, v1::FitResponse& report,
              Sender<v1::FitResponse> send) {
  const int64_t batch_size = PositiveOr(request.batch_size(), kDefaultBatchSize, "batch_size");
  TrainingRequest decoded(scope, request);
  BatchRunner training(scope, &editor, decoded.model(), decoded.Decode(request.data()), Mode::kTrain);
  // It is traced now, so that a mistake in it does not cost an epoch.
  std::optional<BatchRunner> validation;
  if (request.has_validation_data()) {
    OnValidationData([&] {
      validation.emplace(scope, &editor, decoded.model(), decoded.Decode(request.validation_data()), Mode::kEvaluate);
    });
  }
  if (!request.has_shuffle() || request.shuffle()) training.Shuffle(request.seed(), report.epoch());

  report.set_steps(StepsOf(training, batch_size));
  for (core::TimePoint reported = core::Now(); report.step() < report.steps();) {
    training.Run(report.step() * batch_size, batch_size);
    report.set_step(report.step() + 1);
    if (report.step() < report.steps() && core::Now() - reported < kReportInterval) continue;
    EncodeMeans(training, *report.mutable_logs());
    if (report.step() < report.steps()) send(v1::FitResponse(report));
    reported = core::Now();
  }
  if (validation) {
    OnValidationData([&] { RunAll(*validation, batch_size); });
    EncodeMeans(*validation, *report.mutable_logs(), "val_");
  }
}

}  // namespace

void TrainOnBatch(const Call& call, const v1::TrainOnBatchRequest& request, v1::TrainOnBatchResponse& response) {
  call.Write(request, response, [&](Scope& scope, Editor& editor) {
    TrainingRequest decoded(scope, request);
    BatchRunner runner(scope, &editor, decoded.model(), decoded.Decode(request.data()), Mode::kTrain);
    runner.Run(0, runner.sample_count());
    EncodeMeans(runner, *response.mutable_logs());
  });
}

void Fit(const Call& call, const v1::FitRequest& request, Sender<v1::FitResponse> send) {
  const int64_t epochs = PositiveOr(request.epochs(), 1, "epochs");
  if (request.initial_epoch() < 0 || request.initial_epoch() > epochs) {
    throw core::InvalidArgument("initial_epoch is {}; give a number from 0 to epochs, which is {}",
                                request.initial_epoch(), epochs);
  }
  std::vector<core::Handles::Owner> data;  // Their stream may end before the last epoch does.
  for (int64_t epoch = request.initial_epoch(); epoch < epochs; ++epoch) {
    v1::FitResponse report;
    report.set_epoch(epoch);
    const auto train = [&](Scope& scope, Editor& editor) {
      RunEpoch(scope, editor, request, report, send);
      data = scope.used_handles();
    };
    call.WriteStep(request.session(), request.generation(), request.request_id(), epoch, report, train);
    report.set_committed(true);
    call.RestartClock();
    send(std::move(report));
  }
}

void EvaluateModel(const Call& call, const v1::EvaluateModelRequest& request, v1::EvaluateModelResponse& response) {
  call.ReadOrWrite(request, response, [&](Scope& scope, Editor* editor) {
    TrainingRequest decoded(scope, request);
    if (editor == nullptr && BatchRunner::EvaluationWrites(scope.state().objects, decoded.model())) return false;
    BatchRunner runner(scope, editor, decoded.model(), decoded.Decode(request.data()), Mode::kEvaluate);
    RunAll(runner, PositiveOr(request.batch_size(), kDefaultBatchSize, "batch_size"));
    EncodeMeans(runner, *response.mutable_logs());
    return true;
  });
}

}  // namespace tensord::server
