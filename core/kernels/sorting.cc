#include "core/kernels/sorting.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <functional>
#include <ranges>
#include <span>
#include <utility>

#include "core/tensor/buffer.h"
#include "core/tensor/element.h"

namespace tensord::core {
namespace {

// About the work that an element takes, when a block is sorted or a row is searched.
constexpr int64_t kComparisons = 16;

template <class T>
using KeyOf = std::conditional_t<sizeof(T) == sizeof(uint32_t), uint32_t, uint64_t>;

template <class T>
constexpr KeyOf<T> kSignBit = std::is_signed_v<T> ? KeyOf<T>{1} << (8 * sizeof(T) - 1) : 0;

// An unsigned integer that sorts as `value` should, but for -0 coming before 0.
template <class T>
KeyOf<T> ToKey(T value) {
  const auto bits = std::bit_cast<KeyOf<T>>(value);
  if constexpr (std::floating_point<T>) {
    const KeyOf<T> if_negative = -(bits / kSignBit<T>);
    return (bits ^ (if_negative | kSignBit<T>)) | -KeyOf<T>{std::isnan(value)};
  } else {
    return bits ^ kSignBit<T>;
  }
}

template <class T>
T FromKey(KeyOf<T> key) {
  const KeyOf<T> if_negative = std::floating_point<T> ? (key >> (8 * sizeof(T) - 1)) - 1 : 0;
  return std::bit_cast<T>(key ^ (if_negative | kSignBit<T>));
}

// Puts the `wanted` smallest of make(0) to make(count - 1) at `entries`, in order.
template <class Entry>
void SortBlock(const hwy::Sorter& sort, const auto& make, int64_t count, int64_t wanted, Entry* entries) {
  constexpr int64_t kFewestForVectors = 48;
  const int64_t made = wanted * kComparisons <= count ? wanted : count;
  for (int64_t i = 0; i < made; ++i) entries[i] = make(i);
  if (made == count) {
    return count < kFewestForVectors ? std::sort(entries, entries + count) : sort(entries, count, hwy::SortAscending());
  }
  std::make_heap(entries, entries + wanted);
  for (int64_t i = wanted; i < count; ++i) {
    if (const Entry entry = make(i); entry < entries[0]) [[unlikely]] {
      std::pop_heap(entries, entries + wanted);
      entries[wanted - 1] = entry;
      std::push_heap(entries, entries + wanted);
    }
  }
  std::sort_heap(entries, entries + wanted);
}

// Writes the entries from number `first` up to `last` of the merge of two runs.
template <class Entry>
void MergePart(std::span<const Entry> a, std::span<const Entry> b, int64_t first, int64_t last, Entry* out) {
  const auto candidates = std::views::iota(std::max<int64_t>(first - std::ssize(b), 0), std::min(first, std::ssize(a)));
  int64_t i =
      *std::ranges::partition_point(candidates, [&](int64_t taken) { return !(b[first - taken - 1] < a[taken]); });
  int64_t j = first - i;
  // Which run is next cannot be foreseen, so it takes no branch.
  while (i + j < last && i < std::ssize(a) && j < std::ssize(b)) {
    const bool takes_b = b[j] < a[i];
    *out++ = takes_b ? b[j] : a[i];
    j += static_cast<int64_t>(takes_b);
    i += static_cast<int64_t>(!takes_b);
  }
  std::copy_n(i < std::ssize(a) ? a.begin() + i : b.begin() + j, last - i - j, out);
}

// Sorts rows of unsigned entries: make(position, index in its row) gives one, and take(position, entry) gets those of
// the result. A long row is sorted in blocks that are then merged, so it is threaded and cancelled like many short
// ones.
template <class Entry>
class RowSorter {
 public:
  RowSorter(const Context& context, const Tensor& x, const Tensor& result)
      : context_(context), length_(x.sizes().back()), rows_(x.count() / length_), wanted_(result.sizes().back()) {}

  void Run(const auto& make, const auto& take) const {
    length_ <= kBlock ? SortShortRows(make, take) : SortLongRows(make, take);
  }

 private:
  static constexpr int64_t kBlock = (int64_t{1} << 20) / sizeof(Entry);

  void SortShortRows(const auto& make, const auto& take) const {
    context_.ParallelFor(rows_, length_ * kComparisons, [&](int64_t begin, int64_t end) {
      const hwy::Sorter sorter;
      Buffer storage(context_.memory, length_ * int64_t{sizeof(Entry)});
      auto* entries = reinterpret_cast<Entry*>(storage.data());
      for (int64_t row = begin; row < end; ++row) {
        SortBlock(
            sorter, [make, start = row * length_](int64_t i) { return make(start + i, i); }, length_, wanted_, entries);
        for (int64_t i = 0, count = wanted_; i < count; ++i) take(row * count + i, entries[i]);
      }
    });
  }

  void SortLongRows(const auto& make, const auto& take) const {
    Buffer storage(context_.memory, 2 * rows_ * length_ * int64_t{sizeof(Entry)});
    auto* entries = reinterpret_cast<Entry*>(storage.data());
    Entry* spare = entries + rows_ * length_;
    ForEachBlock([&](int64_t row, int64_t begin, int64_t end) {
      SortBlock(
          hwy::Sorter(), [=](int64_t i) { return make(row + begin + i, begin + i); }, end - begin, wanted_,
          entries + row + begin);
    });
    for (int64_t width = kBlock; width < length_; width *= 2, std::swap(entries, spare)) {
      ForEachBlock([&](int64_t row, int64_t begin, int64_t end) {
        const int64_t pair = begin - begin % (2 * width);
        if (begin - pair >= wanted_) return;
        MergePart(SortedRun(entries + row, pair, width), SortedRun(entries + row, pair + width, width), begin - pair,
                  std::min(end - pair, wanted_), spare + row + begin);
      });
    }
    ForEachBlock([&](int64_t row, int64_t begin, int64_t end) {
      const int64_t to = row / length_ * wanted_;
      for (int64_t i = begin, last = std::min(end, wanted_); i < last; ++i) take(to + i, entries[row + i]);
    });
  }

  // Gives `body` the offset of a row, and where in it the block begins and ends.
  void ForEachBlock(FunctionRef<void(int64_t, int64_t, int64_t)> body) const {
    const int64_t blocks = DivideRoundingUp(length_, kBlock);
    context_.turn.ForEach(rows_ * blocks, [&](int64_t block) {
      const int64_t begin = block % blocks * kBlock;
      body(block / blocks * length_, begin, std::min(begin + kBlock, length_));
    });
  }

  // The part that is in order of the run at `begin`, which may lie beyond the row.
  std::span<const Entry> SortedRun(const Entry* row, int64_t begin, int64_t width) const {
    begin = std::min(begin, length_);
    return {row + begin, static_cast<size_t>(std::min({width, length_ - begin, wanted_}))};
  }

  const Context& context_;
  int64_t length_;
  int64_t rows_;
  int64_t wanted_;
};

// An entry has the index below the key, which makes any sort stable.
template <class T>
void ArgSortAs(const Context& context, const Tensor& x, bool descending, Tensor& result) {
  const auto key_at = [elements = x.elements<T>().data(), flip = -KeyOf<T>{descending}](int64_t position) -> uint64_t {
    return ToKey<T>(elements[position] + T{0}) ^ flip;  // The sum makes -0 equal to 0.
  };
  int64_t* indices = result.mutable_elements<int64_t>().data();
  if (sizeof(T) == sizeof(uint32_t) && x.sizes().back() <= UINT32_MAX) {
    RowSorter<uint64_t>(context, x, result)
        .Run([=](int64_t position, uint64_t index) { return key_at(position) << 32U | index; },
             [=](int64_t position, uint64_t entry) { indices[position] = static_cast<uint32_t>(entry); });
  } else {
    RowSorter<hwy::uint128_t>(context, x, result)
        .Run([=](int64_t position, uint64_t index) { return hwy::uint128_t{.lo = index, .hi = key_at(position)}; },
             [=](int64_t position, hwy::uint128_t entry) { indices[position] = static_cast<int64_t>(entry.lo); });
  }
}

// Several searches go side by side and without branches, so that their loads overlap.
template <class T, class GoesBefore>
void SearchRow(std::span<const T> row, std::span<const T> values, GoesBefore goes_before, int64_t* places) {
  constexpr int64_t kAtOnce = 8;
  for (int64_t first = 0; first < std::ssize(values); first += kAtOnce) {
    const int64_t count = std::min(kAtOnce, std::ssize(values) - first);
    std::array<T, kAtOnce> sought{};
    std::array<int64_t, kAtOnce> found{};
    std::copy_n(values.begin() + first, count, sought.begin());
    for (int64_t left = std::ssize(row); left > 0; left /= 2) {
      const T* middle = row.data() + (left - 1) / 2;
#pragma GCC unroll 8
      for (int64_t i = 0; i < kAtOnce; ++i) {
        found[i] += -int64_t{goes_before(middle[found[i]], sought[i])} & (left + 1) / 2;
      }
    }
    for (int64_t i = 0; i < count; ++i) {
      const auto is_before_nan = [&](T element) { return goes_before(ToKey(element), ToKey(sought[i])); };
      places[first + i] =
          std::isnan(sought[i]) ? std::ranges::partition_point(row, is_before_nan) - row.begin() : found[i];
    }
  }
}

}  // namespace

void SortRows(const Context& context, const Tensor& x, Tensor& result) {
  VisitComputeType(x.dtype(), [&]<class T>() {
    RowSorter<KeyOf<T>>(context, x, result)
        .Run([elements = x.elements<T>().data()](int64_t position,
                                                 int64_t /*index*/) { return ToKey(elements[position]); },
             [sorted = result.mutable_elements<T>().data()](int64_t position, KeyOf<T> key) {
               sorted[position] = FromKey<T>(key);
             });
  });
}

void ArgSortRows(const Context& context, const Tensor& x, bool descending, Tensor& result) {
  VisitComputeType(x.dtype(), [&]<class T>() { ArgSortAs<T>(context, x, descending, result); });
}

void SearchRows(const Context& context, const Tensor& sorted, const Tensor& values, bool or_equal, Tensor& result) {
  const int64_t length = sorted.sizes().back();
  const int64_t values_per_row = values.sizes().back();
  VisitComputeType(sorted.dtype(), [&]<class T>() {
    context.ParallelFor(values.count(), kComparisons, [&](int64_t begin, int64_t end) {
      for (int64_t count = 0; begin < end; begin += count) {
        count = std::min(values_per_row - begin % values_per_row, end - begin);
        const std::span row = sorted.elements<T>().subspan(begin / values_per_row * length, length);
        const std::span sought = values.elements<T>().subspan(begin, count);
        int64_t* places = &result.mutable_elements<int64_t>()[begin];
        or_equal ? SearchRow(row, sought, std::less_equal<>(), places) : SearchRow(row, sought, std::less<>(), places);
      }
    });
  });
}

}  // namespace tensord::core
