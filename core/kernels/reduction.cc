#include "core/kernels/reduction.h"

#include <algorithm>
#include <array>

namespace tensord::core {
namespace {

constexpr int64_t kTilesPerChunk = 32;

// Cuts the rows into chunks of a few tiles. A tile is part of one long row, or several whole short ones.
struct Chunks {
  explicit Chunks(const Reduction& reduction)
      : width(std::min(reduction.inner, BlockProgram::kTile)),
        rows_per_tile(BlockProgram::kTile / width),
        rows(std::min(rows_per_tile * kTilesPerChunk, reduction.rows)),
        down(DivideRoundingUp(reduction.rows, rows)),
        across(DivideRoundingUp(reduction.inner, width)) {}

  int64_t width;
  int64_t rows_per_tile;
  int64_t rows;
  int64_t down;
  int64_t across;
};

// Reduces some chunks, each to one row of `partials`, which is (outer, chunks.down, inner).
void ReduceChunks(const KernelSet& kernels, const Reduction& reduction, BlockRunner& runner, DType dtype, int64_t begin,
                  int64_t end, std::byte* partials) {
  const Chunks chunks(reduction);
  const MapKernel combine = kernels.map(reduction.op, dtype);
  const FoldKernel fold = kernels.fold(reduction.op, dtype);
  alignas(kCacheLine) std::array<std::byte, BlockProgram::kTile * sizeof(double)> accumulator;
  for (int64_t chunk = begin; chunk < end; ++chunk) {
    const int64_t partial_row = chunk / chunks.across;
    const int64_t column = chunk % chunks.across * chunks.width;
    const int64_t width = std::min(chunks.width, reduction.inner - column);
    const int64_t first_row = partial_row % chunks.down * chunks.rows;
    const int64_t rows = std::min(chunks.rows, reduction.rows - first_row);
    const int64_t origin = (partial_row / chunks.down * reduction.rows + first_row) * reduction.inner + column;
    std::byte* partial = partials + (partial_row * reduction.inner + column) * SizeOf(dtype);

    if (reduction.inner == 1) {  // Each tile is folded where it lies.
      int64_t tiles = 0;
      for (int64_t row = 0; row < rows; row += BlockProgram::kTile, ++tiles) {
        const int64_t length = std::min(BlockProgram::kTile, rows - row);
        fold(runner.Tile(origin + row, length), accumulator.data() + tiles * SizeOf(dtype), 1, length, 1);
      }
      fold(accumulator.data(), partial, 1, tiles, 1);
      continue;
    }
    const int64_t accumulated_rows = std::min(chunks.rows_per_tile, rows);
    runner.Tile(origin, accumulated_rows * width, accumulator.data());
    for (int64_t row = accumulated_rows; row < rows; row += chunks.rows_per_tile) {
      const int64_t length = std::min(chunks.rows_per_tile, rows - row) * width;
      const std::array<const void*, 2> operands{accumulator.data(),
                                                runner.Tile(origin + row * reduction.inner, length)};
      combine(operands.data(), accumulator.data(), length);
    }
    fold(accumulator.data(), partial, 1, accumulated_rows, width);
  }
}

}  // namespace

bool Reduction::IsShort() const {
  return rows * inner <= BlockProgram::kTile * kTilesPerChunk && Chunks(*this).down == 1;
}

void ReduceShort(const KernelSet& kernels, const Reduction& reduction, BlockRunner& runner, DType dtype, int64_t begin,
                 int64_t end, std::byte* result) {
  const int64_t group = reduction.rows * reduction.inner;
  if (group > BlockProgram::kTile) {
    const int64_t across = Chunks(reduction).across;
    ReduceChunks(kernels, reduction, runner, dtype, begin * across, end * across, result);
    return;
  }
  const FoldKernel fold = kernels.fold(reduction.op, dtype);
  for (int64_t first = begin; first < end; first += BlockProgram::kTile / group) {
    const int64_t groups = std::min(BlockProgram::kTile / group, end - first);
    fold(runner.Tile(first * group, groups * group), result + first * reduction.inner * SizeOf(dtype), groups,
         reduction.rows, reduction.inner);
  }
}

void RunReduction(const Context& context, const Reduction& reduction, const BlockProgram& program, Sources sources,
                  Tensor& result) {
  const DType dtype = result.dtype();
  if (reduction.IsShort()) {
    context.ParallelFor(reduction.outer, reduction.rows * reduction.inner, [&](int64_t begin, int64_t end) {
      BlockRunner runner(program, sources, context.memory);
      ReduceShort(context.kernels, reduction, runner, dtype, begin, end, result.mutable_data());
    });
    return;
  }
  const Chunks chunks(reduction);
  Tensor partials =
      chunks.down == 1 ? result : Tensor(context.memory, dtype, {reduction.outer, chunks.down, reduction.inner});
  const int64_t count = reduction.outer * chunks.down * chunks.across;
  context.ParallelFor(count, chunks.rows * chunks.width, [&](int64_t begin, int64_t end) {
    BlockRunner runner(program, sources, context.memory);
    ReduceChunks(context.kernels, reduction, runner, dtype, begin, end, partials.mutable_data());
  });
  if (chunks.down == 1) return;
  RunReduction(context, {reduction.op, reduction.outer, chunks.down, reduction.inner},
               BlockProgram::Identity(dtype, partials.count()), std::array{partials.data()}, result);
}

}  // namespace tensord::core
