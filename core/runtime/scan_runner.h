#pragma once

#include <span>

#include "core/kernels/context.h"
#include "core/runtime/plan.h"

namespace tensord::core {

void RunScan(const Context& context, const Step::Scan& scan, std::span<const Tensor> operands,
             std::span<Tensor> results);

}  // namespace tensord::core
