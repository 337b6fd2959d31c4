#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/kernels/kernel_set.h"
#include "core/kernels/layout.h"

namespace tensord::core {

// A fused element-wise expression. It runs one tile of consecutive elements at a time through all its instructions, so
// that intermediate results stay in the L1 cache. The last value added is the result.
//
// Runs of plain arithmetic become one instruction, a chain. Chains see the elements as rows of one width, and so read a
// bias, a factor for each row or a slice of columns where it lies.
class BlockProgram {
 public:
  static constexpr int64_t kTile = 1024;
  static constexpr int64_t kLongestPeriod = 96;  // Longer rows pay for a chain's start on each.

  // A program that reads one tensor of `count` elements as it is.
  static BlockProgram Identity(DType dtype, int64_t count);

  // Each returns the number of the new value. Every load yields the same number of elements.
  int Load(int source, DType dtype, const Layout& layout);
  int Apply(MapKernel kernel, DType dtype, std::span<const int> operands);
  // For an op that can be a link.
  int Apply(ChainKernel kernel, ScalarOp op, DType dtype, std::span<const int> operands);

  // Has the result of an Apply written to that source too.
  void Store(int value, int source) { values_[value].sink = source; }

  // Call it once, after the last value is added.
  void Finish();

  DType dtype() const { return values_.back().dtype; }
  int64_t count() const { return count_; }
  void ForEachLoad(FunctionRef<void(int source, DType dtype, const Layout& layout)> visit) const;

 private:
  friend class BlockRunner;

  enum class Kind : uint8_t {
    kContiguous,  // A load that is read where it lies.
    kRows,        // Likewise, but only by chains. Its layout has two axes.
    kRepeated,    // A load of one element, which fills a register.
    kPeriodic,    // A load of one short row again and again, which likewise fills a register.
    kStrided,     // Any other load, which is copied to a register.
    kMapped,
    kChained,
    kAbsorbed,  // It has become a part of a later instruction.
  };

  struct Value {
    Kind kind;
    DType dtype;
    int64_t element_size;
    int source = 0;
    Layout layout;
    MapKernel map = nullptr;
    ChainKernel chain = nullptr;
    std::vector<int> operands;  // For a chain: where it starts, and then one for each link.
    std::vector<Link> links;    // Without their operands.
    int scratch = -1;
    std::optional<int> sink;

    bool fills_register() const { return kind == Kind::kRepeated || kind == Kind::kPeriodic; }
    bool is_instruction() const { return kind == Kind::kMapped || kind == Kind::kChained; }
  };

  int Add(Value value);
  std::vector<int> CountUses() const;
  void DropUnused();
  void JoinChains();
  void ReadRowsInPlace();
  void AssignRegisters();

  std::vector<Value> values_;
  int64_t count_ = 0;
  int64_t width_ = 0;           // Of a row.
  int64_t prefetch_share_ = 0;  // How many elements of each contiguous load an instruction prefetches.
  int registers_ = 0;
};

}  // namespace tensord::core
