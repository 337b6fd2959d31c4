#include "client/tensorctl/formats/column_names.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>
#include <span>
#include <string>

#include "client/src/base/refuse.h"
#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;

constexpr std::size_t kMostHeadingsListed = 30;

// The 7 of `pixel7`, `pixel_7`, `pixel.7`, `pixel 7` and `pixel[7]`.
std::optional<std::size_t> NumberAfter(std::string_view name, std::string_view heading) {
  if (!IsWord(heading.substr(0, name.size()), name)) return std::nullopt;
  heading.remove_prefix(name.size());
  if (heading.starts_with('[') && heading.ends_with(']')) heading.remove_suffix(1);
  if (heading.find_first_of("_. [") == 0) heading.remove_prefix(1);
  return NumberIn<std::size_t>(heading);
}

Columns Headed(const CsvLayout& layout, const Columns& among, const auto& matches) {
  Columns columns;
  std::ranges::copy_if(among, std::back_inserter(columns),
                       [&](std::size_t column) { return matches(layout.header[column]); });
  return columns;
}

// In the order of their numbers, which must count from 0 or 1.
Columns Numbered(const CsvLayout& layout, const Columns& among, std::string_view name) {
  std::multimap<std::size_t, std::size_t> by_number;
  for (const std::size_t column : among) {
    if (const auto number = NumberAfter(name, layout.header[column])) by_number.emplace(*number, column);
  }
  Columns columns;
  const std::size_t first = by_number.contains(0) ? 0 : 1;
  for (const auto& [number, column] : by_number) {
    if (number != first + columns.size()) return {};
    columns.push_back(column);
  }
  return columns;
}

bool Fit(const Columns& columns, const CsvLayout& layout, const Destination& destination) {
  if (columns.size() > 1 && TakesOneColumn(destination)) return false;
  return !columns.empty() && FitShape(layout.rows.size(), columns.size(), destination.shape);
}

// The first reading of its names that fits its shape, or else the first that finds anything.
Columns Named(const CsvLayout& layout, const Columns& among, const Destination& destination) {
  if (layout.header.empty()) return {};
  std::vector<Columns> readings;
  for (const std::string& name : destination.names) {
    readings.push_back(Headed(layout, among, [&](const std::string& heading) { return heading == name; }));
    if (readings.back().empty()) {
      readings.back() = Headed(layout, among, [&](const std::string& heading) { return IsWord(heading, name); });
    }
    if (!TakesOneColumn(destination)) readings.push_back(Numbered(layout, among, name));
  }
  std::erase(readings, Columns());
  // Labels need not have the shape of the output, and have no dtype that they must take.
  const auto fits = [&](const Columns& columns) {
    return Fit(columns, layout, destination) || (!destination.dtype && columns.size() == 1);
  };
  if (const auto fitting = std::ranges::find_if(readings, fits); fitting != readings.end()) return *fitting;
  return readings.empty() ? Columns() : readings.front();
}

// A column `x_1` is no part of `x` if another destination has that name.
Columns OpenTo(std::size_t taker, const CsvLayout& layout, const Columns& among, const Destinations& destinations) {
  if (layout.header.empty()) return {};
  return Headed(layout, among, [&](const std::string& heading) {
    const auto has_name = [&](const Destination& each) { return std::ranges::count(each.names, heading) > 0; };
    return has_name(destinations[taker]) || (std::ranges::none_of(destinations.inputs, has_name) &&
                                             std::ranges::none_of(destinations.targets, has_name));
  });
}

std::string ListOfNames(std::span<const std::string> names) {
  std::vector<std::string> quoted;
  for (const std::string& name : names | std::views::take(kMostHeadingsListed)) quoted.push_back(Quoted(name));
  return fmt::format("{}{}", fmt::join(quoted, ", "), quoted.size() < names.size() ? " and more" : "");
}

[[noreturn]] void RefuseMissing(const CsvLayout& layout, std::span<const std::string> missing,
                                std::string_view remedy) {
  const std::string found = layout.header.empty() ? "it starts with " + Quoted(layout.rows.front().text)
                                                  : "its header has " + ListOfNames(layout.header);
  Refuse("it has no column named {}, and {}; {}", ListOfNames(missing), found, remedy);
}

void CheckFits(const Columns& columns, const CsvLayout& layout, const Destination& destination) {
  const std::string& name = destination.names.front();
  if (columns.size() > 1 && TakesOneColumn(destination)) {
    Refuse("{} columns are named {}; rename all but one", columns.size(), Quoted(layout.header[columns.front()]));
  }
  if (!destination.dtype || Fit(columns, layout, destination)) return;
  Refuse(
      "{0} has shape {1}, which {2} rows of {3} of its columns do not fill; give it a row for each sample, and for "
      "several elements columns named {4}_0, {4}_1 and so on",
      Quoted(name), ToString(destination.shape.value_or(Shape())), layout.rows.size(), columns.size(), name);
}

Columns ColumnsOfOnlyInput(const CsvLayout& layout, const Destination& input, std::span<const Columns> targets,
                           const FileOptions& options) {
  if (!options.columns.empty()) return layout.columns;
  Columns rest = layout.columns;
  for (const Columns& taken : targets) {
    std::erase_if(rest, [&](std::size_t column) { return std::ranges::count(taken, column) > 0; });
  }
  if (rest.empty()) Refuse("all its columns are targets; give a table that has the inputs too");
  Columns named = Named(layout, rest, input);
  if (Fit(named, layout, input)) return named;
  if (rest.size() == 1 || input.names.empty() || !TakesOneColumn(input)) return rest;
  if (!named.empty()) CheckFits(named, layout, input);
  RefuseMissing(layout, std::span(input.names).first(1),
                "add :columns=NAME to the file's name to choose one, or :separator=none if each line is one value");
}

}  // namespace

bool IsColumnOf(std::string_view heading, std::string_view name) {
  return IsWord(heading, name) || NumberAfter(name, heading);
}

bool TakesOneColumn(const Destination& destination) {
  return destination.shape &&
         std::ranges::all_of(*destination.shape | std::views::drop(1), [](std::int64_t size) { return size == 1; });
}

Columns FittingColumns(const CsvLayout& layout, const Destination& destination) {
  Columns columns = Named(layout, layout.columns, destination);
  return Fit(columns, layout, destination) ? columns : Columns();
}

std::vector<Columns> AssignColumns(const CsvLayout& layout, const Destinations& destinations,
                                   const FileOptions& options) {
  Columns all(layout.header.size());
  std::iota(all.begin(), all.end(), 0);
  const std::size_t inputs = destinations.inputs.size();
  std::vector<Columns> assigned(destinations.size());
  std::vector<std::string> missing;
  for (std::size_t i = inputs == 1 ? 1 : 0; i < destinations.size(); ++i) {
    assigned[i] = Named(layout, OpenTo(i, layout, i < inputs ? layout.columns : all, destinations), destinations[i]);
    if (assigned[i].empty()) {
      missing.push_back(destinations[i].names.front());
    } else {
      CheckFits(assigned[i], layout, destinations[i]);
    }
  }
  if (!missing.empty()) RefuseMissing(layout, missing, "give it a header that names each input and target");
  if (inputs == 1) assigned[0] = ColumnsOfOnlyInput(layout, destinations[0], std::span(assigned).subspan(1), options);
  return assigned;
}

}  // namespace tensord::ctl
