#pragma once

#include <span>
#include <vector>

#include "core/kernels/context.h"
#include "core/runtime/plan.h"

namespace tensord::core {

// Gives a new tensor for each of the scan's results.
std::vector<Tensor> RunScan(const Context& context, const Step::Scan& scan, std::span<const Tensor> operands);

}  // namespace tensord::core
