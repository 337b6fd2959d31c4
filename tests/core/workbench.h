#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "core/runtime/engine.h"
#include "core/runtime/explanation.h"
#include "core/session/editor.h"

namespace tensord::core {

// An engine and one session's state, in this process.
class Workbench {
 public:
  explicit Workbench(const EngineOptions& options = {}, int64_t memory_limit = int64_t{4} << 30);

  MemoryBudget& memory() { return memory_; }
  Engine& engine() { return engine_; }
  const State& state() const { return editor_.state(); }
  Settings& settings() { return editor_.settings(); }

  Tensor Make(DType dtype, const Ints& sizes, const std::vector<double>& elements);
  // Uniform between the bounds, and then cast.
  Tensor Random(std::mt19937& random, DType dtype, const Ints& sizes, double low = -2, double high = 2);

  // Creates or replaces a variable.
  void Set(const std::string& name, AnyTensor value);

  std::vector<AnyTensor> EvalAll(const std::string& text, const Cancellation& cancellation = {});
  Tensor Eval(const std::string& text);
  std::vector<double> Doubles(const std::string& text);
  TensorType Infer(const std::string& text);
  Explanation Explain(const std::string& text);

  // The oracle for the planner: every primitive on its own, into a buffer of its own.
  std::vector<Tensor> EvalUnfused(const std::string& text);

 private:
  MemoryBudget memory_;
  Cancellation never_;
  const KernelSet& kernels_;
  Engine engine_;
  Editor editor_;
};

std::vector<double> ToDoubles(const Tensor& tensor);

}  // namespace tensord::core
