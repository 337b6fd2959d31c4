#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <utility>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet.h"
#include "core/kernels/cpu/scalar_math.h"
#include "core/tensor/element.h"

// A product of floats goes by blocks of depth, within those by groups of strips of `b`, and within those by tiles of a
// few rows, whose sums stay in registers. A tile reads `a` where it lies, and `b` too if it is packed or used only
// once.
namespace tensord::core::cpu {
namespace {

constexpr int64_t kDepth = 256;
constexpr int64_t kRowsAhead = 24;
constexpr int kMostStrips = 4;
constexpr int kPacketsPerStrip = kStripBytes / sizeof(Packet<float>);

template <class T>
constexpr int64_t kStrip = kStripBytes / sizeof(T);

// A tile needs registers for its sums, for one row of `b` and for one element of `a`.
constexpr int StripsFor(int64_t rows) {
  return std::min(static_cast<int>((kVectorRegisters - 1) / (rows + 1) / kPacketsPerStrip), kMostStrips);
}

constexpr int kMostRows = std::min((kVectorRegisters - 1) / kPacketsPerStrip - 1, 8);
constexpr int kUsualRows = std::min(kMostRows, 6);

template <class T>
struct Tile {
  int64_t depth;
  const T* a;
  int64_t a_row_stride;
  const T* b;
  int64_t b_row_stride;
  int64_t b_strip_stride;
  T* c;
  int64_t c_row_stride;
  bool accumulate;
  // What a later tile will read of `b`, to be fetched meanwhile: where it starts, and how far to go on with each row.
  uintptr_t ahead = 0;
  uintptr_t ahead_step = 0;
};

// Into the L2 cache. The address may lie past the end of `b`, so it is no pointer.
void Prefetch(uintptr_t address) { __builtin_prefetch(std::bit_cast<const void*>(address), 0, 2); }

template <class T, int kRows, int kStrips>
[[gnu::flatten]] void MultiplyTile(const Tile<T>& tile) {
  constexpr int kPackets = kStrips * kPacketsPerStrip;
  const auto& [depth, a, a_row_stride, first_b, b_row_stride, b_strip_stride, c, c_row_stride, accumulate, first_ahead,
               ahead_step] = tile;
  std::array<Packet<T>, kRows * kPackets> sums;
  Unrolled<kRows * kPackets>([&](int i) { sums[i] = Splat<T>(0); });
  const T* b = first_b;
  uintptr_t ahead = first_ahead;
#pragma GCC unroll 2
  for (int64_t p = 0; p < depth; ++p, b += b_row_stride, ahead += ahead_step) {
    std::array<Packet<T>, kPackets> row;
    Unrolled<kPackets>(
        [&](int j) { row[j] = Load(b + j / kPacketsPerStrip * b_strip_stride + j % kPacketsPerStrip * kLanes<T>); });
    Unrolled<kStrips>([&](int j) { Prefetch(ahead + j * b_strip_stride * sizeof(T)); });
    Unrolled<kRows>([&](int i) {
      const Packet<T> scale = Splat(a[i * a_row_stride + p]);
      Unrolled<kPackets>([&](int j) { sums[i * kPackets + j] = ei::pmadd(scale, row[j], sums[i * kPackets + j]); });
    });
  }
  const auto place = [&](int i) { return c + i / kPackets * c_row_stride + i % kPackets * kLanes<T>; };
  if (accumulate) Unrolled<kRows * kPackets>([&](int i) { sums[i] += Load(place(i)); });
  Unrolled<kRows * kPackets>([&](int i) { ei::pstoreu(place(i), sums[i]); });
}

template <class T>
using TileKernel = void (*)(const Tile<T>&);

template <class T>
TileKernel<T> FindTileKernel(int64_t rows, int64_t strips) {
  static constexpr auto kKernels = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array<TileKernel<T>, sizeof...(kIndex)>{
        MultiplyTile<T, kIndex / kMostStrips + 1,
                     std::min(kIndex % kMostStrips + 1, StripsFor(kIndex / kMostStrips + 1))>...};
  }(std::make_integer_sequence<int, kMostRows * kMostStrips>());
  return kKernels[(rows - 1) * kMostStrips + strips - 1];
}

// Copies `rows` runs of `length` elements to as many columns.
template <class T>
void Transpose(const T* from, int64_t from_stride, int64_t rows, int64_t length, T* to, int64_t to_stride) {
  constexpr int kSide = kLanes<T>;
  for (int64_t row = 0; row < rows; row += kSide) {
    int64_t done = 0;
    for (; row + kSide <= rows && done + kSide <= length; done += kSide) {
      ei::PacketBlock<Packet<T>, kSide> square;
      Unrolled<kSide>([&](int i) { square.packet[i] = Load(from + (row + i) * from_stride + done); });
      ei::ptranspose(square);
      Unrolled<kSide>([&](int i) { ei::pstoreu(to + (done + i) * to_stride + row, square.packet[i]); });
    }
    for (int64_t i = row; i < std::min(row + kSide, rows); ++i) {
      for (int64_t j = done; j < length; ++j) to[j * to_stride + i] = from[i * from_stride + j];
    }
  }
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
    for (int64_t strip = 0; strip < whole; ++strip) {
      Unrolled<kPacketsPerStrip>([&](int j) {
        ei::pstoreu(packed + strip * strip_stride + j * kLanes<T>, Load(b + strip * kStrip<T> + j * kLanes<T>));
      });
    }
    std::copy_n(b + whole * kStrip<T>, rest, packed + whole * strip_stride);
  }
}

// For columns that do not fill their strip: the tile is computed on the side.
template <class T>
void MultiplyNarrowTile(Tile<T> tile, int64_t rows, int64_t columns) {
  alignas(kStripBytes) std::array<T, kMostRows * kStrip<T>> sums;
  T* c = std::exchange(tile.c, sums.data());
  const int64_t c_row_stride = std::exchange(tile.c_row_stride, kStrip<T>);
  const bool accumulate = std::exchange(tile.accumulate, false);
  FindTileKernel<T>(rows, 1)(tile);
  for (const T* sum = sums.data(); rows > 0; --rows, sum += kStrip<T>, c += c_row_stride) {
    for (int64_t j = 0; j < columns; ++j) c[j] = accumulate ? sum[j] + c[j] : sum[j];
  }
}

// For one block of depth, and a row-major `a`.
template <class T>
void MultiplyBlock(const GemmShape& shape, const T* a, const T* b, T* c) {
  // The extra line keeps the strips from falling on the same cache sets.
  constexpr int64_t kScratchStride = (kDepth + 1) * kStrip<T>;
  alignas(kStripBytes) std::array<T, kMostStrips * kScratchStride> scratch;

  // Rows are shared out evenly, since a tile of very few is slow.
  const int64_t tiles = shape.m <= kMostRows ? 1 : (shape.m + kUsualRows - 1) / kUsualRows;
  const int64_t fewest_rows = shape.m / tiles;
  const int64_t taller_tiles = shape.m % tiles;
  const int64_t widest = StripsFor(fewest_rows + (taller_tiles > 0 ? 1 : 0)) * kStrip<T>;

  for (int64_t column = 0, columns = 0; column < shape.n; column += columns) {
    columns = std::min(widest, shape.n - column);
    if (columns > kStrip<T>) columns -= columns % kStrip<T>;
    Tile<T> tile{shape.k,        a,          shape.a.row,        scratch.data(),  kStrip<T>,
                 kScratchStride, c + column, shape.c_row_stride, shape.accumulate};
    if (shape.b_strip_stride != 0) {
      tile.b = b + column / kStrip<T> * shape.b_strip_stride;
      tile.b_strip_stride = shape.b_strip_stride;
    } else if (shape.b.column == 1 && tiles <= 2 && columns >= kStrip<T>) {
      tile.b = b + column;
      tile.b_row_stride = shape.b.row;
      tile.b_strip_stride = kStrip<T>;
    } else {
      PackStrips(shape.k, columns, shape.b, b + column * shape.b.column, scratch.data(), kScratchStride);
    }
    // The tiles share out the fetching of the next strips. A single one only has to keep ahead of itself.
    tile.ahead = std::bit_cast<uintptr_t>(tile.b) + kRowsAhead * tile.b_row_stride * sizeof(T);
    tile.ahead_step = tile.b_row_stride * sizeof(T);
    if (shape.b_strip_stride != 0 && tiles > 1) {
      tile.ahead = std::bit_cast<uintptr_t>(tile.b) + widest / kStrip<T> * shape.b_strip_stride * sizeof(T);
      tile.ahead_step = (kStripBytes + tiles - 1) / tiles;
    }
    for (int64_t index = 0; index < tiles; ++index) {
      const int64_t rows = fewest_rows + (index < taller_tiles ? 1 : 0);
      if (columns < kStrip<T>) {
        MultiplyNarrowTile(tile, rows, columns);
      } else {
        FindTileKernel<T>(rows, columns / kStrip<T>)(tile);
      }
      tile.a += rows * tile.a_row_stride;
      tile.c += rows * tile.c_row_stride;
      if (shape.b_strip_stride != 0) tile.ahead += shape.k * tile.ahead_step;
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
  for (int64_t i = 0; i < shape.m; ++i, c += shape.c_row_stride) {
    if (!shape.accumulate) std::fill_n(c, n, T{0});
    for (int64_t p = 0; p < shape.k; ++p) {
      const T scale = a[i * shape.a.row + p * shape.a.column];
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
