#pragma once

#include <cstdint>

#include "core/kernels/kernel_set.h"

// This folder is compiled once for each instruction set, and each build is then sealed so that it exports its KernelSet
// and nothing else. Nothing here may need a static constructor, which would run on every CPU.
namespace tensord::core::cpu {

// The members of KernelSet.
MapKernel FindMap(ScalarOp op, DType dtype);
MapKernel FindCast(DType from, DType to);
MapKernel FindChoice(ScalarOp comparison, DType dtype);
void Iota(DType dtype, int64_t first, int64_t count, void* out);
ChainKernel FindChain(ScalarOp op, DType dtype);
FoldKernel FindFold(ScalarOp op, DType dtype);
ScatterKernel FindScatter(ScalarOp op, DType dtype);
TapKernel FindTaps(ScalarOp op, DType dtype);
UnpoolKernel FindUnpool(DType dtype);
void Softmax(DType dtype, const void* in, void* out, int64_t rows, int64_t columns);
void Gemm(DType dtype, const GemmShape& shape, const void* a, const void* b, void* c);
void Pack(DType dtype, int64_t k, int64_t n, MatrixStrides strides, const void* b, void* packed, int64_t strip_stride);
void TransposeElements(int64_t element_size, const void* from, int64_t from_stride, int64_t rows, int64_t length,
                       void* to, int64_t to_stride);
void TransformFourierRows(const FourierRows& rows);
void RotateRows(std::span<const Rotation> rotations, double* rows, int64_t stride, int64_t width);
const NarrowKernels& FindNarrowKernels(Narrowing narrowing);
extern const WinogradTransforms kWinograd;
extern const AttentionKernels kAttention;

}  // namespace tensord::core::cpu
