#include "core/kernels/block_runner.h"
#include "core/kernels/strided_copy.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tensord::core {
namespace {

constexpr int64_t kTile = BlockProgram::kTile;
constexpr int64_t kTilesAhead = 1;

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the registers are written before they are read.
BlockRunner::BlockRunner(const BlockProgram& program, Sources sources, MemoryBudget& memory)
    : program_(program),
      sources_(sources),
      prefetch_share_(program.prefetch_share_),
      locations_(program.values_.size()) {
  if (program.registers_ > kInlineRegisters) {
    more_registers_.emplace(memory, (program.registers_ - kInlineRegisters) * kRegisterBytes);
  }
  for (size_t i = 0; i < program.values_.size(); ++i) {
    const Value& value = program.values_[i];
    if (value.kind == BlockProgram::Kind::kRepeated) {
      locations_[i] = LoadStrided(value, 0, std::min(kTile, program.count()), Register(value));
    } else if (value.kind == BlockProgram::Kind::kPeriodic) {
      ReadStrided(sources_[value.source], value.layout, value.element_size, 0, kTile + value.layout.sizes.back(),
                  Register(value));
    } else if (value.kind == BlockProgram::Kind::kContiguous && prefetch_share_ > 0) {
      streams_.push_back(&value);
    }
  }
}

// Only a few instructions read memory, which would otherwise sit idle during the rest. So each instruction first asks
// for its share of a later tile.
void BlockRunner::Prefetch(int64_t begin, int64_t instruction, const std::byte* result) const {
  asm volatile("");  // Or GCC finds that this function has no effect, and drops the calls.
  const int64_t ahead = begin + kTilesAhead * kTile;
  if (ahead + kTile > program_.count()) return;
  const int64_t first = ahead + instruction * prefetch_share_;
  const int64_t count = std::min(prefetch_share_, ahead + kTile - first);
  if (count <= 0) return;
  const auto fetch = [&](const std::byte* elements, int64_t size) {
    for (int64_t at = first * size; at < (first + count) * size; at += kCacheLine) __builtin_prefetch(elements + at);
  };
  for (const Value* load : streams_) {
    fetch(sources_[load->source] + load->layout.offset * load->element_size, load->element_size);
  }
  if (result != nullptr) fetch(result, program_.values_.back().element_size);
}

std::byte* BlockRunner::Register(const Value& value) {
  if (value.scratch < kInlineRegisters || !more_registers_) return registers_.data() + value.scratch * kRegisterBytes;
  return more_registers_->data() + (value.scratch - kInlineRegisters) * kRegisterBytes;
}

std::byte* BlockRunner::TargetOf(const Value& value, const Block& block) {
  if (!value.sink) return Register(value);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): see Sources.
  return const_cast<std::byte*>(sources_[*value.sink]) + block.begin * value.element_size;
}

const std::byte* BlockRunner::LoadStrided(const Value& load, int64_t begin, int64_t count, std::byte* scratch) const {
  const Layout& layout = load.layout;
  const std::byte* source = sources_[load.source];
  const bool within_one_row = layout.strides.back() == 1 && begin % layout.sizes.back() + count <= layout.sizes.back();
  if (within_one_row) return source + layout.OffsetOf(begin) * load.element_size;
  ReadStrided(source, layout, load.element_size, begin, count, scratch);
  return scratch;
}

BlockRunner::Block BlockRunner::BlockAt(int64_t begin, int64_t most) const {
  const int64_t width = program_.width_;
  const int64_t row = begin / width;
  const int64_t column = begin % width;
  if (column == 0 && most >= width) return {begin, row, 0, most / width, width};
  return {begin, row, column, 1, std::min(most, width - column)};
}

void BlockRunner::Locate(int operand, const Block& block, RowOperand& rows) const {
  const Value& value = program_.values_[operand];
  if (value.kind != BlockProgram::Kind::kRows) {
    rows.data = locations_[operand];
    rows.row_stride = block.columns * value.element_size;
    rows.repeats = false;
    return;
  }
  const auto& [offset, sizes, strides] = value.layout;
  rows.data =
      sources_[value.source] + (offset + block.row * strides[0] + block.column * strides[1]) * value.element_size;
  rows.row_stride = strides[0] * value.element_size;
  rows.repeats = strides[1] == 0;
}

// Fields are set one by one, since copying a struct that has just been written stalls the processor.
void BlockRunner::RunChain(const Value& value, const Block& block, std::byte* out) {
  RowOperand first{};
  Locate(value.operands.front(), block, first);
  for (size_t i = 0; i < value.links.size(); ++i) {
    links_[i].op = value.links[i].op;
    links_[i].swapped = value.links[i].swapped;
    Locate(value.operands[i + 1], block, links_[i].operand);
  }
  value.chain(first, std::span(links_).first(value.links.size()), out, block.rows, block.columns);
}

const std::byte* BlockRunner::Run(const Block& block, std::byte* out, const std::byte* result) {
  using enum BlockProgram::Kind;
  const std::vector<Value>& values = program_.values_;
  int64_t instruction = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const Value& value = values[i];
    if (value.kind == kContiguous) {
      locations_[i] = sources_[value.source] + (value.layout.offset + block.begin) * value.element_size;
    }
    if (value.kind == kPeriodic) {
      locations_[i] = Register(value) + block.begin % value.layout.sizes.back() * value.element_size;
    }
    if (value.scratch < 0 || value.fills_register()) continue;
    std::byte* target = out != nullptr && i + 1 == values.size() ? out : TargetOf(value, block);
    if (value.kind == kStrided) {
      locations_[i] = LoadStrided(value, block.begin, block.count(), target);
      continue;
    }
    if (prefetch_share_ > 0) Prefetch(block.begin, instruction++, result);
    if (value.kind == kChained) {
      RunChain(value, block, target);
    } else {
      std::array<const void*, 4> operands{};
      std::ranges::transform(value.operands, operands.begin(), [&](int operand) { return locations_[operand]; });
      value.map(operands.data(), target, block.count());
    }
    locations_[i] = target;
  }
  if (out == nullptr || out == locations_.back()) return locations_.back();
  std::memcpy(out, locations_.back(), block.count() * values.back().element_size);
  return out;
}

const std::byte* BlockRunner::Tile(int64_t begin, int64_t count, std::byte* out) {
  Block block = BlockAt(begin, count);
  if (block.count() == count) return Run(block, out);
  if (out == nullptr) out = joined_.data();
  for (int64_t done = 0; done < count; done += block.count()) {
    block = BlockAt(begin + done, count - done);
    Run(block, out + done * program_.values_.back().element_size);
  }
  return out;
}

void BlockRunner::Write(int64_t begin, int64_t end, std::byte* result) {
  const Value& last = program_.values_.back();
  // A lone instruction or copy writes straight to the result, so no register limits it.
  const bool is_alone = program_.registers_ == 1 && !last.fills_register();
  while (begin < end) {
    const Block block = BlockAt(begin, is_alone ? end - begin : std::min(kTile, end - begin));
    Run(block, result + begin * last.element_size, result);
    begin += block.count();
  }
}

void RunProgram(const Context& context, const BlockProgram& program, Sources sources, Tensor& result) {
  context.ParallelFor(result.count(), 1, [&](int64_t begin, int64_t end) {
    BlockRunner(program, sources, context.memory).Write(begin, end, result.mutable_data());
  });
}

void Finisher::operator()(int64_t first, int64_t length, int64_t rows, int64_t stride) {
  if (!runner_) return;
  if (stride == length) length *= std::exchange(rows, 1);
  for (; rows > 0; --rows, first += stride) runner_->Write(first, first + length, result_);
}

}  // namespace tensord::core
