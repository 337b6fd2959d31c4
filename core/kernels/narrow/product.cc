#include "core/kernels/narrow/product.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "core/kernels/failures.h"
#include "core/kernels/narrow/packed_factor.h"
#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

using Part = LocatedFactor::Block;

constexpr int64_t kScratchRowStride = kNarrowDepth + kStripColumns;
constexpr int64_t kScratchFloats = NarrowBlock::kMostRows * kScratchRowStride;

// The left factor. It points a block at a part of itself, which it may first copy into twice kScratchFloats.
struct RowSource {
  int64_t rows;
  bool copies;
  FunctionRef<void(const Part& part, float* scratch, NarrowBlock& block)> read;
};

// The kernel fetches its strips ahead of itself, but for the first.
constexpr int64_t kFirstBytes = 2048;

void Fetch(const void* data, int64_t bytes) {
  asm volatile("");  // Or GCC finds that this function has no effect, and drops the calls.
  for (int64_t at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(static_cast<const std::byte*>(data) + at);
}

class NarrowProduct {
 public:
  NarrowProduct(const Context& context, Narrowing narrowing, const RowSource& a, const NarrowFactor& b, Tensor& result)
      : context_(context),
        kernels_(context.kernels.narrow(narrowing)),
        a_(a),
        b_(context, b, narrowing),
        groups_(b.groups),
        result_(result.mutable_data()),
        panels_(DivideRoundingUp(b_.columns(), b_.panel_width())),
        down_(DivideRoundingUp(a.rows, NarrowBlock::kMostRows)) {
    Cut();
  }

  // A deep product goes in stages, since other calls get their turn only between pieces.
  void Run(const Epilogue& epilogue) const {
    constexpr int64_t kMostMultiplications = int64_t{1} << 27;
    const int64_t deepest = kMostMultiplications / (piece_rows() * piece_columns() * kNarrowDepth) * kNarrowDepth;
    for (int64_t first = 0; first < b_.depth(); first += deepest) {
      const int64_t last = std::min(first + deepest, b_.depth());
      RunStage(first, last, last == b_.depth() ? epilogue : Epilogue());
    }
  }

 private:
  int64_t piece_rows() const { return DivideRoundingUp(a_.rows, down_); }
  int64_t piece_columns() const { return DivideRoundingUp(b_.panel_width(), parts_ * kStripColumns) * kStripColumns; }
  int64_t pieces() const { return down_ * panels_ * parts_; }

  int64_t Cost() const {
    constexpr int64_t kRowsPerRead = 8;
    return std::max(piece_rows(), kRowsPerRead) * piece_columns() *
           DivideRoundingUp(b_.depth(), kMultiplicationsPerElement);
  }

  // Until the threads can share the pieces equally. Each piece rounds its rows anew, so it is those that are cut first.
  void Cut() {
    constexpr int64_t kFewestRows = 24;
    while (pieces() % context_.turn.threads() != 0 && Cost() >= Context::kTaskCost) {
      if (a_.rows / (down_ + 1) >= kFewestRows) {
        ++down_;
      } else if (b_.panel_width() / (parts_ + 1) >= 4 * kStripColumns) {
        ++parts_;
      } else {
        break;
      }
    }
  }

  // It may be empty.
  Part PieceAt(int64_t index) const {
    const int64_t row = index / (panels_ * parts_) * piece_rows();
    const int64_t panel = index / parts_ % panels_ * b_.panel_width();
    const int64_t column = panel + index % parts_ * piece_columns();
    const int64_t end = std::min({column + piece_columns(), panel + b_.panel_width(), b_.columns()});
    return {0, row, std::min(piece_rows(), a_.rows - row), column, end - column};
  }

  void RunStage(int64_t first, int64_t last, const Epilogue& epilogue) const {
    context_.ParallelFor(pieces(), Cost(), [&](int64_t begin, int64_t end) {
      Finisher finish(context_, epilogue, result_);
      std::optional<Buffer> scratch;
      if (a_.copies || groups_ != nullptr) scratch.emplace(context_.memory, 2 * kScratchFloats * sizeof(float));
      for (int64_t index = begin; index < end; ++index) {
        const Part piece = PieceAt(index);
        if (piece.rows <= 0 || piece.columns <= 0) continue;
        Multiply(piece, first, last, scratch ? reinterpret_cast<float*>(scratch->data()) : nullptr);
        finish(piece.row * b_.columns() + piece.column, piece.columns, piece.rows, b_.columns());
      }
    });
  }

  void Multiply(const Part& piece, int64_t first, int64_t last, float* scratch) const {
    NarrowBlock block{.rows = piece.rows,
                      .columns = piece.columns,
                      .next_strips = b_.Strips(first, piece.column),
                      .c = result_ + (piece.row * b_.columns() + piece.column) * sizeof(float),
                      .c_row_stride = b_.columns()};
    const int64_t usual_head_bytes = std::min<int64_t>(kernels_.head_bytes, offsetof(BlockHead, centred));
    const BlockHead* next_head = b_.Head(first, piece.column);
    Fetch(next_head, usual_head_bytes);
    Fetch(block.next_strips, kFirstBytes);
    for (int64_t done = first; done < last; done += kNarrowDepth) {
      block.depth = std::min(kNarrowDepth, last - done);
      block.head = next_head;
      block.strips = block.next_strips;
      if (done + kNarrowDepth < last) {
        block.next_strips = b_.Strips(done + kNarrowDepth, piece.column);
        Fetch(next_head = b_.Head(done + kNarrowDepth, piece.column), usual_head_bytes);
      }
      block.accumulate = done > 0;
      a_.read({0, piece.row, piece.rows, done, block.depth}, scratch, block);
      groups_ != nullptr ? MultiplyByGroups(block, done, piece.column, scratch + kScratchFloats)
                         : kernels_.multiply(block);
    }
  }

  // For the block at that row and column.
  void MultiplyByGroups(NarrowBlock block, int64_t row, int64_t column, float* scratch) const {
    const std::span rows = groups_->of_rows.elements<int64_t>().subspan(row, block.depth);
    const int64_t per_line = kernels_.depth_per_line;
    std::array<CodeGroup, kNarrowDepth> groups;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::array<int64_t, kNarrowDepth + 1> ends;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    size_t count = 0;
    bool shares_lines = false;
    for (int64_t first = ends[0] = 0; first < block.depth; first = ends[++count]) {
      const int64_t end =
          std::find_if(rows.begin() + first, rows.end(), [&](int64_t group) { return group != rows[first]; }) -
          rows.begin();
      const int64_t offset = WrapIndex(rows[first], groups_->scales.count() / b_.columns()) * b_.columns() + column;
      groups[count] = {first / per_line, DivideRoundingUp(end, per_line) - first / per_line,
                       &groups_->scales.elements<float>()[offset], &groups_->zeros.elements<float>()[offset]};
      ends[count + 1] = end;
      shares_lines = shares_lines || first % per_line != 0;
    }
    block.groups = std::span(groups).first(count);
    if (!shares_lines) return kernels_.multiply(block);

    // Each group then gets a left factor that is zero for the others.
    const float* a = std::exchange(block.a, scratch);
    const int64_t stride = std::exchange(block.a_row_stride, kScratchRowStride);
    for (size_t group = 0; group < count; ++group, block.accumulate = true) {
      context_.cancellation.Check();
      std::fill_n(scratch, block.rows * kScratchRowStride, 0.0F);
      for (int64_t i = 0; i < block.rows; ++i) {
        std::copy(a + i * stride + ends[group], a + i * stride + ends[group + 1],
                  scratch + i * kScratchRowStride + ends[group]);
      }
      block.groups = {&groups[group], 1};
      kernels_.multiply(block);
    }
  }

  const Context& context_;
  const NarrowKernels& kernels_;
  const RowSource& a_;
  PackedFactor b_;
  const NarrowFactor::Groups* groups_;
  std::byte* result_;
  int64_t panels_;
  int64_t down_;
  int64_t parts_ = 1;  // Of a panel.
};

}  // namespace

void MultiplyNarrow(const Context& context, Narrowing narrowing, const Factor& a, const NarrowFactor& b, Tensor& result,
                    const Epilogue& epilogue) {
  const Matrices left(a.layout);
  const bool is_transposed = left.strides.column != 1;
  const auto read = [&](const Part& part, float* scratch, NarrowBlock& block) {
    block.a = reinterpret_cast<const float*>(a.storage.data()) + left.OffsetOf(0, part.row, part.column);
    block.a_row_stride = is_transposed ? kScratchRowStride : left.strides.row;
    if (!is_transposed) return;
    context.kernels.transpose(sizeof(float), block.a, left.strides.column, part.columns, part.rows, scratch,
                              kScratchRowStride);
    block.a = scratch;
  };
  NarrowProduct(context, narrowing, {left.rows, is_transposed, read}, b, result).Run(epilogue);
}

void MultiplyNarrow(const Context& context, Narrowing narrowing, const LocatedFactor& a, const NarrowFactor& b,
                    Tensor& result, const Epilogue& epilogue) {
  const auto read = [&](const Part& part, float* scratch, NarrowBlock& block) {
    std::array<const std::byte*, NarrowBlock::kMostRows> starts;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (int64_t done = 0, length = 0; done < part.columns; done += length) {
      const int64_t column = part.column + done;
      length = std::min(part.columns - done, a.run_length - column % a.run_length);
      a.locate({0, part.row, part.rows, column, length}, starts.data(),
               reinterpret_cast<std::byte*>(scratch + kScratchFloats));
      for (int64_t i = 0; i < part.rows; ++i) {
        std::memcpy(scratch + i * kScratchRowStride + done, starts[i], length * sizeof(float));
      }
    }
    block.a = scratch;
    block.a_row_stride = kScratchRowStride;
  };
  NarrowProduct(context, narrowing, {a.rows, true, read}, b, result).Run(epilogue);
}

}  // namespace tensord::core
