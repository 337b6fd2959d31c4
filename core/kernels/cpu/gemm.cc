#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <utility>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet.h"
#include "core/kernels/cpu/scalar_math.h"
#include "core/kernels/cpu/tiles.h"
#include "core/kernels/cpu/transpose.h"
#include "core/tensor/element.h"

// A product of floats goes by blocks of depth, within those by groups of strips of `b`, and within those by tiles of a
// few rows, whose sums stay in registers. A tile reads `a` where it lies, and `b` too if it is packed or used only
// once.
namespace tensord::core::cpu {
namespace {

constexpr int64_t kDepth = LocatedRows::kLongestRow;
constexpr int64_t kRowsAhead = 24;

template <class T>
constexpr int64_t kStrip = kStripBytes / sizeof(T);

template <class T>
struct Tile {
  int64_t depth;  // Of a run.
  const T* a;
  int64_t a_row_stride;  // Or that between the starts of runs.
  LocatedRows located;
  const T* b;
  int64_t b_row_stride;
  int64_t b_strip_stride;
  T* c;
  int64_t c_row_stride;
  bool accumulate;
  Stream later_b;  // It is fetched for each strip.
  Stream later_rows;
};

template <class T, bool kLocated, int kRows, int kPackets>
[[gnu::flatten]] void MultiplyTile(Tile<T>& tile) {
  std::array<Packet<T>, kRows * kPackets> sums;
  Unrolled<kRows * kPackets>([&](int i) { sums[i] = Splat<T>(0); });

  const T* b = tile.b;
  Stream later_b{tile.later_b.address, tile.later_b.step};
  Stream later_rows{tile.later_rows.address, tile.later_rows.step};
  const auto add_run = [&](const auto& element_of_a) {
#pragma GCC unroll 2
    for (int64_t p = 0; p < tile.depth; ++p) {
      std::array<Packet<T>, kPackets> row;
      Unrolled<kPackets>([&](int j) {
        const int64_t strip = j / kPacketsPerStrip * tile.b_strip_stride;
        row[j] = Load(b + strip + j % kPacketsPerStrip * kLanes<T>);
        if (j % kPacketsPerStrip == 0) later_b.Fetch(strip * sizeof(T));
      });
      if (kRows > 1 && !kLocated) later_rows.Fetch();
      Unrolled<kRows>([&](int i) {
        const Packet<T> scale = Splat(element_of_a(i, p));
        Unrolled<kPackets>([&](int j) { sums[i * kPackets + j] = ei::pmadd(scale, row[j], sums[i * kPackets + j]); });
      });
      b += tile.b_row_stride;
      later_b.address += later_b.step;
      if (!kLocated) later_rows.address += later_rows.step;
    }
  };
  if constexpr (kLocated) {
    for (int64_t run = 0; run < tile.located.runs; ++run) {
      std::array<const T*, kRows> starts;
      Unrolled<kRows>(
          [&](int i) { starts[i] = reinterpret_cast<const T*>(tile.located.starts[run * tile.a_row_stride + i]); });
      add_run([&](int i, int64_t p) { return starts[i][p * tile.located.step]; });
    }
  } else {
    add_run([&](int i, int64_t p) { return tile.a[i * tile.a_row_stride + p]; });
  }
  tile.later_b.address = later_b.address;
  tile.later_rows.address = later_rows.address;

  const auto place = [c = tile.c, stride = tile.c_row_stride](int i) {
    return c + i / kPackets * stride + i % kPackets * kLanes<T>;
  };
  if (tile.accumulate) Unrolled<kRows * kPackets>([&](int i) { sums[i] += Load(place(i)); });
  Unrolled<kRows * kPackets>([&](int i) { ei::pstoreu(place(i), sums[i]); });
}

template <class T>
using TileKernel = void (*)(Tile<T>&);

// A tile is one packet wide, or some whole strips.
template <class T, bool kLocated>
TileKernel<T> FindTileKernel(int64_t rows, int64_t columns) {
  constexpr int kWidths = kMostStrips + 1;
  static constexpr auto kKernels = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    constexpr auto kPacketsOf = [](int tile_rows, int strips) {
      return std::max(std::min(strips, StripsFor(tile_rows)) * kPacketsPerStrip, 1);
    };
    return std::array<TileKernel<T>, sizeof...(kIndex)>{
        MultiplyTile<T, kLocated, kIndex / kWidths + 1, kPacketsOf(kIndex / kWidths + 1, kIndex % kWidths)>...};
  }(std::make_integer_sequence<int, kMostRows * kWidths>());
  return kKernels[(rows - 1) * kWidths + columns / kStrip<T>];
}

template <class T>
void PackStrips(int64_t k, int64_t n, MatrixStrides strides, const T* b, T* packed, int64_t strip_stride) {
  const int64_t whole = n / kStrip<T>;
  const int64_t rest = n % kStrip<T>;
  if (rest > 0) std::fill_n(packed + whole * strip_stride, k * kStrip<T>, T{0});
  if (strides.column != 1) {
    for (int64_t column = 0; column < n; column += kStrip<T>, packed += strip_stride) {
      Transpose(b + column * strides.column, strides.column, std::min(kStrip<T>, n - column), k, packed, kStrip<T>);
    }
    return;
  }
  for (int64_t p = 0; p < k; ++p, b += strides.row, packed += kStrip<T>) {
    const Stream later = StreamOver(b, kRowsAhead / 2 * strides.row * int64_t{sizeof(T)}, 0, 1);
    for (int64_t strip = 0; strip < whole; ++strip) {
      later.Fetch(strip * kStripBytes);
      Unrolled<kPacketsPerStrip>([&](int j) {
        ei::pstoreu(packed + strip * strip_stride + j * kLanes<T>, Load(b + strip * kStrip<T> + j * kLanes<T>));
      });
    }
    std::copy_n(b + whole * kStrip<T>, rest, packed + whole * strip_stride);
  }
}

// For columns that do not fill a tile, which is then computed on the side.
template <bool kLocated, class T>
void MultiplyNarrowTile(Tile<T>& tile, int64_t rows, int64_t columns) {
  alignas(kStripBytes) std::array<T, kMostRows * kStrip<T>> sums;
  T* const c = std::exchange(tile.c, sums.data());
  const auto c_row_stride = std::exchange(tile.c_row_stride, kStrip<T>);
  const bool accumulate = std::exchange(tile.accumulate, false);
  FindTileKernel<T, kLocated>(rows, columns < kLanes<T> ? kLanes<T> : kStrip<T>)(tile);
  for (int64_t row = 0; row < rows; ++row) {
    const T* from = sums.data() + row * kStrip<T>;
    T* to = c + row * c_row_stride;
    ForEachRun<T, 1>(columns, [&]<class V, int kCount>(int64_t at) {
      const V sum = ei::ploadu<V>(from + at);
      ei::pstoreu(to + at, accumulate ? sum + ei::ploadu<V>(to + at) : sum);
    });
  }
  tile.c = c;
  tile.c_row_stride = c_row_stride;
  tile.accumulate = accumulate;
}

// The next call most likely takes the rows after these. Fetches those of `a` or of `c`, whichever are longer, if they
// lie in one run.
template <class T>
Stream LaterRows(const GemmShape& shape, const T* a, const T* c, int64_t steps) {
  const bool of_a = shape.k >= shape.n;
  const int64_t length = of_a ? shape.k : shape.n;
  const int64_t bytes = length == (of_a ? shape.a.row : shape.c_row_stride) ? shape.m * length * sizeof(T) : 0;
  return StreamOver(of_a ? a : c, bytes, bytes, steps);
}

// For one block of depth, and an `a` that is row-major or located.
template <class T, bool kLocated = false>
void MultiplyBlock(const GemmShape& shape, const T* a, const T* b, T* c) {
  constexpr int64_t kSize = sizeof(T);
  // The extra line keeps the strips from falling on the same cache sets.
  constexpr int64_t kScratchStride = (kDepth + 1) * kStrip<T>;
  alignas(kStripBytes) std::array<T, kMostStrips * kScratchStride> scratch;
  int64_t scratch_begin = 0;  // The columns that are in it.
  int64_t scratch_end = 0;

  // Rows are shared out evenly, since a tile of very few is slow.
  const int64_t tiles = shape.m <= kMostRows ? 1 : (shape.m + kUsualRows - 1) / kUsualRows;
  const int64_t fewest_rows = shape.m / tiles;
  const int64_t taller_tiles = shape.m % tiles;
  const int64_t widest = StripsFor(fewest_rows + (taller_tiles > 0 ? 1 : 0)) * kStrip<T>;
  const bool is_packed = shape.b_strip_stride != 0;

  Tile<T> tile{.depth = kLocated ? shape.k / shape.located.runs : shape.k,
               .a_row_stride = kLocated ? shape.m : shape.a.row,
               .c_row_stride = shape.c_row_stride,
               .accumulate = shape.accumulate,
               .later_rows = LaterRows(shape, a, c, tiles * shape.k * ((shape.n + widest - 1) / widest))};
  for (int64_t column = 0, columns = 0; column < shape.n; column += columns) {
    columns = std::min(widest, shape.n - column);
    if (columns > kStrip<T>) columns -= columns % kStrip<T>;
    tile.a = a;
    tile.located = shape.located;
    tile.c = c + column;
    tile.b_row_stride = kStrip<T>;
    if (is_packed) {
      tile.b = b + column / kStrip<T> * shape.b_strip_stride;
      tile.b_strip_stride = shape.b_strip_stride;
    } else if (shape.b.column == 1 && tiles <= 2 && columns >= kStrip<T>) {
      tile.b = b + column;
      tile.b_row_stride = shape.b.row;
      tile.b_strip_stride = kStrip<T>;
    } else {
      // As many strips as there is room for, since memory yields long runs faster.
      if (column + columns > scratch_end) {
        scratch_begin = column;
        scratch_end = std::min(column + kMostStrips * kStrip<T>, shape.n);
        PackStrips(shape.k, scratch_end - column, shape.b, b + column * shape.b.column, scratch.data(), kScratchStride);
      }
      tile.b = scratch.data() + (column - scratch_begin) / kStrip<T> * kScratchStride;
      tile.b_strip_stride = kScratchStride;
    }

    // The tiles share out the fetching of the next strips, or after the last, of the first for the next block. A single
    // tile only has to keep ahead of itself.
    if (is_packed && tiles > 1) {
      const int64_t next =
          column + columns < shape.n ? (column + columns) / kStrip<T> * shape.b_strip_stride : shape.k * kStrip<T>;
      tile.later_b = StreamOver(b, next * kSize, kStripBytes, tiles);
    } else {
      const int64_t row_bytes = tiles > 2 ? 0 : tile.b_row_stride * kSize;
      tile.later_b = {std::bit_cast<uintptr_t>(tile.b) + kRowsAhead * row_bytes, static_cast<uintptr_t>(row_bytes)};
    }

    for (int64_t index = 0; index < tiles; ++index) {
      const int64_t rows = fewest_rows + (index < taller_tiles ? 1 : 0);
      if (columns < kStrip<T> && columns != kLanes<T>) {
        MultiplyNarrowTile<kLocated>(tile, rows, columns);
      } else {
        FindTileKernel<T, kLocated>(rows, columns)(tile);
      }
      if constexpr (kLocated) {
        tile.located.starts += rows;
      } else {
        tile.a += rows * tile.a_row_stride;
      }
      tile.c += rows * tile.c_row_stride;
    }
  }
}

// The same for a column-major `a`, which is turned round some rows at a time. Only this case should pay for the stack.
template <class T>
[[gnu::noinline]] void MultiplyTransposedBlock(const GemmShape& shape, const T* a, const T* b, T* c) {
  constexpr int64_t kRows = 1024 / sizeof(T);
  constexpr int64_t kRowStride = kDepth + kStrip<T>;
  alignas(kStripBytes) std::array<T, kRows * kRowStride> scratch;
  GemmShape part = shape;
  part.a = {kRowStride, 1};
  for (int64_t row = 0; row < shape.m; row += kRows) {
    part.m = std::min(kRows, shape.m - row);
    Transpose(a + row, shape.a.column, shape.k, part.m, scratch.data(), kRowStride);
    MultiplyBlock(part, scratch.data(), b, c + row * shape.c_row_stride);
  }
}

template <std::floating_point T>
void MultiplyAll(GemmShape shape, const T* a, const T* b, T* c) {
  if (shape.located.runs > 0) return MultiplyBlock<T, true>(shape, a, b, c);
  if (shape.n == 1 && shape.c_row_stride == 1 && shape.b_strip_stride == 0) {
    // One column would fill one lane, but as the one row of the transposed product it fills them all.
    shape = {1,       shape.m,         shape.k, {shape.b.column, shape.b.row}, {shape.a.column, shape.a.row},
             shape.m, shape.accumulate};
    std::swap(a, b);
  }
  const int64_t b_row_stride = shape.b_strip_stride != 0 ? kStrip<T> : shape.b.row;
  GemmShape block = shape;
  for (int64_t done = 0, blocks = (shape.k + kDepth - 1) / kDepth; blocks > 0; done += block.k, --blocks) {
    block.k = (shape.k - done) / blocks;
    block.accumulate = shape.accumulate || done > 0;
    const auto multiply = shape.a.column == 1 ? MultiplyBlock<T> : MultiplyTransposedBlock<T>;
    multiply(block, a + done * shape.a.column, b + done * b_row_stride, c);
  }
}

template <std::integral T>
void MultiplyAll(const GemmShape& shape, const T* a, const T* b, T* c) {
  const int64_t n = shape.n;
  const int64_t column_stride = shape.b.column;
  const auto element_of_a = [&](int64_t i, int64_t p) {
    if (shape.located.runs == 0) return a[i * shape.a.row + p * shape.a.column];
    const int64_t length = shape.k / shape.located.runs;
    return reinterpret_cast<const T*>(shape.located.starts[p / length * shape.m + i])[p % length * shape.located.step];
  };
  for (int64_t i = 0; i < shape.m; ++i, c += shape.c_row_stride) {
    if (!shape.accumulate) std::fill_n(c, n, T{0});
    for (int64_t p = 0; p < shape.k; ++p) {
      const T scale = element_of_a(i, p);
      const T* row = b + p * shape.b.row;
      for (int64_t j = 0; j < n; ++j) c[j] = Add(c[j], Multiply(scale, row[j * column_stride]));
    }
  }
}

}  // namespace

void Gemm(DType dtype, const GemmShape& shape, const void* a, const void* b, void* c) {
  if (shape.m == 0) return;
  VisitComputeType(dtype, [&]<class T>() {
    MultiplyAll(shape, static_cast<const T*>(a), static_cast<const T*>(b), static_cast<T*>(c));
  });
}

void Pack(DType dtype, int64_t k, int64_t n, MatrixStrides strides, const void* b, void* packed, int64_t strip_stride) {
  if (dtype == DType::kFloat32) {
    PackStrips(k, n, strides, static_cast<const float*>(b), static_cast<float*>(packed), strip_stride);
  } else {
    PackStrips(k, n, strides, static_cast<const double*>(b), static_cast<double*>(packed), strip_stride);
  }
}

}  // namespace tensord::core::cpu
