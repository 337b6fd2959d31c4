#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/narrow_packing.h"
#include "core/kernels/cpu/tiles.h"

namespace tensord::core::cpu {
namespace {

template <class Arithmetic>
struct NarrowTile {
  int64_t lines;
  const LeftRow<Arithmetic>* a;
  const std::byte* b;
  int64_t b_strip_bytes;
  std::byte* c;
  int64_t c_row_bytes;
  bool accumulate;
  Stream later_b;
};

template <class V>
V LoadAs(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof(V));
  return value;
}

template <Narrowing kNarrowing, class Arithmetic, int kRows, int kStrips>
[[gnu::flatten]] void MultiplyNarrowTile(NarrowTile<Arithmetic>& tile) {
  using Sum = Arithmetic::Sum;
  constexpr int kPackets = kStrips * kPacketsPerStrip;
  const auto packet_at = [stride = tile.b_strip_bytes](const std::byte* line, int j) {
    return line + j / kPacketsPerStrip * stride + j % kPacketsPerStrip * sizeof(Bits);
  };
  const LeftRow<Arithmetic>* const a = tile.a;
  std::array<Sum, kRows * kPackets> sums{};
  if constexpr (kNarrowing != Narrowing::kBFloat16) {
    Unrolled<kRows * kPackets>([&](int i) { sums[i] += a[i / kPackets].first_sum; });
  }

  Stream later_b{tile.later_b.address, tile.later_b.step};
  const std::byte* line = tile.b + kStripBytes;
  for (int64_t word = 0; word < tile.lines * Arithmetic::kParts; word += Arithmetic::kParts, line += kStripBytes) {
    Unrolled<kStrips>([&](int) {
      later_b.Fetch();
      later_b.address += later_b.step;
    });
    Unrolled<Arithmetic::kParts>([&](int part) {
      std::array<Bits, kPackets> row;
      Unrolled<kPackets>([&](int j) { row[j] = Arithmetic::Part(LoadAs<Bits>(packet_at(line, j)), part); });
      Unrolled<kRows>([&](int i) {
        const Bits elements =
            Bits{} + LoadAs<uint32_t>(reinterpret_cast<const uint32_t*>(&a[i].elements) + word + part);
        Unrolled<kPackets>(
            [&](int j) { sums[i * kPackets + j] = Arithmetic::Add(sums[i * kPackets + j], elements, row[j]); });
      });
    });
  }
  tile.later_b.address = later_b.address;

  const auto finished = [&, scales = tile.b](int i) {
    if constexpr (kNarrowing == Narrowing::kQuantized) {
      using Signed [[gnu::vector_size(sizeof(Bits))]] = int32_t;
      const Packet<float> codes = __builtin_convertvector(std::bit_cast<Signed>(sums[i]), Packet<float>);
      const LeftRow<Arithmetic>& left = a[i / kPackets];
      return ei::pmadd<Packet<float>>(codes * LoadAs<Packet<float>>(packet_at(scales, i % kPackets)), Splat(left.step),
                                      Splat(left.offset));
    } else {
      return sums[i];
    }
  };
  Unrolled<kRows * kPackets>([&, c = tile.c, stride = tile.c_row_bytes, accumulate = tile.accumulate](int i) {
    std::byte* place = c + i / kPackets * stride + i % kPackets * sizeof(Bits);
    auto result = finished(i);
    if (accumulate) result += LoadAs<decltype(result)>(place);
    std::memcpy(place, &result, sizeof(result));
  });
}

template <Narrowing kNarrowing, class Arithmetic>
auto FindNarrowTile(int64_t rows, int64_t strips) {
  static constexpr auto kKernels = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{&MultiplyNarrowTile<kNarrowing, Arithmetic, kIndex / kMostStrips + 1,
                                          std::min(kIndex % kMostStrips + 1, StripsFor(kIndex / kMostStrips + 1))>...};
  }(std::make_integer_sequence<int, kUsualRows * kMostStrips>());
  return kKernels[(rows - 1) * kMostStrips + strips - 1];
}

// For the last strip, if the result has only some of its columns.
template <Narrowing kNarrowing, class Arithmetic>
void MultiplyPartOfStrip(NarrowTile<Arithmetic> tile, int64_t rows, int64_t columns) {
  std::array<StripRow, kUsualRows> whole{};
  std::byte* const c = std::exchange(tile.c, reinterpret_cast<std::byte*>(whole.data()));
  const int64_t stride = std::exchange(tile.c_row_bytes, kStripBytes);
  for (int64_t i = 0; i < rows && tile.accumulate; ++i) std::memcpy(&whole[i], c + i * stride, columns * sizeof(float));
  FindNarrowTile<kNarrowing, Arithmetic>(rows, 1)(tile);
  for (int64_t i = 0; i < rows; ++i) std::memcpy(c + i * stride, &whole[i], columns * sizeof(float));
}

template <Narrowing kNarrowing, class Arithmetic>
void MultiplyNarrowBlock(const NarrowBlock& block) {
  std::array<LeftRow<Arithmetic>, NarrowBlock::kMostRows> left;
  for (int64_t i = 0; i < block.rows; ++i) {
    PackLeft<kNarrowing>(block.a + i * block.a_row_stride, block.depth, block.head, left[i]);
  }

  const int64_t tiles = (block.rows + kUsualRows - 1) / kUsualRows;
  const int64_t fewest_rows = block.rows / tiles;
  const int64_t taller_tiles = block.rows % tiles;
  const int64_t most_strips = StripsFor(fewest_rows + (taller_tiles > 0 ? 1 : 0));
  const int64_t lines = LinesFor<Arithmetic>(block.depth);
  NarrowTile<Arithmetic> tile{.lines = lines,
                              .b = block.strips,
                              .b_strip_bytes = (1 + lines) * kStripBytes,
                              .c_row_bytes = block.c_row_stride * int64_t{sizeof(float)},
                              .accumulate = block.accumulate};
  for (int64_t column = 0; column < block.columns;) {
    const int64_t columns = block.columns - column;
    const int64_t strips = std::clamp<int64_t>(columns / kStripColumns, 1, most_strips);
    const std::byte* const after = tile.b + strips * tile.b_strip_bytes;
    // The tiles share out the fetching of the next strips.
    tile.later_b = StreamOver(columns > strips * kStripColumns ? after : block.next_strips, 0, kStripBytes, tiles);
    tile.a = left.data();
    tile.c = block.c + column * sizeof(float);
    for (int64_t index = 0; index < tiles; ++index) {
      const int64_t rows = fewest_rows + (index < taller_tiles ? 1 : 0);
      if (columns < kStripColumns) {
        MultiplyPartOfStrip<kNarrowing>(tile, rows, columns);
      } else {
        FindNarrowTile<kNarrowing, Arithmetic>(rows, strips)(tile);
      }
      tile.a += rows;
      tile.c += rows * tile.c_row_bytes;
    }
    tile.b = after;
    column += strips * kStripColumns;
  }
}

template <Narrowing kNarrowing, class Arithmetic>
constexpr NarrowKernels kNarrowKernels{
    .is_native = Arithmetic::kIsNative,
    .head_bytes = kNarrowing == Narrowing::kQuantized ? sizeof(BlockHead) : 0,
    .depth_per_line = kDepthPerLine<Arithmetic>,
    .pack = PackRight<kNarrowing, Arithmetic>,
    .multiply = MultiplyNarrowBlock<kNarrowing, Arithmetic>,
};

template <class Arithmetic>
const NarrowKernels& OfInt8(Narrowing narrowing) {
  return narrowing == Narrowing::kInt8 ? kNarrowKernels<Narrowing::kInt8, Arithmetic>
                                       : kNarrowKernels<Narrowing::kQuantized, Arithmetic>;
}

}  // namespace

const NarrowKernels& FindNarrowKernels(Narrowing narrowing) {
  if (narrowing == Narrowing::kBFloat16) {
#ifdef __AVX512F__
    if (NativeBFloat16::Runs()) return kNarrowKernels<Narrowing::kBFloat16, NativeBFloat16>;
#endif
    return kNarrowKernels<Narrowing::kBFloat16, WidenedBFloat16>;
  }
#ifdef __AVX2__
  if (NativeInt8::Runs()) return OfInt8<NativeInt8>(narrowing);
#endif
  return OfInt8<WidenedInt8>(narrowing);
}

}  // namespace tensord::core::cpu
