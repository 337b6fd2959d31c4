#include "client/tensorctl/shell/error_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cwchar>
#include <optional>
#include <vector>

#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

constexpr std::string_view kColumn = "column ";
// Of a long line, only so many characters are shown, so that it does not wrap.
constexpr std::size_t kMostShown = 72;
constexpr std::size_t kMostBeforeCaret = 56;

std::vector<std::string> ValuesOf(const Arguments& arguments, std::string_view parameter) {
  const auto found = arguments.find(parameter);
  return found == arguments.end() ? std::vector<std::string>() : found->second;
}

// `subject` is what the message says before the column: "", "output 1: ", "the update of 'w': " or "x: ".
std::optional<std::string> ExpressionMeant(std::string_view subject, const Arguments& arguments) {
  for (const std::string& update : ValuesOf(arguments, "--update")) {
    const auto [name, expression] = ParseBinding(update, "--update NAME=EXPR");
    if (subject == fmt::format("the update of '{}': ", name)) return expression;
  }
  for (const char* parameter : {"EXPR", "--output", "--value", "--x", "--y", "--sample-weight"}) {
    const std::vector<std::string> expressions = ValuesOf(arguments, parameter);
    for (std::size_t i = 0; i < expressions.size(); ++i) {
      const bool by_flag = subject == fmt::format("{}: ", std::string_view(parameter).substr(2));
      if (subject == fmt::format("output {}: ", i) || (expressions.size() == 1 && (subject.empty() || by_flag))) {
        return expressions[i];
      }
    }
  }
  return std::nullopt;
}

// Where the byte at `offset` of `expression` is in the line.
std::optional<std::size_t> OriginOf(const std::string& expression, std::size_t offset, std::span<const Word> words) {
  for (const Word& word : words) {
    if (word.text == expression || word.text.ends_with("=" + expression)) {
      return word.OriginOf(word.text.size() - expression.size() + offset);
    }
  }
  return std::nullopt;
}

// The server counts bytes, people count characters, and a terminal gives some of those two cells.
struct Character {
  std::string_view bytes;
  int cells;
};

std::vector<Character> CharactersOf(std::string_view text) {
  std::vector<Character> characters;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t wide = 0;
    const std::size_t length = std::mbrtowc(&wide, text.data(), text.size(), &state);
    const bool valid = length > 0 && length <= text.size();
    const int cells = valid ? wcwidth(wide) : -1;
    characters.push_back(cells < 0 ? Character{" ", 1} : Character{text.substr(0, length), cells});
    text.remove_prefix(valid ? length : 1);
  }
  return characters;
}

std::string Excerpt(const std::vector<Character>& line, std::size_t column) {
  const std::size_t first = line.size() > kMostShown && column > kMostBeforeCaret ? column - kMostBeforeCaret : 0;
  const std::size_t end = std::min(line.size(), first + kMostShown);
  std::string shown = first > 0 ? "  ..." : "  ";
  std::size_t indent = shown.size();
  for (std::size_t i = first; i < end; ++i) {
    shown += line[i].bytes;
    if (i < column) indent += line[i].cells;
  }
  return fmt::format("{}{}\n{}^", shown, end < line.size() ? "..." : "", std::string(indent, ' '));
}

}  // namespace

std::string WithCaret(std::string message, std::string_view line, std::span<const Word> words,
                      const Arguments& arguments) {
  const std::size_t start = message.find(kColumn);
  if (start == std::string::npos) return message;
  const std::size_t digits = start + kColumn.size();
  const std::size_t colon = message.find(':', digits);
  const auto byte = NumberIn<std::size_t>(std::string_view(message).substr(digits, colon - digits));
  const auto expression = ExpressionMeant(std::string_view(message).substr(0, start), arguments);
  if (colon == std::string::npos || !byte || !expression) return message;
  const auto origin = OriginOf(*expression, *byte - 1, words);
  if (!origin) return message;
  const std::size_t column = CharactersOf(line.substr(0, *origin)).size();
  return fmt::format("column {}{}\n{}", column + 1, message.substr(colon), Excerpt(CharactersOf(line), column));
}

}  // namespace tensord::ctl
