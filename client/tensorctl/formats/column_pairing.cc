#include "client/tensorctl/formats/column_pairing.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <string_view>
#include <utility>

#include "client/src/base/refuse.h"
#include "client/tensorctl/formats/elements.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;
using ColumnNames = std::vector<std::string>;

ColumnNames Sorted(ColumnNames names) {
  std::ranges::sort(names);
  return names;
}

ColumnNames InSmallLetters(ColumnNames names) {
  for (std::string& name : names) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  }
  return names;
}

bool AreTheSameInAnyOrder(const ColumnNames& a, const ColumnNames& b) {
  return Sorted(InSmallLetters(a)) == Sorted(InSmallLetters(b));
}

ColumnNames NamesOfColumns(const CsvLayout& layout) {
  ColumnNames names;
  for (const std::size_t column : layout.columns) names.push_back(layout.header[column]);
  return names;
}

std::string QuotedList(const ColumnNames& names) { return Quoted(fmt::format("{}", fmt::join(names, ","))); }

// Capitals count only if both tables use them alike.
void Reorder(CsvLayout& layout, ColumnNames wanted) {
  ColumnNames names = NamesOfColumns(layout);
  if (Sorted(names) != Sorted(wanted)) {
    names = InSmallLetters(std::move(names));
    wanted = InSmallLetters(std::move(wanted));
  }
  if (names == wanted) return;
  std::map<std::string_view, std::size_t> column_of;
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (column_of.emplace(names[place], layout.columns[place]).second) continue;
    Refuse(
        "it has the columns of an earlier table in another order, and several are named {}; rename them, or give "
        "their order by adding such as :columns=3,1,2 to the file's name",
        Quoted(names[place]));
  }
  std::ranges::transform(wanted, layout.columns.begin(), [&](const std::string& name) { return column_of.at(name); });
}

}  // namespace

void ColumnPairing::Arrange(CsvLayout& layout, const FileOptions& options) {
  if (layout.header.empty()) return;
  const ColumnNames names = NamesOfColumns(layout);
  const auto same_names =
      std::ranges::find_if(tables_, [&](const Earlier& table) { return AreTheSameInAnyOrder(table.names, names); });
  const auto chosen_alike = std::ranges::find_if(tables_, [&](const Earlier& table) {
    return !options.columns.empty() && table.choices == options.columns &&
           AreTheSameInAnyOrder(table.header, layout.header);
  });
  // `columns=1-4` only picks some. `columns=2,1` also orders them, unless it is merely repeated from another table.
  const bool order_is_given =
      options.chooses_by_name() || (!std::ranges::is_sorted(layout.columns) && chosen_alike == tables_.end());
  if (!order_is_given && same_names != tables_.end()) {
    Reorder(layout, same_names->names);
  } else if (!order_is_given && chosen_alike != tables_.end()) {
    Refuse(
        "it has the columns of an earlier table in another order, so :columns={} gives {} here but {} there; choose "
        "the columns by their names",
        fmt::join(options.columns, ","), QuotedList(names), QuotedList(chosen_alike->names));
  }
  tables_.push_back({layout.header, options.columns, NamesOfColumns(layout)});
}

}  // namespace tensord::ctl
