#include "core/kernels/cpu/loops.h"

namespace tensord::core::cpu {

extern "C" constexpr KernelSet TENSORD_KERNEL_SYMBOL{
    .name = TENSORD_KERNEL_NAME,
    .map = FindMap,
    .cast = FindCast,
    .choose = FindChoice,
    .iota = Iota,
    .chain = FindChain,
    .fold = FindFold,
    .scatter = FindScatter,
    .taps = FindTaps,
    .unpool = FindUnpool,
    .softmax = Softmax,
    .gemm = Gemm,
    .pack = Pack,
    .transpose = TransposeElements,
    .fourier = TransformFourierRows,
    .rotate_rows = RotateRows,
    .narrow = FindNarrowKernels,
    .winograd = kWinograd,
    .attention = kAttention,
};

}  // namespace tensord::core::cpu
