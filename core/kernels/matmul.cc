#include "core/kernels/matmul.h"

#include <algorithm>
#include <optional>

#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

// A product is cut into pieces, which are the units of threading and cancellation. Only the cuts in depth bear on the
// result, and those are the same for any number of threads.
struct PieceLimits {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

// A piece's part of `a` stays in the L2 cache. One that has to pack `b` as it goes is taller, so that this is done
// seldom.
constexpr PieceLimits kWithPackedFactor{96, 1024, 1024};
constexpr PieceLimits kWithPlainFactor{256, 1024, 1024};
constexpr PieceLimits kWithLocatedFactor{96, 1024, LocatedRows::kLongestRow};
constexpr int64_t kMostIntegerRows = 32;  // Integer products are slow.

constexpr int64_t kMostMultiplications = int64_t{1} << 26;  // Of a piece in one stage: a millisecond or so.
// Each piece reads all its columns of `b`, which shorter pieces would wait for.
constexpr int64_t kFewestRows = 48;
// Unless `b` is small enough to come from a cache.
constexpr int64_t kFewestRowsIfCached = 16;
constexpr int64_t kMostCachedBytes = 2 << 20;
// A multiple of the width of a strip.
constexpr int64_t kFewestColumns = 64;

// With fewer rows than this, reading `b` takes longer than multiplying by it.
constexpr int64_t kRowsPerRead = 8;

using Block = LocatedFactor::Block;

// The size of the fewest equal parts that are no larger than `most`.
int64_t EvenPart(int64_t total, int64_t most) { return DivideRoundingUp(total, DivideRoundingUp(total, most)); }

class StoredLeft {
 public:
  explicit StoredLeft(const Factor& factor)
      : matrices_(factor.layout), data_(factor.storage.data()), element_size_(SizeOf(factor.storage.dtype())) {}

  static constexpr bool kIsLocated = false;
  int64_t rows() const { return matrices_.rows; }
  static int64_t ScratchBytes(const PieceLimits& /*piece*/) { return 0; }

  // The depth of the block at `done`, of `k` in all.
  static int64_t DepthAt(int64_t done, int64_t k, int64_t most) { return std::min(EvenPart(k, most), k - done); }

  // Gives the block, and says in `shape` how it lies.
  const std::byte* Read(const Block& block, std::byte* /*scratch*/, GemmShape& shape) const {
    shape.a = matrices_.strides;
    return data_ + matrices_.OffsetOf(block.matrix, block.row, block.column) * element_size_;
  }

 private:
  Matrices matrices_;
  const std::byte* data_;
  int64_t element_size_;
};

class LocatedLeft {
 public:
  explicit LocatedLeft(const LocatedFactor& factor) : factor_(factor) {}

  static constexpr bool kIsLocated = true;
  int64_t rows() const { return factor_.rows; }
  int64_t ScratchBytes(const PieceLimits& piece) const {
    return piece.rows * (piece.depth + RunsIn(piece.depth)) * int64_t{sizeof(double)};
  }

  int64_t DepthAt(int64_t done, int64_t k, int64_t most) const {
    const int64_t length = factor_.run_length;
    if (length > most) return std::min(EvenPart(length, most), length - done % length);
    return std::min(EvenPart(k / length, most / length) * length, k - done);
  }

  const std::byte* Read(const Block& block, std::byte* scratch, GemmShape& shape) const {
    auto** starts = reinterpret_cast<const std::byte**>(scratch);
    shape.located = {starts, RunsIn(block.columns), factor_.step};
    factor_.locate(block, starts, reinterpret_cast<std::byte*>(starts + shape.located.runs * block.rows));
    return nullptr;
  }

 private:
  int64_t RunsIn(int64_t columns) const { return DivideRoundingUp(columns, factor_.run_length); }

  const LocatedFactor& factor_;
};

template <class Left>
class Product {
 public:
  Product(const Context& context, Left a, const Factor& b, Tensor& result)
      : context_(context),
        dtype_(b.storage.dtype()),
        element_size_(SizeOf(dtype_)),
        a_(std::move(a)),
        b_(context, b, a_.rows()),
        result_(result.mutable_data()),
        batch_(ElementCount(b_.matrices().stack.sizes)),
        m_(a_.rows()),
        n_(b_.matrices().columns),
        k_(b_.matrices().rows),
        row_stride_(Left::kIsLocated ? batch_ * n_ : n_),
        matrix_stride_(Left::kIsLocated ? n_ : m_ * n_) {
    Cut();
  }

  // A deep product goes in stages, since other calls get their turn only between pieces.
  void Run(const Epilogue& epilogue) const {
    const int64_t deepest = kMostMultiplications / (piece_.rows * piece_.columns);
    for (int64_t begin = 0, end = 0; begin < k_; begin = end) {
      while (end < k_ && end - begin < deepest) end += a_.DepthAt(end, k_, piece_.depth);
      RunStage(begin, end, end == k_ ? epilogue : Epilogue());
    }
  }

 private:
  void RunStage(int64_t first, int64_t last, const Epilogue& epilogue) const {
    const int64_t down = DivideRoundingUp(m_, piece_.rows);
    const int64_t across = DivideRoundingUp(n_, piece_.columns);
    context_.ParallelFor(batch_ * down * across, Cost(piece_.rows, piece_.columns), [&](int64_t begin, int64_t end) {
      Finisher finish(context_, epilogue, result_);
      std::optional<Buffer> scratch;
      if (const int64_t bytes = a_.ScratchBytes(piece_); bytes > 0) scratch.emplace(context_.memory, bytes);
      for (int64_t index = begin; index < end; ++index) {
        const int64_t row = index / across % down * piece_.rows;
        const int64_t column = index % across * piece_.columns;
        const Block piece{index / across / down, row, std::min(piece_.rows, m_ - row), column,
                          std::min(piece_.columns, n_ - column)};
        Multiply(piece, first, last, scratch ? scratch->data() : nullptr);
        finish(ResultIndex(piece), piece.columns, piece.rows, row_stride_);
      }
    });
  }

  int64_t Cost(int64_t rows, int64_t columns) const {
    return std::max(rows, kRowsPerRead) * columns * DivideRoundingUp(k_, kMultiplicationsPerElement);
  }

  // Into pieces as large as may be, in a number that the threads can share equally. Cutting rows leaves each thread the
  // rows that it will read in the next step; where there are few, cutting columns leaves it its part of the weights.
  void Cut() {
    const PieceLimits stored = b_.strip_stride() != 0 ? kWithPackedFactor : kWithPlainFactor;
    const PieceLimits most = Left::kIsLocated ? kWithLocatedFactor : stored;
    const bool is_cached = b_.strip_stride() != 0 && k_ * n_ * element_size_ <= kMostCachedBytes;
    int64_t down = DivideRoundingUp(m_, IsFloat(dtype_) ? most.rows : kMostIntegerRows);
    int64_t across = DivideRoundingUp(n_, most.columns);
    while (batch_ * down * across % context_.turn.threads() != 0) {
      if (Cost(m_ / down, n_ / across) < Context::kTaskCost) break;
      if (m_ / (down + 1) >= (is_cached ? kFewestRowsIfCached : kFewestRows)) {
        ++down;
      } else if (n_ / (across + 1) >= kFewestColumns) {
        ++across;
      } else {
        break;
      }
    }
    piece_ = {.rows = DivideRoundingUp(m_, down),
              .columns = std::min(DivideRoundingUp(n_, across * kFewestColumns) * kFewestColumns, n_),
              .depth = std::min(k_, most.depth)};
  }

  int64_t ResultIndex(const Block& piece) const {
    return piece.matrix * matrix_stride_ + piece.row * row_stride_ + piece.column;
  }

  void Multiply(const Block& piece, int64_t first, int64_t last, std::byte* scratch) const {
    GemmShape shape{.m = piece.rows,
                    .n = piece.columns,
                    .b = b_.matrices().strides,
                    .c_row_stride = row_stride_,
                    .b_strip_stride = b_.strip_stride()};
    for (int64_t done = first; done < last; done += shape.k) {
      shape.k = a_.DepthAt(done, k_, piece_.depth);
      shape.accumulate = done > 0;
      const std::byte* a = a_.Read({piece.matrix, piece.row, piece.rows, done, shape.k}, scratch, shape);
      context_.kernels.gemm(dtype_, shape, a, b_.At(piece.matrix, done, piece.column),
                            result_ + ResultIndex(piece) * element_size_);
    }
  }

  const Context& context_;
  DType dtype_;
  int64_t element_size_;
  Left a_;
  RightFactor b_;
  std::byte* result_;
  int64_t batch_;
  int64_t m_;
  int64_t n_;
  int64_t k_;
  int64_t row_stride_;  // Of the result, as is the next.
  int64_t matrix_stride_;
  PieceLimits piece_{};
};

}  // namespace

bool IsMatrixLayout(const Layout& layout) {
  const Matrices matrices(layout);
  const auto [row, column] = matrices.strides;
  return (column == 1 && row >= matrices.columns) || (row == 1 && column >= matrices.rows);
}

void MultiplyMatrices(const Context& context, const Factor& a, const Factor& b, Tensor& result,
                      const Epilogue& epilogue) {
  Product(context, StoredLeft(a), b, result).Run(epilogue);
}

void MultiplyMatrices(const Context& context, const LocatedFactor& a, const Factor& b, Tensor& result,
                      const Epilogue& epilogue) {
  Product(context, LocatedLeft(a), b, result).Run(epilogue);
}

}  // namespace tensord::core
