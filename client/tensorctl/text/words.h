#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// The little that the shell must know of a line's syntax. Expressions are parsed by the server.
namespace tensord::ctl {

// `text` with a `_` for each character between quotes, and with spaces for a comment.
std::string Masked(std::string_view text);

// `text` without its comment, and without blanks at its end.
std::string_view WithoutComment(std::string_view text);

bool HasOpenBrackets(std::string_view text);

// The length of the name that `text` starts with; zero if none.
std::size_t NameLength(std::string_view text);
inline bool IsName(std::string_view text) { return !text.empty() && NameLength(text) == text.size(); }

// Some text that stems from a line.
struct Word {
  // From `start` to `end`.
  static Word Of(std::string_view line, std::size_t start, std::size_t end = std::string_view::npos);

  // Where in the line the byte at `offset` was, or the word ended.
  std::size_t OriginOf(std::size_t offset) const { return offset < origins.size() ? origins[offset] : end; }
  void Append(std::string_view more, std::size_t origin);

  std::string text;
  std::vector<std::size_t> origins;  // For each byte.
  std::size_t end = 0;
};

// Splits `line` from `start` on as a POSIX shell would, except that an expression stays whole: brackets keep their
// spaces and quotes, and an operator that stands alone joins its neighbours.
std::vector<Word> SplitWords(std::string_view line, std::size_t start = 0);

// Replaces the `~` of `~/data.csv` and of `x=~/data.csv`.
std::string WithHomeExpanded(std::string word);

}  // namespace tensord::ctl
