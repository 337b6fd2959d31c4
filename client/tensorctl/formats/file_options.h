#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/tensorctl/formats/number.h"
#include "tensord/dtype.h"
#include "tensord/shape.h"

namespace tensord::ctl {

inline constexpr char kNoSeparator = '\n';
inline constexpr std::string_view kRawBytes = "bytes";

// Lines or columns, counted from 1. `last` is included.
struct Range {
  static constexpr std::size_t kOpen = std::numeric_limits<std::size_t>::max();

  std::size_t first = 1;
  std::size_t last = kOpen;
};

// "3", "2-5" or "2-".
std::optional<Range> RangeIn(std::string_view text);

// What follows the name in `data.csv:decimal=comma:columns=2-` or in `data.npz:x`.
struct FileOptions {
  std::optional<std::string> member;
  std::optional<DType> dtype;
  std::optional<Shape> shape;
  std::optional<Number> missing;
  std::vector<std::string> columns;
  std::optional<Range> lines;
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  bool skip_empty_rows = false;
  std::optional<std::string> encoding;  // As iconv names it, or kRawBytes.

  bool concern_tables() const { return !columns.empty() || lines || separator || decimal_mark || skip_empty_rows; }
  bool chooses_by_name() const;
};

// `text` is empty or starts with a colon. Throws InvalidArgumentError.
FileOptions ParseFileOptions(std::string_view text);

// As `separator=` spells it.
std::string_view NameOfSeparator(char separator);

// The position of the chosen one among a file's `members`. If there is only one, it need not be chosen.
std::size_t ChooseMember(const std::vector<std::string>& members, const FileOptions& options);

}  // namespace tensord::ctl
