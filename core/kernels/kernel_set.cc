#include "core/kernels/kernel_set.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/text.h"

// The one symbol that each build of cpu/ exports. They are data, so naming one runs none of its instructions.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" const tensord::core::KernelSet tensord_kernels_baseline;
#if defined(__x86_64__) && !defined(TENSORD_SANITIZED)
extern "C" const tensord::core::KernelSet tensord_kernels_avx2;
extern "C" const tensord::core::KernelSet tensord_kernels_avx512;
#endif
// NOLINTEND(readability-identifier-naming)

namespace tensord::core {
namespace {

std::vector<const KernelSet*> RunnableSets() {
  std::vector sets{&tensord_kernels_baseline};
#if defined(__x86_64__) && !defined(TENSORD_SANITIZED)
  if (__builtin_cpu_supports("x86-64-v3")) sets.push_back(&tensord_kernels_avx2);
  if (__builtin_cpu_supports("x86-64-v4")) sets.push_back(&tensord_kernels_avx512);
#endif
  return sets;
}

}  // namespace

std::vector<std::string_view> RunnableKernelBuilds() {
  std::vector<std::string_view> names;
  for (const KernelSet* set : RunnableSets()) names.push_back(set->name);
  return names;
}

const KernelSet& PickKernels(std::string_view name) {
  const std::vector<const KernelSet*> sets = RunnableSets();
  if (name == "auto") return *sets.back();
  for (const KernelSet* set : sets) {
    if (set->name == name) return *set;
  }
  throw InvalidArgument("this CPU cannot run kernels named {}; use auto, {}", Quoted(name),
                        fmt::join(RunnableKernelBuilds(), ", "));
}

}  // namespace tensord::core
