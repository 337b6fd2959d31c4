// NumPy's layout of an array as text.

#include <algorithm>
#include <ostream>

#include "client/src/values/float_text.h"
#include "client/src/values/string_text.h"
#include "tensord/array.h"

namespace tensord {
namespace {

// NumPy's `linewidth`, `threshold` and `edgeitems`.
constexpr std::size_t kLineWidth = 75;
constexpr std::int64_t kMostShownWhole = 1000;
constexpr std::int64_t kEdgeItems = 3;

constexpr std::int64_t kGap = -1;  // Among the indices along an axis, stands for those that are left out.

std::vector<std::int64_t> ShownIndices(const Array& array, int axis) {
  const std::int64_t length = array.shape()[axis];
  std::vector<std::int64_t> indices;
  for (std::int64_t index = 0; index < length; ++index) {
    if (index == kEdgeItems && length > 2 * kEdgeItems && array.size() > kMostShownWhole) {
      indices.push_back(kGap);
      index = length - kEdgeItems;
    }
    indices.push_back(index);
  }
  return indices;
}

std::vector<std::int64_t> ShownPositions(const Array& array) {
  std::vector<std::int64_t> positions{0};
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const std::vector<std::int64_t> indices = ShownIndices(array, axis);
    for (const std::int64_t outer : std::exchange(positions, {})) {
      for (const std::int64_t index : indices) {
        if (index != kGap) positions.push_back(outer * array.shape()[axis] + index);
      }
    }
  }
  return positions;
}

std::vector<std::string> ShownStrings(const Array& array) {
  if (array.ndim() == 0) return {internal::Escaped(array.StringAt(0))};
  std::vector<std::string> words;
  for (const std::int64_t position : ShownPositions(array)) {
    words.push_back(internal::EscapedInQuotes(array.StringAt(position)));
  }
  return words;
}

std::size_t CountCharacters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char c) { return (c & 0xC0) != 0x80; });
}

// The numbers that are shown, all of one width. Those that are left out have no say in it.
std::vector<std::string> ShownNumbers(const Array& array) {
  std::vector<std::string> words;
  std::vector<double> floats;
  for (const std::int64_t position : ShownPositions(array)) {
    VisitDType(array.dtype(), [&]<class T>(T) {
      const T element = array.values<T>()[position];
      if constexpr (std::same_as<T, bool>) {
        words.emplace_back(element ? "True" : "False");
      } else if constexpr (std::integral<T>) {
        words.push_back(std::to_string(element));
      } else {
        floats.push_back(element);
      }
    });
  }
  if (array.ndim() == 0) return floats.empty() ? words : std::vector{internal::FormatFloat(floats[0], array.dtype())};
  if (!floats.empty()) words = internal::FormatFloats(floats, array.dtype());

  std::size_t width = array.dtype() == DType::kBool ? std::string_view("False").size() : 0;
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

class Layout {
 public:
  explicit Layout(const Array& array)
      : array_(array), words_(array.dtype() == DType::kString ? ShownStrings(array) : ShownNumbers(array)) {}

  std::string Text() && {
    if (array_.ndim() == 0) return words_.front();
    WriteBlock(0);
    return std::move(text_);
  }

 private:
  void WriteBlock(int axis) {
    const int axes_within = array_.ndim() - axis - 1;
    text_ += '[';
    for (const std::int64_t index : ShownIndices(array_, axis)) {
      if (axes_within == 0) {
        WriteWord(index == kGap ? "..." : words_[next_word_++]);
        continue;
      }
      if (index != 0) BreakLine(axes_within, axis + 1);
      if (index == kGap) {
        text_ += "...";
      } else {
        WriteBlock(axis + 1);
      }
    }
    text_ += ']';
  }

  void WriteWord(const std::string& word) {
    if (!text_.ends_with('[')) {
      text_ += ' ';
      // Every line leaves room for all the closing brackets.
      const std::size_t width = CountCharacters(std::string_view(text_).substr(line_start_)) + CountCharacters(word);
      if (width + array_.ndim() > kLineWidth) BreakLine(1, array_.ndim());
    }
    text_ += word;
  }

  void BreakLine(int newlines, int indent) {
    text_.erase(text_.find_last_not_of(' ') + 1).append(newlines, '\n');
    line_start_ = text_.size();
    text_.append(indent, ' ');
  }

  const Array& array_;
  std::vector<std::string> words_;
  std::size_t next_word_ = 0;
  std::string text_;
  std::size_t line_start_ = 0;
};

std::string DenseText(const Array& array) { return array.size() == 0 ? "[]" : Layout(array).Text(); }

}  // namespace

std::string ToString(const Array& array) {
  if (!array.sparse()) return DenseText(array);
  const Array indices({array.size(), array.ndim()}, array.indices());
  const Array values(array.dtype(), {array.size()}, std::string(array.bytes()));
  return "sparse " + ToString(array.shape()) + " with indices\n" + DenseText(indices) + "\nand values\n" +
         DenseText(values);
}

std::ostream& operator<<(std::ostream& out, const Array& array) { return out << ToString(array); }

}  // namespace tensord
