#include "core/session/models/batch_runner.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/network/network.h"
#include "core/models/network/run.h"
#include "core/models/traced.h"
#include "core/models/training/optimizers.h"
#include "core/models/weights.h"
#include "core/ops/outline.h"
#include "core/session/models/calling.h"
#include "core/session/models/compiling.h"
#include "core/session/models/states.h"
#include "core/session/prepared_graphs.h"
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

  const Network network(scope.state().objects[model].definition->json());
  if (!network.has_input_types()) CallLayerObject(scope, &editor, model, {{Argument::List{{x.begin(), x.end()}}}});
  ObjectEditor objects(editor, scope);
  AddMissingSlots(objects, model, optimizer);
  objects.Finish();
}

TensorType TypeOfBatch(const Tensor& column, Dim size) {
  return {column.dtype(), Splice(ToShape(column.sizes()), 0, 1, {size})};
}

std::string_view FieldOf(const Samples<Symbol>& samples, size_t column) {
  if (column < samples.x.size()) return "x";
  return column < samples.x.size() + samples.y.size() ? "y" : "sample_weight";
}

std::string NameOfColumn(const Network& network, const Samples<Symbol>& samples, size_t column) {
  const bool is_input = column < std::min(samples.x.size(), network.inputs().size());
  return std::string(is_input ? network.EntryOf(network.inputs()[column].node).name : FieldOf(samples, column));
}

std::vector<Expr> DenseColumns(const OpContext& context, const Samples<Symbol>& samples) {
  std::vector<Expr> dense;
  for (const std::vector<Symbol>* group : {&samples.x, &samples.y, &samples.sample_weights}) {
    for (const Symbol& tensor : *group) {
      const Expr column(context, tensor);
      dense.push_back(tensor.type().sparse ? Op("to_dense", {column}) : column);
    }
  }
  return dense;
}

// Null if a traced model has nothing that looks like one.
Symbol StepCounterOf(const ObjectGraph& objects, ObjectId model) {
  if (!objects[model].is_traced()) return Optimizer(objects, OptimizerOf(objects, model)).iterations();
  for (const auto& [path, variable] : TracedVariables(objects, model, kStateEdge)) {
    const TensorType& type = variable.type();
    if (path.find("iteration") != std::string::npos && type.shape.empty() && IsInteger(type.dtype)) return variable;
  }
  return {};
}

}  // namespace

bool BatchRunner::EvaluationWrites(const ObjectGraph& objects, ObjectId model) {
  if (!objects[model].is_traced()) return !StatesWithin(objects, model).empty();
  const Function* step = FindTracedFunction(objects, model, kTestStep);
  return step != nullptr && !step->computation().updates.empty();
}

BatchRunner::BatchRunner(Scope& scope, Editor* editor, ObjectId model, const Samples<Symbol>& samples, Mode mode)
    : scope_(scope), editor_(editor), model_(model) {
  const bool is_traced = scope.state().objects[model].is_traced();
  if (!is_traced) CheckIsModel(scope.state().objects[model]);
  if (samples.x.empty()) throw InvalidArgument("x is empty; give an expression for each input of the model");
  is_traced ? UseTracedStep(samples, mode) : UseCompiledStep(samples, mode);
  sums_ = step_->sums;
}

void BatchRunner::UseCompiledStep(const Samples<Symbol>& samples, Mode mode) {
  const State& state = scope_.state();
  if (mode == Mode::kTrain) CheckLearningRate(state, OptimizerOf(state.objects, model_));
  columns_ = EvaluateColumns(DenseColumns({state.settings, scope_.resources()}, samples), samples);

  std::string key = fmt::format("Step {} {} {} {}", static_cast<int>(mode), model_, samples.x.size(), samples.y.size());
  for (const Tensor& column : columns_) key += ' ' + ToString(TypeOfBatch(column, Dim::Unknown()));
  step_ = PreparedGraphs::Find<Step>(state, key);
  if (step_) return;
  if (mode == Mode::kTrain) Prepare(scope_, *editor_, model_, samples.x);
  step_ = std::make_shared<const Step>(ExpandStep(samples, mode));
  PreparedGraphs::Keep(state, std::move(key), step_, scope_.resources());
}

BatchRunner::Step BatchRunner::ExpandStep(const Samples<Symbol>& samples, Mode mode) const {
  Tracing tracing = ReadOnlyTracing(scope_);
  tracing.SetMode(mode == Mode::kTrain);
  MemoryBudget& memory = scope_.resources().memory;
  const Network network(scope_.state().objects[model_].definition->json());
  const Dim batch_size = Dim::Unknown();
  Step step;
  std::vector<Expr> batch;
  for (const Tensor& column : columns_) {
    step.placeholders.push_back(
        MakePlaceholder(memory, NameOfColumn(network, samples, batch.size()), TypeOfBatch(column, batch_size)));
    batch.emplace_back(tracing.context, step.placeholders.back());
  }
  const auto y = batch.begin() + std::ssize(samples.x);
  const auto weights = y + std::ssize(samples.y);
  const TracedStep traced = TraceStep(tracing, model_, {{batch.begin(), y}, {y, weights}, {weights, batch.end()}});

  auto& [outputs, updates, outlines] = step.computation;
  outlines = std::make_shared<OutlineCache>(memory);
  for (const Measure& measure : traced.measures) {
    outputs.insert(outputs.end(), {measure.total, measure.count});
    step.sums.push_back({measure.name, measure.is_root});
  }
  outputs.insert(outputs.end(), traced.bad_labels.begin(), traced.bad_labels.end());
  step.label_checks = std::ssize(traced.bad_labels);
  if (mode == Mode::kEvaluate) {
    updates = StateUpdates(tracing, model_);
  } else {
    for (const auto& [variable, value] : tracing.updates) updates.push_back({variable.symbol(), value.symbol()});
  }
  return step;
}

void BatchRunner::UseTracedStep(const Samples<Symbol>& samples, Mode mode) {
  const ObjectGraph& objects = scope_.state().objects;
  const std::string_view name = mode == Mode::kTrain ? kTrainStep : kTestStep;
  const Function* step = FindTracedFunction(objects, model_, name);
  if (step == nullptr) {
    throw FailedPrecondition("the traced model has no {}; export it with train=True, and load it without skip_compile",
                             name);
  }
  if (mode == Mode::kTrain && objects[model_].frozen) {
    throw FailedPrecondition("the traced model is frozen, but its train_step would change it; make it trainable");
  }
  const OpContext context{scope_.state().settings, scope_.resources()};
  std::vector<Expr> tensors = DenseColumns(context, samples);
  const std::vector<NamedTensor>& inputs = step->inputs();
  if (tensors.size() != inputs.size()) {
    throw InvalidArgument("the model's {} takes {} tensors, but x, y and sample_weight are {}; give just those",
                          step->signature(), inputs.size(), tensors.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) tensors[i] = FitInput(inputs[i].name, inputs[i].symbol.type(), tensors[i]);
  columns_ = EvaluateColumns(tensors, samples);

  Step prepared{.computation = step->computation()};
  for (const NamedTensor& input : inputs) prepared.placeholders.push_back(input.symbol);
  for (const std::string& log : step->output_names()) prepared.sums.push_back({log});
  step_ = std::make_shared<const Step>(std::move(prepared));
}

std::vector<Tensor> BatchRunner::EvaluateColumns(const std::vector<Expr>& tensors, const Samples<Symbol>& samples) {
  std::vector<Symbol> symbols;
  symbols.reserve(tensors.size());
  for (const Expr& tensor : tensors) symbols.push_back(tensor.symbol());
  CheckStateless(scope_, symbols, "the data");
  std::vector<Tensor> columns;
  for (const AnyTensor& evaluated : scope_.Evaluate(symbols)) {
    const auto& values = std::get<Tensor>(evaluated);
    const int64_t count = values.sizes().empty() ? 0 : values.sizes().front();
    if (columns.empty()) sample_count_ = count;
    if (count == 0 || count != sample_count_) {
      throw InvalidArgument(
          "{} of shape {} has {} samples along its first axis; give {} in each of x, y and sample_weight",
          FieldOf(samples, columns.size()), ToString(values.sizes()), count,
          sample_count_ > 0 ? std::to_string(sample_count_) : "one or more");
    }
    columns.push_back(values);
  }
  return columns;
}

void BatchRunner::Shuffle(int64_t seed, int64_t epoch) {
  const OpContext context{scope_.state().settings, scope_.resources()};
  const Symbol counter = StepCounterOf(scope_.state().objects, model_);
  const Expr step =
      counter.source ? Cast({context, counter}, DType::kInt64) : Op(context, "array", {epoch, DType::kInt64});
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
  for (size_t i = 0; const Symbol& placeholder : step_->placeholders) {
    Tensor rows = Rows(columns_[i++], first, count);
    if (const TensorType type = TypeOf(rows); !MayEqual(type, placeholder.type())) {
      throw InvalidArgument("the model was traced for {}, but a batch is {}; change the batch size or the data",
                            placeholder.type(), type);
    }
    scope_.Refeed(placeholder, std::move(rows));
  }
  const std::vector<AnyTensor> results = RunComputation(step_->computation, scope_, editor_);
  if (scope_.state().objects[model_].is_traced()) return AddLogs(results, count);
  if (std::any_of(results.end() - step_->label_checks, results.end(), NumberIn)) {
    throw InvalidArgument("y holds a label that is no class of the model's output; number the classes from 0");
  }
  for (size_t i = 0; i < sums_.size(); ++i) {
    sums_[i].total += NumberIn(results[2 * i]);
    sums_[i].count += NumberIn(results[2 * i + 1]);
  }
}

// A log with several numbers, such as a score for each class, counts as their mean.
void BatchRunner::AddLogs(const std::vector<AnyTensor>& logs, int64_t count) {
  for (size_t i = 0; i < logs.size(); ++i) {
    const auto* log = std::get_if<Tensor>(&logs[i]);
    if (log == nullptr || IsString(log->dtype()) || log->count() == 0) {
      throw InvalidArgument("the step's output {} holds no numbers to log; run the step with Call",
                            Quoted(sums_[i].name));
    }
    double total = 0;
    for (int64_t place = 0; place < log->count(); ++place) total += log->at(place).ToDouble();
    sums_[i].total += total / static_cast<double>(log->count()) * static_cast<double>(count);
    sums_[i].count += static_cast<double>(count);
  }
}

std::vector<std::pair<std::string, double>> BatchRunner::Means() const {
  std::vector<std::pair<std::string, double>> means;
  for (const Sum& sum : sums_) {
    const double mean = sum.count > 0 ? sum.total / sum.count : 0;
    means.emplace_back(sum.name, sum.is_root ? std::sqrt(mean) : mean);
  }
  return means;
}

}  // namespace tensord::core
