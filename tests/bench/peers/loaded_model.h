#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "core/runtime/engine.h"
#include "core/runtime/explanation.h"
#include "core/session/scope.h"
#include "core/session/session_table.h"

namespace tensord::bench {

// A model file in a session of this process. Each method does what the handler of its RPC does, short of the wire.
class LoadedModel {
 public:
  LoadedModel(const std::filesystem::path& file, const core::EngineOptions& options);

  core::MemoryBudget& memory() { return memory_; }
  const core::Engine& engine() const { return engine_; }

  // Normal noise for each input, and then a label of 0 for each sample.
  std::vector<core::Tensor> RandomSamples(int64_t batch);

  // `samples` has a tensor for each of the model's inputs, and for training also the labels. These two give the first
  // output.
  core::Tensor Call(const std::vector<core::Tensor>& samples);
  core::Tensor Eval(const std::vector<core::Tensor>& samples);
  // As Fit does for an epoch of that many batches, but with the same batch each time.
  void Train(const std::vector<core::Tensor>& samples, int steps);

  core::Explanation ExplainCall(const std::vector<core::Tensor>& samples);
  core::Explanation ExplainTraining(const std::vector<core::Tensor>& samples);

 private:
  void Read(core::FunctionRef<void(core::Scope&)> read);
  void Write(core::FunctionRef<void(core::Scope&, core::Editor&)> edit);

  core::MemoryBudget memory_{int64_t{16} << 30};
  core::Cancellation never_;
  core::Engine engine_;
  core::SessionTable sessions_;
  std::shared_ptr<core::Session> session_;
  core::ObjectId id_ = core::kNoObject;
  size_t input_count_ = 0;
};

}  // namespace tensord::bench
