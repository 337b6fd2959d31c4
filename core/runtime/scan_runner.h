#pragma once

#include <span>
#include <vector>

#include "core/kernels/context.h"
#include "core/runtime/executor.h"
#include "core/runtime/plan.h"

namespace tensord::core {

// Returns a tensor for each of `results`, which nothing else holds.
std::vector<Tensor> RunScan(const Context& context, const Step::Scan& scan, Operands operands,
                            std::span<const Step::Result> results);

}  // namespace tensord::core
