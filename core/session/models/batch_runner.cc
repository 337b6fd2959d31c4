#include "core/session/models/batch_runner.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/network/network.h"
#include "core/models/training/optimizers.h"
#include "core/models/weights.h"
#include "core/session/models/calling.h"
#include "core/session/models/compiling.h"
#include "core/session/models/states.h"
#include "core/session/run_computation.h"
#include "core/tensor/rows.h"

namespace tensord::core {
namespace {

double NumberIn(const AnyTensor& scalar) { return std::get<Tensor>(scalar).at(0).ToDouble(); }

// It is a variable like any other, so an assignment or a restore may have put anything there.
void CheckLearningRate(const State& state, ObjectId optimizer) {
  const double rate = NumberIn(state.ValueOf(*Optimizer(state.objects, optimizer).learning_rate().source));
  if (std::isfinite(rate)) return;
  throw InvalidArgument("the optimizer's learning_rate is {}; assign it a finite number", rate);
}

// Gives the model its weights and its optimizer their slots, if this is their first step.
void Prepare(Scope& scope, Editor& editor, ObjectId model, const std::vector<Symbol>& x) {
  const ObjectId optimizer = OptimizerOf(scope.state().objects, model);
  CheckLearningRate(scope.state(), optimizer);
  const Network network(scope.state().objects[model].definition->json());
  if (!network.has_input_types()) CallLayerObject(scope, &editor, model, {{Argument::List{{x.begin(), x.end()}}}});
  ObjectEditor objects(editor, scope);
  AddMissingSlots(objects, model, optimizer);
  objects.Finish();
}

std::string_view FieldOf(const Samples<Symbol>& samples, size_t column) {
  if (column < samples.x.size()) return "x";
  return column < samples.x.size() + samples.y.size() ? "y" : "sample_weight";
}

std::string NameOfColumn(const Network& network, const Samples<Symbol>& samples, size_t column) {
  const bool is_input = column < std::min(samples.x.size(), network.inputs().size());
  return std::string(is_input ? network.EntryOf(network.inputs()[column].node).name : FieldOf(samples, column));
}

}  // namespace

BatchRunner::BatchRunner(Scope& scope, Editor* editor, ObjectId model, const Samples<Symbol>& samples, Mode mode)
    : scope_(scope), editor_(editor), model_(model) {
  CheckIsModel(scope.state().objects[model]);
  if (samples.x.empty()) throw InvalidArgument("x is empty; give an expression for each input of the model");
  if (mode == Mode::kTrain) Prepare(scope, *editor, model, samples.x);

  Tracing tracing = ReadOnlyTracing(scope);
  tracing.training = mode == Mode::kTrain;
  step_ = TraceStep(tracing, model, AddColumns(tracing.context, samples));
  for (const Measure& measure : step_.measures) {
    computation_.outputs.insert(computation_.outputs.end(), {measure.total, measure.count});
  }
  computation_.outputs.insert(computation_.outputs.end(), step_.bad_labels.begin(), step_.bad_labels.end());
  if (mode == Mode::kEvaluate) {
    computation_.updates = StateUpdates(tracing, model);
  } else {
    for (const auto& [variable, value] : tracing.updates) {
      computation_.updates.push_back({variable.symbol(), value.symbol()});
    }
  }
  sums_.resize(step_.measures.size());
}

Samples<Expr> BatchRunner::AddColumns(const OpContext& context, const Samples<Symbol>& samples) {
  std::vector<Symbol> dense;
  for (const std::vector<Symbol>* group : {&samples.x, &samples.y, &samples.sample_weights}) {
    for (const Symbol& tensor : *group) {
      dense.push_back(tensor.type().sparse ? Op("to_dense", {{context, tensor}}).symbol() : tensor);
    }
  }
  CheckStateless(scope_, dense, "the data");
  const Network network(scope_.state().objects[model_].definition->json());
  std::vector<Expr> placeholders;
  const Dim batch_size = Dim::Unknown();
  for (const AnyTensor& evaluated : scope_.Evaluate(dense)) {
    const auto& values = std::get<Tensor>(evaluated);
    const int64_t count = values.sizes().empty() ? 0 : values.sizes().front();
    if (columns_.empty()) sample_count_ = count;
    if (count == 0 || count != sample_count_) {
      throw InvalidArgument(
          "{} of shape {} has {} samples along its first axis; give {} in each of x, y and sample_weight",
          FieldOf(samples, columns_.size()), ToString(values.sizes()), count,
          sample_count_ > 0 ? std::to_string(sample_count_) : "one or more");
    }
    const TensorType type{values.dtype(), Splice(ToShape(values.sizes()), 0, 1, {batch_size})};
    columns_.push_back(
        {MakePlaceholder(context.resources.memory, NameOfColumn(network, samples, columns_.size()), type), values});
    placeholders.emplace_back(context, columns_.back().placeholder);
  }
  const auto y = placeholders.begin() + std::ssize(samples.x);
  const auto weights = y + std::ssize(samples.y);
  return {{placeholders.begin(), y}, {y, weights}, {weights, placeholders.end()}};
}

void BatchRunner::Shuffle(int64_t seed) {
  const ObjectGraph& objects = scope_.state().objects;
  const OpContext context{scope_.state().settings, scope_.resources()};
  const Expr step(context, Optimizer(objects, OptimizerOf(objects, model_)).iterations());
  const Expr seeds = Op("stack", {List({Op(context, "array", {seed, DType::kInt64}), step})});
  const Expr places = Op(context, "arange", {sample_count_}, {{"dtype", DType::kInt64}});
  order_ = std::get<Tensor>(scope_.Evaluate(Op("random.shuffle", {places, 0, seeds}).symbol()));
}

Tensor BatchRunner::Rows(const Tensor& values, int64_t first, int64_t count) const {
  if (count == sample_count_) return values;  // Their order makes no difference to the means.
  const auto row_at = [&](int64_t i) { return order_ ? order_.elements<int64_t>()[first + i] : first + i; };
  return TakeRows(values, count, row_at, scope_.resources());
}

void BatchRunner::Run(int64_t first, int64_t count) {
  count = std::min(count, sample_count_ - first);
  for (const auto& [placeholder, values] : columns_) scope_.Refeed(placeholder, Rows(values, first, count));
  const std::vector<AnyTensor> results = RunComputation(computation_, scope_, editor_);
  if (std::any_of(results.end() - std::ssize(step_.bad_labels), results.end(), NumberIn)) {
    throw InvalidArgument("y holds a label that is no class of the model's output; number the classes from 0");
  }
  for (size_t i = 0; i < sums_.size(); ++i) {
    sums_[i].total += NumberIn(results[2 * i]);
    sums_[i].count += NumberIn(results[2 * i + 1]);
  }
}

std::vector<std::pair<std::string, double>> BatchRunner::Means() const {
  std::vector<std::pair<std::string, double>> means;
  for (size_t i = 0; i < sums_.size(); ++i) {
    const double mean = sums_[i].count > 0 ? sums_[i].total / sums_[i].count : 0;
    means.emplace_back(step_.measures[i].name, step_.measures[i].is_root ? std::sqrt(mean) : mean);
  }
  return means;
}

}  // namespace tensord::core
