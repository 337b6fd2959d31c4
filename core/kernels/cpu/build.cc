#include "core/kernels/cpu/loops.h"

namespace tensord::core::cpu {

extern "C" constexpr KernelSet TENSORD_KERNEL_SYMBOL{
    .name = TENSORD_KERNEL_NAME,
    .map = FindMap,
    .cast = FindCast,
    .chain = FindChain,
    .fold = FindFold,
    .taps = FindTaps,
    .softmax = Softmax,
    .gemm = Gemm,
    .pack = Pack,
    .winograd = kWinograd,
};

}  // namespace tensord::core::cpu
