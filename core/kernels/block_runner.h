#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/kernels/block_program.h"
#include "core/kernels/context.h"
#include "core/tensor/buffer.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// The buffers that a block program's loads and stores refer to, by position. Those of stores must be writable.
using Sources = std::span<const std::byte* const>;

// One thread's scratch space for running a program. Borrows the program and the sources, which may be pointed elsewhere
// between calls.
class BlockRunner {
 public:
  BlockRunner(const BlockProgram& program, Sources sources, MemoryBudget& memory);

  // For a caller that will not go on to the elements after those it asks for.
  void StopPrefetching() { prefetch_share_ = 0; }

  // Computes at most kTile elements, and returns where they are until the next call. That is `out` if it is given.
  const std::byte* Tile(int64_t begin, int64_t count, std::byte* out = nullptr);

  // Computes any range into the same range of `result`. That may be a source that is only loaded as it is.
  void Write(int64_t begin, int64_t end, std::byte* result);

 private:
  using Value = BlockProgram::Value;

  // The extra line keeps registers from falling on the same cache sets.
  static constexpr int64_t kRegisterBytes =
      (BlockProgram::kTile + BlockProgram::kLongestPeriod) * int64_t{sizeof(double)} + kCacheLine;
  static constexpr int kInlineRegisters = 6;

  // Whole rows, or a part of one.
  struct Block {
    int64_t begin;
    int64_t row;
    int64_t column;
    int64_t rows;
    int64_t columns;

    int64_t count() const { return rows * columns; }
  };

  // The largest that starts at `begin` and has at most `most` elements.
  Block BlockAt(int64_t begin, int64_t most) const;
  // `result` is the tensor that `out` lies in, if later blocks go there too.
  const std::byte* Run(const Block& block, std::byte* out, const std::byte* result = nullptr);
  void RunChain(const Value& value, const Block& block, std::byte* out);
  void Locate(int operand, const Block& block, RowOperand& rows) const;
  const std::byte* LoadStrided(const Value& load, int64_t begin, int64_t count, std::byte* scratch) const;
  void Prefetch(int64_t begin, int64_t instruction, const std::byte* result) const;
  std::byte* Register(const Value& value);
  std::byte* TargetOf(const Value& value, const Block& block);

  const BlockProgram& program_;
  Sources sources_;
  int64_t prefetch_share_;
  std::vector<const std::byte*> locations_;
  std::array<Link, kLongestChain> links_;
  std::vector<const Value*> streams_;
  std::optional<Buffer> more_registers_;
  alignas(kCacheLine) std::array<std::byte, kInlineRegisters * kRegisterBytes> registers_;
  alignas(kCacheLine) std::array<std::byte, kRegisterBytes> joined_;  // A tile that is made of several blocks.
};

// Runs `program` over all its elements.
void RunProgram(const Context& context, const BlockProgram& program, Sources sources, Tensor& result);

// Element-wise work done on each part of a result while it is still in cache. One source is the result itself.
struct Epilogue {
  const BlockProgram* program = nullptr;
  Sources sources;
};

// Does an epilogue, if there is one, on one thread.
class Finisher {
 public:
  Finisher(const Context& context, const Epilogue& epilogue, std::byte* result) : result_(result) {
    if (epilogue.program != nullptr) runner_.emplace(*epilogue.program, epilogue.sources, context.memory);
  }

  // For `rows` runs of `length` elements, which start `stride` apart.
  void operator()(int64_t first, int64_t length, int64_t rows = 1, int64_t stride = 0);

 private:
  std::byte* result_;
  std::optional<BlockRunner> runner_;
};

}  // namespace tensord::core
