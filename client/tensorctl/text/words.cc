#include "client/tensorctl/text/words.h"

#include <algorithm>
#include <cstdlib>

#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

constexpr auto kNowhere = std::string_view::npos;

bool IsQuote(char c) { return c == '"' || c == '\''; }

int DepthChange(char c) {
  if (c == '(' || c == '[' || c == '{') return 1;
  return c == ')' || c == ']' || c == '}' ? -1 : 0;
}

bool IsOperator(std::string_view text) { return text != "--" && text.find_first_not_of("+-*/%@&|^<>=!") == kNowhere; }

bool IsBareFlag(std::string_view word) { return word.starts_with("--") && word.find('=') == kNowhere; }

// Appends the text from `start` to `end`, less the quotes and backslashes that are outside brackets.
void AppendUnquoted(Word& word, std::string_view line, std::string_view masked, std::size_t start, std::size_t end) {
  int depth = 0;
  for (std::size_t at = start; at < end; ++at) {
    depth += DepthChange(masked[at]);
    if (depth > 0 || (!IsQuote(masked[at]) && masked[at] != '\\')) word.Append(line.substr(at, 1), at);
  }
  word.end = end;
}

}  // namespace

std::string Masked(std::string_view text) {
  std::string masked(text);
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      if (quote != 0) masked[at] = '_';
      masked[++at] = '_';
    } else if (quote != 0 && text[at] != quote) {
      masked[at] = '_';
    } else if (IsQuote(text[at])) {
      quote = quote == 0 ? text[at] : '\0';
    } else if (text[at] == '#' && (at == 0 || IsBlank(text[at - 1]))) {
      return masked.replace(at, kNowhere, text.size() - at, ' ');
    }
  }
  return masked;
}

std::string_view WithoutComment(std::string_view text) {
  return text.substr(0, Masked(text).find_last_not_of(" \t\r\n") + 1);
}

bool HasOpenBrackets(std::string_view text) {
  int depth = 0;
  int quotes = 0;
  for (const char c : Masked(text)) {
    depth += DepthChange(c);
    quotes += IsQuote(c) ? 1 : 0;
  }
  return depth > 0 && quotes % 2 == 0;  // No further line can mend an open quote.
}

std::size_t NameLength(std::string_view text) {
  if (text.empty() || IsDigit(text.front())) return 0;
  return std::ranges::find_if_not(text, IsNameCharacter) - text.begin();
}

Word Word::Of(std::string_view line, std::size_t start, std::size_t end) {
  Word word{.end = std::min(end, line.size())};
  for (std::size_t at = start; at < word.end; ++at) word.Append(line.substr(at, 1), at);
  return word;
}

void Word::Append(std::string_view more, std::size_t origin) {
  text += more;
  origins.resize(text.size(), origin);
}

std::vector<Word> SplitWords(std::string_view line, std::size_t start) {
  const std::string masked = Masked(line);
  std::vector<Word> words;
  bool after_operator = false;
  while ((start = masked.find_first_not_of(" \t", start)) != kNowhere) {
    std::size_t end = start;
    for (int depth = 0; end < masked.size() && (depth > 0 || !IsBlank(masked[end])); ++end) {
      depth += DepthChange(masked[end]);
    }
    const std::string_view token = line.substr(start, end - start);
    const bool is_operator = IsOperator(token) && !words.empty() && !IsBareFlag(words.back().text);
    if (is_operator || (after_operator && !token.starts_with("--"))) {
      words.back().Append(" ", start - 1);
    } else {
      words.emplace_back();
    }
    AppendUnquoted(words.back(), line, masked, start, end);
    after_operator = is_operator;
    start = end;
  }
  return words;
}

std::string WithHomeExpanded(std::string word) {
  const char* home = std::getenv("HOME");
  const std::size_t tilde = word.find("~/");
  if (home != nullptr && tilde != kNowhere && (tilde == 0 || word[tilde - 1] == '=')) word.replace(tilde, 1, home);
  return word;
}

}  // namespace tensord::ctl
