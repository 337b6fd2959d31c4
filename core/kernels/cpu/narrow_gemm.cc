#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/narrow_rows.h"
#include "core/kernels/cpu/tiles.h"

#ifdef __AVX512F__
#include "core/kernels/cpu/narrow_matrix_unit.h"
#endif

namespace tensord::core::cpu {
namespace {

constexpr bool HasGroups(Narrowing narrowing) { return narrowing >= Narrowing::kByteCodes; }

// A tile needs registers for its sums, and for each line of a step: for the right factor, the left one and a product.
template <class Arithmetic>
constexpr int NarrowStripsFor(int64_t rows) {
  constexpr int kLines = Arithmetic::kLines;
  return std::min(static_cast<int>((kVectorRegisters - 2 * kLines) / (rows + kLines) / kPacketsPerStrip), kMostStrips);
}

template <class Arithmetic>
constexpr int kTallestTile = [] {
  int rows = kUsualRows;
  while (NarrowStripsFor<Arithmetic>(rows) == 0) --rows;
  return rows;
}();

template <class Arithmetic>
struct NarrowTile {
  CodeGroup group;  // Or all the lines, with no scales.
  const LeftRow<Arithmetic>* a;
  const float* a_sums;  // Of each row, over that group.
  const std::byte* b;
  int64_t b_strip_bytes;
  std::byte* c;
  int64_t c_row_bytes;
  bool accumulate;
  Stream later_b;
};

template <Narrowing kNarrowing, class Arithmetic, int kRows, int kStrips>
[[gnu::flatten]] void MultiplyNarrowTile(NarrowTile<Arithmetic>& tile) {
  using Sum = Arithmetic::Sum;
  using Factor = Arithmetic::Factor;
  constexpr int kLines = Arithmetic::kLines;
  constexpr int kParts = Arithmetic::kParts;
  constexpr int kPackets = kStrips * kPacketsPerStrip;
  const auto packet_at = [stride = tile.b_strip_bytes](const std::byte* line, int j) {
    return line + j / kPacketsPerStrip * stride + j % kPacketsPerStrip * sizeof(Bits);
  };
  const LeftRow<Arithmetic>* const a = tile.a;
  std::array<Sum, kRows * kPackets> sums;
  Unrolled<kRows * kPackets>([&](int i) {
    sums[i] = Sum{};
    if constexpr (kSumsIntegers<Arithmetic>) sums[i] += a[i / kPackets].first_sum;
  });

  Stream later_b{tile.later_b.address, tile.later_b.step};
  const int64_t first_line = tile.group.first_line;
  const std::byte* line = tile.b + (1 + first_line) * kStripBytes;
  const auto* words = reinterpret_cast<const uint32_t*>(&a->elements) + first_line * kParts;
  for (const std::byte* end = line + tile.group.lines * kStripBytes; line < end; line += kLines * kStripBytes) {
    Unrolled<kLines * kStrips>([&](int) {
      later_b.Fetch();
      later_b.address += later_b.step;
    });
    Unrolled<kParts>([&](int part) {
      asm("" : "+r"(line));  // Or GCC keeps the whole line in registers, and spills some sums.
      std::array<Factor, kPackets> right;
      Unrolled<kPackets * kLines>([&](int j) {
        right[j / kLines][j % kLines] =
            Arithmetic::Part(LoadAs<Bits>(packet_at(line + j % kLines * kStripBytes, j / kLines)), part);
      });
      Unrolled<kRows>([&](int i) {
        Factor left;
        Unrolled<kLines>(
            [&](int l) { left[l] = Bits{} + LoadAs<uint32_t>(words + i * sizeof(*a) / sizeof(*words) + l); });
        Unrolled<kPackets>(
            [&](int j) { sums[i * kPackets + j] = Arithmetic::Add(sums[i * kPackets + j], left, right[j]); });
      });
      words += kLines;
    });
  }
  tile.later_b.address = later_b.address;

  if constexpr (HasGroups(kNarrowing)) {
    if (tile.group.scales != nullptr) {
      Unrolled<kRows * kPackets>([&](int i) {
        const int64_t column = i % kPackets * kLanes<float>;
        sums[i] =
            (sums[i] - Load(tile.group.zeros + column) * tile.a_sums[i / kPackets]) * Load(tile.group.scales + column);
      });
    }
  }
  Unrolled<kRows * kPackets>(
      [&, steps = tile.b, c = tile.c, stride = tile.c_row_bytes, accumulate = tile.accumulate](int i) {
        std::byte* place = c + i / kPackets * stride + i % kPackets * sizeof(Bits);
        auto result = Unscaled<kNarrowing>(sums[i], a[i / kPackets], packet_at(steps, i % kPackets));
        if (accumulate) result += LoadAs<decltype(result)>(place);
        std::memcpy(place, &result, sizeof(result));
      });
}

template <Narrowing kNarrowing, class Arithmetic>
auto FindNarrowTile(int64_t rows, int64_t strips) {
  static constexpr auto kKernels = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{&MultiplyNarrowTile<kNarrowing, Arithmetic, kIndex / kMostStrips + 1,
                                          std::min(kIndex % kMostStrips + 1,
                                                   NarrowStripsFor<Arithmetic>(kIndex / kMostStrips + 1))>...};
  }(std::make_integer_sequence<int, kTallestTile<Arithmetic> * kMostStrips>());
  return kKernels[(rows - 1) * kMostStrips + strips - 1];
}

// For the last strip, if the result has only some of its columns.
template <Narrowing kNarrowing, class Arithmetic>
void MultiplyPartOfStrip(NarrowTile<Arithmetic> tile, int64_t rows, int64_t columns) {
  std::array<StripRow, kUsualRows> whole{};
  std::byte* const c = std::exchange(tile.c, reinterpret_cast<std::byte*>(whole.data()));
  const int64_t stride = std::exchange(tile.c_row_bytes, kStripBytes);
  for (int64_t i = 0; i < rows && tile.accumulate; ++i) std::memcpy(&whole[i], c + i * stride, columns * sizeof(float));
  std::array<StripRow, 2> padded{};
  if (CodeGroup& group = tile.group; group.scales != nullptr) {
    std::copy_n(std::exchange(group.scales, padded[0].data()), columns, padded[0].data());
    std::copy_n(std::exchange(group.zeros, padded[1].data()), columns, padded[1].data());
  }
  FindNarrowTile<kNarrowing, Arithmetic>(rows, 1)(tile);
  for (int64_t i = 0; i < rows; ++i) std::memcpy(c + i * stride, &whole[i], columns * sizeof(float));
}

template <Narrowing kNarrowing, class Arithmetic>
class BlockMultiplier {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the rows and groups in use are set.
  explicit BlockMultiplier(const NarrowBlock& block)
      : block_(block),
        all_lines_{0, LinesFor<Arithmetic>(block.depth)},
        groups_(block.groups.empty() ? std::span(&all_lines_, 1) : block.groups),
        tiles_((block.rows + kTallestTile<Arithmetic> - 1) / kTallestTile<Arithmetic>) {
    PackLeft<kNarrowing>(block, left_.data());
    if constexpr (HasGroups(kNarrowing)) {
      for (int64_t i = 0; i < block.rows; ++i) {
        for (size_t index = 0; const CodeGroup& group : block.groups) {
          sums_[index++][i] = SumRow(&left_[i].elements[group.first_line * kDepthPerLine<Arithmetic>],
                                     group.lines * kDepthPerLine<Arithmetic>);
        }
      }
    }
  }

  static void Multiply(const NarrowBlock& block) { BlockMultiplier(block).Run(); }

 private:
  void Run() const {
    const int64_t most_strips = NarrowStripsFor<Arithmetic>((block_.rows + tiles_ - 1) / tiles_);
    NarrowTile<Arithmetic> tile{.b = block_.strips,
                                .b_strip_bytes = (1 + all_lines_.lines) * kStripBytes,
                                .c_row_bytes = block_.c_row_stride * int64_t{sizeof(float)}};
    for (int64_t column = 0; column < block_.columns;) {
      const int64_t strips = std::clamp<int64_t>((block_.columns - column) / kStripColumns, 1, most_strips);
      const int64_t columns = std::min(strips * kStripColumns, block_.columns - column);
      const std::byte* const after = tile.b + strips * tile.b_strip_bytes;
      // The tiles share out the fetching of the next strips.
      tile.later_b = StreamOver(column + columns < block_.columns ? after : block_.next_strips, 0, kStripBytes, tiles_);
      for (size_t group = 0; group < groups_.size(); ++group) RunTiles(tile, group, column, columns);
      tile.b = after;
      column += columns;
    }
  }

  // Rows are shared out evenly, since a tile of very few is slow.
  void RunTiles(NarrowTile<Arithmetic>& tile, size_t group, int64_t column, int64_t columns) const {
    tile.group = groups_[group];
    if (tile.group.scales != nullptr) {
      tile.group.scales += column;
      tile.group.zeros += column;
    }
    tile.accumulate = block_.accumulate || group > 0;
    const int64_t fewest_rows = block_.rows / tiles_;
    const int64_t taller_tiles = block_.rows % tiles_;
    for (int64_t index = 0, row = 0; index < tiles_; ++index) {
      const int64_t rows = fewest_rows + (index < taller_tiles ? 1 : 0);
      tile.a = &left_[row];
      tile.a_sums = &sums_[group][row];
      tile.c = block_.c + row * tile.c_row_bytes + column * sizeof(float);
      if (columns < kStripColumns) {
        MultiplyPartOfStrip<kNarrowing>(tile, rows, columns);
      } else {
        FindNarrowTile<kNarrowing, Arithmetic>(rows, columns / kStripColumns)(tile);
      }
      row += rows;
    }
  }

  std::array<LeftRow<Arithmetic>, NarrowBlock::kMostRows> left_;
  std::array<std::array<float, NarrowBlock::kMostRows>, HasGroups(kNarrowing) ? LinesFor<Arithmetic>(kNarrowDepth) : 1>
      sums_;
  const NarrowBlock& block_;
  CodeGroup all_lines_;
  std::span<const CodeGroup> groups_;
  int64_t tiles_;
};

// NOLINTBEGIN(google-readability-casting): it takes a template's argument for a cast.
template <Narrowing kNarrowing, class Arithmetic, template <Narrowing, class> class Multiplier = BlockMultiplier>
constexpr NarrowKernels kNarrowKernels{
    .is_native = Arithmetic::kIsNative,
    .head_bytes = kNarrowing == Narrowing::kQuantized ? sizeof(BlockHead) : 0,
    .depth_per_line = kDepthPerLine<Arithmetic>,
    .depth_per_step = kDepthPerStep<Arithmetic>,
    .pack = PackRight<kNarrowing, Arithmetic>,
    .multiply = Multiplier<kNarrowing, Arithmetic>::Multiply,
};

const NarrowKernels& ForBFloat16() {
#ifdef __AVX512F__
  if (MayUseMatrixUnit()) return kNarrowKernels<Narrowing::kBFloat16, MatrixBFloat16, MatrixMultiplier>;
  if (NativeBFloat16::Runs()) return kNarrowKernels<Narrowing::kBFloat16, NativeBFloat16>;
#endif
  return kNarrowKernels<Narrowing::kBFloat16, WidenedBFloat16>;
}

template <Narrowing kNarrowing>
const NarrowKernels& ForInt8() {
#ifdef __AVX512F__
  if (MayUseMatrixUnit()) return kNarrowKernels<kNarrowing, MatrixInt8, MatrixMultiplier>;
#endif
#ifdef __AVX2__
  if (NativeInt8::Runs()) return kNarrowKernels<kNarrowing, NativeInt8>;
  return kNarrowKernels<kNarrowing, std::conditional_t<kNarrowing == Narrowing::kInt8, WidenedInt8, BoundedInt8>>;
#else
  return kNarrowKernels<kNarrowing, WidenedInt8>;
#endif
}

// NOLINTEND(google-readability-casting)

}  // namespace

const NarrowKernels& FindNarrowKernels(Narrowing narrowing) {
  using enum Narrowing;
  // clang-format off
  switch (narrowing) {
    case kBFloat16:    return ForBFloat16();
    case kInt8:        return ForInt8<kInt8>();
    case kQuantized:   return ForInt8<kQuantized>();
    case kByteCodes:   return kNarrowKernels<kByteCodes, WidenedCodes<8>>;
    case kNibbleCodes: return kNarrowKernels<kNibbleCodes, WidenedCodes<4>>;
  }
  // clang-format on
  __builtin_unreachable();
}

}  // namespace tensord::core::cpu
