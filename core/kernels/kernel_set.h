#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/kernels/scalar_op.h"
#include "core/tensor/dtype.h"

namespace tensord::core {

enum class Narrowing : uint8_t;
struct AttentionKernels;
struct NarrowKernels;

// out[i] = f(inputs[0][i], inputs[1][i], ...). `out` may be exactly one of the inputs. An element's result does not
// depend on where in the range it lies, so any way of cutting up the work gives the same bits.
using MapKernel = void (*)(const void* const* inputs, void* out, int64_t count);
using RowKernel = void (*)(DType dtype, const void* in, void* out, int64_t rows, int64_t columns);

// Rows of elements that lie anywhere, or with `repeats`, one element for each row. The stride is in bytes.
struct RowOperand {
  const std::byte* data;
  int64_t row_stride;
  bool repeats;
};

// One step of a chain, which turns the running value x into op(x, operand), or op(operand, x) if it is `swapped`.
struct Link {
  ScalarOp op;
  bool swapped;
  RowOperand operand;  // Unused by an op of one number.
};

inline constexpr size_t kLongestChain = 64;

// Takes each element of `first` through all links without leaving the processor's registers, and writes the rows one
// after another. It gives the same bits as a MapKernel for each link, and `out` may likewise be an operand.
using ChainKernel = void (*)(const RowOperand& first, std::span<const Link> links, void* out, int64_t rows,
                             int64_t width);

// Reduces the middle axis of a contiguous (outer, rows, inner) array, which has at least one row.
using FoldKernel = void (*)(const void* in, void* out, int64_t outer, int64_t rows, int64_t inner);

// Combines rows of `width` updates into those rows of a table that `picks` number, as WrapIndex takes them.
using ScatterKernel = void (*)(const void* updates, std::span<const int64_t> picks, int64_t width, void* table,
                               int64_t table_rows, int64_t table_stride);

// One position of a window: the channels of the pixel that it falls on, and their weights if it has any.
struct Tap {
  const std::byte* pixel;
  const std::byte* weights;
};

// Some windows side by side. From one to the next, each tap moves by `step` elements.
struct TapRun {
  std::span<const Tap> taps;
  int64_t step;
  int64_t windows;
  int64_t channels;
};

// Combines the taps of each window, channel by channel. The results lie `out_step` elements apart.
using TapKernel = void (*)(const TapRun& run, void* out, int64_t out_step);

// For windows over `x` whose largest elements are `largest`: adds each of `amounts` to `sums`, which is shaped like
// `x`, at the first tap that is the largest or NaN.
using UnpoolKernel = void (*)(const TapRun& run, const void* x, const void* largest, const void* amounts, void* sums);

// One of the two strides of a factor is 1, and the other steps over at least a whole row or column.
struct MatrixStrides {
  int64_t row;
  int64_t column;
};

// A packed right factor is cut into strips of columns, each one cache line wide, whose rows lie one after another.
inline constexpr int64_t kStripBytes = 64;

// A left factor whose rows are each made of some runs of equal length, which lie anywhere.
struct LocatedRows {
  static constexpr int64_t kLongestRow = 256;

  const std::byte* const* starts = nullptr;  // For each run, those of all the rows.
  int64_t runs = 0;
  int64_t step = 1;  // The elements from one of a run to the next.
};

// c = a @ b, or c += a @ b, for a of (m, k), b of (k, n) and a row-major c. An element's bits depend on k, but not on
// m, n or the layouts, so any way of cutting up c gives the same result.
struct GemmShape {
  int64_t m;
  int64_t n;
  int64_t k;
  MatrixStrides a;
  MatrixStrides b;
  int64_t c_row_stride;
  bool accumulate;
  int64_t b_strip_stride = 0;  // If b is packed: the elements from one strip to the next.
  LocatedRows located;         // If it has runs, it stands for a.
};

// The changes of basis of winograd.h. Each takes a square of runs of floats, given row by row, to another square.
struct WinogradTransforms {
  using Transform = void (*)(const float* const* from, float* const* to, int64_t length);

  Transform kernel;  // 3x3 to 4x4.
  Transform input;   // 4x4 to 4x4.
  Transform output;  // 4x4 to 2x2.

  // The largest magnitude in a run, or NaN if it has one.
  float (*largest)(const float* run, int64_t length);
  // Counts the taps of 3x3 runs that are zero, or next to nothing, beside the largest of their nine.
  int64_t (*count_gaps)(const float* const* taps, int64_t length);
};

// Rows of `length` floats, and where their discrete Fourier transforms go.
struct FourierRows {
  // A vector holds one number of each of up to so many rows.
  static constexpr int64_t kMostAtOnce = 16;

  DType dtype;
  int64_t count;
  int64_t length;
  std::span<const int64_t> radices;  // They multiply to `length`. Each is 4, or a prime of at most 13.
  const double* cosines;             // Of -2 pi i / length, for each i; and the sines.
  const double* sines;
  const std::byte* real;
  const std::byte* imaginary;  // Null for zeros.
  std::byte* real_out;
  std::byte* imaginary_out;
  std::byte* scratch;  // For four numbers for each of kMostAtOnce rows' elements.
};

// Takes rows or columns p and q to cosine * p + sine * q and cosine * q - sine * p.
struct Rotation {
  int64_t p;
  int64_t q;
  double cosine;
  double sine;
};

// The innermost loops, built once for each instruction set from the sources in cpu/. They run on the calling thread,
// on pieces that the callers keep short. Dtypes are compute types, except in `cast`.
struct KernelSet {
  std::string_view name;
  // `dtype` is that of the last operand.
  MapKernel (*map)(ScalarOp op, DType dtype);
  MapKernel (*cast)(DType from, DType to);
  // where(comparison(a, b), c, d), for a and b of that dtype, and c and d of its size. Null for another op.
  MapKernel (*choose)(ScalarOp comparison, DType dtype);
  void (*iota)(DType dtype, int64_t first, int64_t count, void* out);
  // Null if `op` cannot be a link. One kernel serves all the ops that can.
  ChainKernel (*chain)(ScalarOp op, DType dtype);
  // Both for kAdd, kMultiply, kMaximum and kMinimum. The last two also fold bools.
  FoldKernel (*fold)(ScalarOp op, DType dtype);
  ScatterKernel (*scatter)(ScalarOp op, DType dtype);
  // For floats: the sum with kAdd, the weighted sum with kMultiply, and the largest with kMaximum.
  TapKernel (*taps)(ScalarOp op, DType dtype);
  UnpoolKernel (*unpool)(DType dtype);
  RowKernel softmax;
  void (*gemm)(DType dtype, const GemmShape& shape, const void* a, const void* b, void* c);
  // Packs a (k, n) right factor of floats, filling the last strip with zeros.
  void (*pack)(DType dtype, int64_t k, int64_t n, MatrixStrides strides, const void* b, void* packed,
               int64_t strip_stride);
  // Copies `rows` runs of `length` elements, of 4 or 8 bytes, to as many columns.
  void (*transpose)(int64_t element_size, const void* from, int64_t from_stride, int64_t rows, int64_t length, void* to,
                    int64_t to_stride);
  void (*fourier)(const FourierRows& rows);
  void (*rotate_rows)(std::span<const Rotation> rotations, double* rows, int64_t stride, int64_t width);
  // Those that make the most of this CPU's extensions.
  const NarrowKernels& (*narrow)(Narrowing narrowing);
  const WinogradTransforms& winograd;
  const AttentionKernels& attention;
};

// The names of the builds that this CPU can run, from the plainest to the fastest.
std::vector<std::string_view> RunnableKernelBuilds();

// The build of that name, or the fastest for "auto". Throws Error(kInvalidArgument) if this CPU cannot run it.
const KernelSet& PickKernels(std::string_view name);

}  // namespace tensord::core
