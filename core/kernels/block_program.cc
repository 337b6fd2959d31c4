#include "core/kernels/block_program.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/kernels/context.h"

namespace tensord::core {
namespace {

constexpr int64_t kShortestToPrefetch = int64_t{1} << 18;
// Narrower rows are gathered into one, which fills the vectors.
constexpr int64_t kNarrowestRow = 8;

}  // namespace

BlockProgram BlockProgram::Identity(DType dtype, int64_t count) {
  BlockProgram program;
  program.Load(0, dtype, Layout::RowMajor({count}));
  program.Finish();
  return program;
}

int BlockProgram::Add(Value value) {
  value.element_size = SizeOf(value.dtype);
  values_.push_back(std::move(value));
  return static_cast<int>(values_.size()) - 1;
}

int BlockProgram::Load(int source, DType dtype, const Layout& layout) {
  Value load{.kind = Kind::kStrided, .dtype = dtype, .source = source, .layout = layout.Collapsed()};
  if (load.layout.strides == Ints{1}) load.kind = Kind::kContiguous;
  if (load.layout.strides == Ints{0}) load.kind = Kind::kRepeated;
  count_ = ElementCount(layout.sizes);
  if (load.layout.strides == Ints{0, 1} && load.layout.sizes.back() <= kLongestPeriod && count_ >= 2 * kTile) {
    load.kind = Kind::kPeriodic;
  }
  return Add(std::move(load));
}

int BlockProgram::Apply(MapKernel kernel, DType dtype, std::span<const int> operands) {
  return Add({.kind = Kind::kMapped, .dtype = dtype, .map = kernel, .operands = {operands.begin(), operands.end()}});
}

int BlockProgram::Apply(ChainKernel kernel, ScalarOp op, DType dtype, std::span<const int> operands) {
  return Add({.kind = Kind::kChained,
              .dtype = dtype,
              .chain = kernel,
              .operands = {operands.front(), operands.back()},
              .links = {{.op = op}}});
}

void BlockProgram::ForEachLoad(FunctionRef<void(int, DType, const Layout&)> visit) const {
  for (const Value& value : values_) {
    if (!value.layout.sizes.empty()) visit(value.source, value.dtype, value.layout);
  }
}

void BlockProgram::Finish() {
  DropUnused();
  JoinChains();
  ReadRowsInPlace();
  AssignRegisters();

  // Short operands are likely to be in cache, and a single instruction has no other work to overlap its loads with.
  const int64_t instructions = std::ranges::count_if(values_, &Value::is_instruction);
  if (count_ >= kShortestToPrefetch && instructions > 1) {
    constexpr int64_t kLine = kCacheLine / sizeof(float);
    prefetch_share_ = DivideRoundingUp(kTile / kLine, instructions) * kLine;
  }
}

std::vector<int> BlockProgram::CountUses() const {
  std::vector<int> uses(values_.size());
  for (const Value& value : values_) {
    for (const int operand : value.operands) ++uses[operand];
  }
  return uses;
}

void BlockProgram::DropUnused() {
  const std::vector<int> uses = CountUses();
  for (size_t i = 0; i + 1 < values_.size(); ++i) {
    if (uses[i] == 0 && values_[i].is_instruction() && !values_[i].sink) values_[i] = {.kind = Kind::kAbsorbed};
  }
}

void BlockProgram::JoinChains() {
  const std::vector<int> uses = CountUses();
  for (Value& value : values_) {
    if (value.kind != Kind::kChained) continue;
    const auto [left, right] = std::pair(value.operands.front(), value.operands.back());
    Link link = value.links.front();
    // An op of one number has it as both operands, and ignores the second.
    const bool unary = link.op < ScalarOp::kAdd;
    const auto ends_here = [&](int operand) {
      return values_[operand].kind == Kind::kChained && !values_[operand].sink && uses[operand] == (unary ? 2 : 1);
    };
    if (!ends_here(left) && !ends_here(right)) continue;
    link.swapped = !ends_here(left);
    Value& start = values_[link.swapped ? right : left];
    start.kind = Kind::kAbsorbed;
    value.operands = std::exchange(start.operands, {});
    value.links = std::exchange(start.links, {});
    const int other = link.swapped ? left : right;
    value.operands.push_back(unary ? value.operands.front() : other);
    value.links.push_back(link);
  }
}

void BlockProgram::ReadRowsInPlace() {
  std::vector<bool> needed_in_a_row(values_.size());
  needed_in_a_row.back() = true;
  for (const Value& value : values_) {
    if (value.kind != Kind::kMapped) continue;
    for (const int operand : value.operands) needed_in_a_row[operand] = true;
  }
  const auto has_rows = [](const Layout& layout) { return layout.strides.back() == 0 || layout.strides.back() == 1; };

  width_ = count_;
  for (size_t i = 0; i < values_.size(); ++i) {
    const Layout& layout = values_[i].layout;
    if (needed_in_a_row[i] || values_[i].kind != Kind::kStrided) continue;
    if (layout.sizes.size() == 2 && has_rows(layout) && layout.sizes[1] >= kNarrowestRow) {
      width_ = std::min(width_, layout.sizes[1]);
    }
  }
  for (size_t i = 0; i < values_.size(); ++i) {
    Value& load = values_[i];
    if (needed_in_a_row[i] || (load.kind != Kind::kStrided && load.kind != Kind::kRepeated)) continue;
    if (std::optional<Layout> rows = load.layout.Reshaped({count_ / width_, width_}); rows && has_rows(*rows)) {
      load.kind = Kind::kRows;
      load.layout = *std::move(rows);
    }
  }
}

void BlockProgram::AssignRegisters() {
  std::vector<int> uses_left = CountUses();
  std::vector<int> vacant;
  for (Value& value : values_) {
    if (value.kind == Kind::kContiguous || value.kind == Kind::kRows || value.kind == Kind::kAbsorbed) continue;
    // What is filled in once for all tiles shares its register with nothing.
    if (value.fills_register() || vacant.empty()) vacant.push_back(registers_++);
    value.scratch = vacant.back();
    vacant.pop_back();
    for (const int operand : value.operands) {
      const Value& used = values_[operand];
      const bool transient = used.kind == Kind::kStrided || used.is_instruction();
      if (--uses_left[operand] == 0 && transient) vacant.push_back(used.scratch);
    }
  }
}

}  // namespace tensord::core
