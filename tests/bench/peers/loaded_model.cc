#include "tests/bench/peers/loaded_model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <string>

#include "core/ops/function.h"
#include "core/session/models/batch_runner.h"
#include "core/session/models/calling.h"
#include "core/session/models/loading.h"
#include "core/session/models/model_scope.h"
#include "core/session/run_computation.h"

namespace tensord::bench {
namespace {

using core::Editor;
using core::Scope;
using core::Tensor;

constexpr std::string_view kName = "m";

const core::Computation& FeedInputs(Scope& scope, const std::vector<Tensor>& samples) {
  const core::Function& function = FindFunction(scope, kName);
  for (size_t i = 0; const auto& [name, symbol] : function.inputs()) scope.Feed(symbol, name, samples.at(i++));
  return function.computation();
}

core::Samples<core::Symbol> AsConstants(const Scope& scope, const std::vector<Tensor>& samples, size_t input_count) {
  core::Samples<core::Symbol> symbols;
  for (const Tensor& tensor : samples) {
    (symbols.x.size() < input_count ? symbols.x : symbols.y).push_back(scope.Constant(tensor));
  }
  return symbols;
}

}  // namespace

LoadedModel::LoadedModel(const std::filesystem::path& file, const core::EngineOptions& options)
    : engine_(memory_, options), sessions_(engine_), session_(sessions_.Acquire({}, never_)) {
  const core::Archive archive = ReadArchive(core::ModelFile::Open(file), session_->ResourcesFor(never_));
  Write([&](Scope& scope, Editor& editor) {
    core::ObjectEditor objects(editor, scope);
    id_ = LoadModel(objects, archive, true).id;
    editor.Name(kName, "model", core::ObjectRef{id_});
    objects.Finish();
  });
  Read([&](Scope& scope) { input_count_ = FindFunction(scope, kName).inputs().size(); });
}

std::vector<Tensor> LoadedModel::RandomSamples(int64_t batch) {
  std::vector<Tensor> samples;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  Read([&](Scope& scope) {
    for (const auto& [name, symbol] : FindFunction(scope, kName).inputs()) {
      Tensor& x = samples.emplace_back(memory_, core::DType::kFloat32,
                                       ToInts(core::Splice(symbol.type().shape, 0, 1, {core::Dim(batch)})));
      std::ranges::generate(x.mutable_elements<float>(), [&] { return normal(random); });
    }
  });
  std::ranges::fill(samples.emplace_back(memory_, core::DType::kInt32, core::Ints{batch}).mutable_span(), std::byte{0});
  return samples;
}

Tensor LoadedModel::Call(const std::vector<Tensor>& samples) {
  Tensor output;
  Read([&](Scope& scope) {
    output = std::get<Tensor>(RunComputation(FeedInputs(scope, samples), scope, nullptr).front());
  });
  return output;
}

Tensor LoadedModel::Eval(const std::vector<Tensor>& samples) {
  Tensor output;
  Read([&](Scope& scope) {
    std::vector<std::string> names;
    while (names.size() < input_count_) {
      const Tensor& value = samples.at(names.size());
      scope.Feed(names.emplace_back(fmt::format("x{}", names.size())), value);
    }
    const std::string text =
        input_count_ == 1 ? fmt::format("{}(x0)", kName) : fmt::format("{}([{}])", kName, fmt::join(names, ", "));
    output = std::get<Tensor>(scope.Evaluate(scope.Tensors(scope.Parse(text))).front());
  });
  return output;
}

void LoadedModel::Train(const std::vector<Tensor>& samples, int steps) {
  Write([&](Scope& scope, Editor& editor) {
    core::BatchRunner runner(scope, &editor, id_, AsConstants(scope, samples, input_count_),
                             core::BatchRunner::Mode::kTrain);
    for (int step = 0; step < steps; ++step) runner.Run(0, runner.sample_count());
  });
}

core::Explanation LoadedModel::ExplainCall(const std::vector<Tensor>& samples) {
  core::Explanation explanation;
  Read([&](Scope& scope) { explanation = scope.Explain(FeedInputs(scope, samples).Results()); });
  return explanation;
}

core::Explanation LoadedModel::ExplainTraining(const std::vector<Tensor>& samples) {
  core::Explanation explanation;
  Write([&](Scope& scope, Editor& editor) {
    core::BatchRunner runner(scope, &editor, id_, AsConstants(scope, samples, input_count_),
                             core::BatchRunner::Mode::kTrain);
    runner.Run(0, runner.sample_count());  // This feeds the batch.
    explanation = scope.Explain(runner.computation().Results());
  });
  return explanation;
}

void LoadedModel::Read(core::FunctionRef<void(Scope&)> read) {
  const std::shared_ptr<const core::State> state = session_->Read(0, never_);
  core::ModelScope scope(*state, engine_, session_->ResourcesFor(never_));
  read(scope);
}

void LoadedModel::Write(core::FunctionRef<void(Scope&, Editor&)> edit) {
  session_->Write({}, never_, [&](Editor& editor) {
    core::ModelScope scope(editor, engine_, session_->ResourcesFor(never_));
    edit(scope, editor);
  });
}

}  // namespace tensord::bench
