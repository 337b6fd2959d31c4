#include "core/kernels/strided_copy.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "core/kernels/failures.h"
#include "core/kernels/layout_walk.h"

namespace tensord::core {
namespace {

// The elements from one row to the next, and from one column to the next.
struct Steps {
  int64_t row;
  int64_t column;
};

template <class Word>
void CopyRows(const Word* from, Steps from_steps, Word* to, Steps to_steps, int64_t rows, int64_t columns) {
  const auto copy_with = [&](const auto& copy_row) {
    for (int64_t row = 0; row < rows; ++row) copy_row(from + row * from_steps.row, to + row * to_steps.row);
  };
  // A step that the compiler knows lets it vectorise.
  const auto gather_by = [&](auto step) {
    copy_with([&](const Word* __restrict in, Word* __restrict out) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < columns; ++i) out[i] = in[i * step];
    });
  };
  constexpr int64_t kShortestMemcpy = 256 / sizeof(Word);
  constexpr int64_t kPiece = 16 / sizeof(Word);
  if (to_steps.column != 1) {
    copy_with([&](const Word* in, Word* out) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < columns; ++i) out[i * to_steps.column] = in[i * from_steps.column];
    });
  } else if (from_steps.column == 1 && columns >= kShortestMemcpy) {
    copy_with([&](const Word* in, Word* out) { std::memcpy(out, in, columns * sizeof(Word)); });
  } else if (from_steps.column == 1 && columns >= kPiece) {
    // A call of memcpy would take longer than the copy. The last piece may overlap the one before.
    copy_with([&](const Word* in, Word* out) {
      for (int64_t i = 0; i < columns; i += kPiece) {
        const int64_t at = std::min(i, columns - kPiece);
        std::memcpy(out + at, in + at, kPiece * sizeof(Word));
      }
    });
  } else if (from_steps.column == 0) {
    copy_with([&](const Word* in, Word* out) { std::fill_n(out, columns, *in); });
  } else if (from_steps.column == -1) {
    gather_by(std::integral_constant<int64_t, -1>());
  } else {
    gather_by(from_steps.column);
  }
}

// Very short rows go a column at a time, over as many as the L1 cache holds.
template <class Word>
void CopyPlane(const Word* from, Steps from_steps, Word* to, Steps to_steps, int64_t rows, int64_t columns) {
  constexpr int64_t kShortestRow = 5;
  constexpr int64_t kRowsAtOnce = 256;
  if (columns >= kShortestRow || rows <= columns) return CopyRows(from, from_steps, to, to_steps, rows, columns);
  for (int64_t row = 0; row < rows; row += kRowsAtOnce) {
    CopyRows(from + row * from_steps.row, {from_steps.column, from_steps.row}, to + row * to_steps.row,
             {to_steps.column, to_steps.row}, columns, std::min(kRowsAtOnce, rows - row));
  }
}

// Moving elements needs only their size, so four instantiations serve all dtypes.
template <class Visitor>
void VisitWord(int64_t size, const Visitor& visitor) {
  // clang-format off
  switch (size) {
    case 1:  return visitor.template operator()<uint8_t>();
    case 2:  return visitor.template operator()<uint16_t>();
    case 4:  return visitor.template operator()<uint32_t>();
    default: return visitor.template operator()<uint64_t>();
  }
  // clang-format on
}

}  // namespace

void ReadStrided(const std::byte* buffer, const Layout& layout, int64_t element_size, int64_t begin, int64_t count,
                 std::byte* run) {
  VisitWord(element_size, [&]<class Word>() {
    ForEachPlane(layout, begin, count, [=](const Plane& plane) {
      CopyPlane(reinterpret_cast<const Word*>(buffer) + plane.offset, {plane.row_stride, plane.column_stride},
                reinterpret_cast<Word*>(run) + plane.done, {plane.columns, 1}, plane.rows, plane.columns);
    });
  });
}

void WriteStrided(std::byte* buffer, const Layout& layout, int64_t element_size, int64_t begin, int64_t count,
                  const std::byte* run) {
  VisitWord(element_size, [&]<class Word>() {
    ForEachPlane(layout, begin, count, [=](const Plane& plane) {
      CopyPlane(reinterpret_cast<const Word*>(run) + plane.done, {plane.columns, 1},
                reinterpret_cast<Word*>(buffer) + plane.offset, {plane.row_stride, plane.column_stride}, plane.rows,
                plane.columns);
    });
  });
}

void CopyMatrix(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride, int64_t element_size,
                int64_t rows, int64_t columns) {
  VisitWord(element_size, [&]<class Word>() {
    CopyPlane(reinterpret_cast<const Word*>(from), {from_stride, 1}, reinterpret_cast<Word*>(to), {to_stride, 1}, rows,
              columns);
  });
}

void PickElements(const std::byte* from, int64_t size, std::span<const int64_t> indices, int64_t element_size,
                  std::byte* to) {
  VisitWord(element_size, [&]<class Word>() {
    for (auto* next = reinterpret_cast<Word*>(to); const int64_t index : indices) {
      *next++ = reinterpret_cast<const Word*>(from)[WrapIndex(index, size)];
    }
  });
}

void PlaceElements(const std::byte* from, std::span<const int64_t> indices, int64_t element_size, std::byte* to,
                   int64_t size) {
  VisitWord(element_size, [&]<class Word>() {
    for (const auto* next = reinterpret_cast<const Word*>(from); const int64_t index : indices) {
      reinterpret_cast<Word*>(to)[WrapIndex(index, size)] = *next++;
    }
  });
}

}  // namespace tensord::core
