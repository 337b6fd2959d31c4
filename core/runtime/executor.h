#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/kernels/context.h"
#include "core/runtime/plan.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Runs a plan on inputs of the types that it was compiled for. It never writes to them.
std::vector<Tensor> Execute(
    const Context& context, const Plan& plan, std::span<const Tensor> inputs, FunctionRef<void()> after_step = [] {});

// The tensors that go into or come out of a body: a plan that a step of another plan runs.
//
// One is *own* if this run computed it and nothing else has its buffer, which a body may then overwrite. That is known
// from where it came, never from a count of references, so no variable, feed or constant can be taken for one.
class Operands {
 public:
  void Add(Tensor tensor, bool own);
  void Set(size_t index, Tensor tensor, bool own);

  std::span<const Tensor> tensors() const { return tensors_; }
  const Tensor& operator[](size_t index) const { return tensors_[index]; }

  // Runs `body` on these and returns its outputs. It uses up the own ones among the first `lent`.
  Operands Run(const Context& context, const Plan& body, size_t lent);
  // One step of a loop: the body's first outputs replace the first `states` of these. It shows all to `read` first.
  void Advance(
      const Context& context, const Plan& body, size_t states,
      FunctionRef<void(std::span<const Tensor>)> read = [](std::span<const Tensor>) {});

  // Takes one out as a step's result, which must be own: so it is copied unless it is.
  Tensor Release(const Context& context, size_t index);

 private:
  std::vector<Tensor> tensors_;
  std::vector<bool> own_;
};

}  // namespace tensord::core
