#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/models/training/step.h"
#include "core/ops/computation.h"
#include "core/session/editor.h"
#include "core/session/scope.h"

namespace tensord::core {

// Trains or evaluates a compiled model on samples, a batch at a time, and keeps the means of its loss and metrics. The
// step is traced once, or is a traced model's train_step or test_step. Borrows the scope and the editor.
class BatchRunner {
 public:
  enum class Mode : uint8_t { kTrain, kEvaluate };

  // Whether evaluating the model updates variables.
  static bool EvaluationWrites(const ObjectGraph& objects, ObjectId model);

  // Only for an evaluation that does not may `editor` be null. Throws Error(kInvalidArgument) if the samples do not
  // suit the model.
  BatchRunner(Scope& scope, Editor* editor, ObjectId model, const Samples<Symbol>& samples, Mode mode);

  int64_t sample_count() const { return sample_count_; }
  // Of one step.
  const Computation& computation() const { return step_->computation; }

  // Puts the samples in an order that follows from `seed` and the optimizer's step, or for want of one `epoch`.
  void Shuffle(int64_t seed, int64_t epoch);
  // Takes up to `count` samples from `first` on.
  void Run(int64_t first, int64_t count);

  // Over the batches so far.
  std::vector<std::pair<std::string, double>> Means() const;

 private:
  struct Sum {
    std::string name;
    bool is_root = false;
    double total = 0;
    double count = 0;
  };

  struct Step {
    std::vector<Symbol> placeholders;  // One for each column.
    Computation computation;
    std::vector<Sum> sums;     // With nothing added yet.
    int64_t label_checks = 0;  // So many of the last outputs say whether a label is bad.
  };

  void UseTracedStep(const Samples<Symbol>& samples, Mode mode);
  void UseCompiledStep(const Samples<Symbol>& samples, Mode mode);
  Step ExpandStep(const Samples<Symbol>& samples, Mode mode) const;
  // Evaluates the samples, and checks that each tensor has as many.
  std::vector<Tensor> EvaluateColumns(const std::vector<Expr>& tensors, const Samples<Symbol>& samples);
  void AddLogs(const std::vector<AnyTensor>& logs, int64_t count);

  Tensor Rows(const Tensor& values, int64_t first, int64_t count) const;

  Scope& scope_;
  Editor* editor_;
  ObjectId model_;
  std::vector<Tensor> columns_;
  int64_t sample_count_ = 0;
  Tensor order_;  // Empty until it is shuffled.
  std::shared_ptr<const Step> step_;
  std::vector<Sum> sums_;
};

}  // namespace tensord::core
