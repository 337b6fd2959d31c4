#include "client/tensorctl/formats/file_options.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

#include "client/src/base/refuse.h"
#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;

struct Mark {
  std::string_view name;
  char character;
};

constexpr auto kNamedSeparators = std::to_array<Mark>(
    {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"pipe", '|'}, {"none", kNoSeparator}});
constexpr auto kDecimalMarks = std::to_array<Mark>({{"point", '.'}, {"comma", ','}});
constexpr std::size_t kMostMembersListed = 20;

char ParseMark(std::string_view text, std::span<const Mark> marks, std::string_view what) {
  std::vector<std::string_view> names;
  for (const Mark& mark : marks) {
    if (text == mark.name || text == std::string_view(&mark.character, 1)) return mark.character;
    names.push_back(mark.name);
  }
  Refuse("'{}' is no {}; use one of {}", text, what, fmt::join(names, ", "));
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

void Set(FileOptions& options, std::string_view name, std::string_view value) {
  if (name == "dtype") {
    options.dtype = ParseDType(value);
  } else if (name == "shape") {
    options.shape = ParseShape(value);
  } else if (name == "missing") {
    options.missing = NumberSpelled(value);
    if (!options.missing) Refuse("'{}' is not a number; write missing=nan or missing=0", value);
  } else if (name == "columns") {
    options.columns = Split(value, ',');
  } else if (name == "lines") {
    options.lines = RangeIn(value);
    if (!options.lines) Refuse("'{}' is not a range of lines; write one as 2- or 5-104", value);
  } else if (name == "separator") {
    options.separator = ParseMark(value, kNamedSeparators, "separator");
  } else if (name == "decimal") {
    options.decimal_mark = ParseMark(value, kDecimalMarks, "decimal mark");
  } else if (name == "empty-rows") {
    if (value != "skip") Refuse("write empty-rows=skip, or fill such rows with missing=NUMBER");
    options.skip_empty_rows = true;
  } else if (name == "encoding") {
    options.encoding = value;
  } else {
    Refuse("'{}' is no option; use dtype, shape, missing, columns, lines, separator, decimal, empty-rows or encoding",
           name);
  }
}

}  // namespace

std::optional<Range> RangeIn(std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto first = NumberIn<std::size_t>(text.substr(0, dash));
  auto last = first;
  if (dash != std::string_view::npos) {
    last = dash + 1 == text.size() ? Range::kOpen : NumberIn<std::size_t>(text.substr(dash + 1));
  }
  if (!first || !last || *first == 0 || *last < *first) return std::nullopt;
  return Range{*first, *last};
}

bool FileOptions::chooses_by_name() const {
  return std::ranges::any_of(columns, [](const std::string& choice) { return !RangeIn(choice); });
}

FileOptions ParseFileOptions(std::string_view text) {
  FileOptions options;
  if (text.empty()) return options;
  for (const std::string& option : Split(text.substr(1), ':')) {
    if (option.find('=') != std::string::npos) {
      const auto [name, value] = ParseBinding(option, "FILE:OPTION=VALUE");
      Set(options, name, value);
    } else if (options.member) {
      Refuse("both '{}' and '{}' are chosen from it; choose one", *options.member, option);
    } else {
      options.member = option;
    }
  }
  return options;
}

std::string_view NameOfSeparator(char separator) {
  return std::ranges::find(kNamedSeparators, separator, &Mark::character)->name;
}

std::size_t ChooseMember(const std::vector<std::string>& members, const FileOptions& options) {
  if (members.empty()) Refuse("it holds no value");
  if (!options.member && members.size() == 1) return 0;
  if (const auto found = std::ranges::find(members, options.member); found != members.end()) {
    return found - members.begin();
  }
  const auto listed = std::span(members).first(std::min(members.size(), kMostMembersListed));
  Refuse("it holds {}{}{}; choose one by adding such as :{} to the file's name", fmt::join(listed, ", "),
         listed.size() < members.size() ? " and more" : "",
         options.member ? fmt::format(", but no '{}'", *options.member) : "", members.front());
}

}  // namespace tensord::ctl
