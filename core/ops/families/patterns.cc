#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/views.h"
#include "core/ops/op_table.h"

// einops's rearrange.
namespace tensord::core {
namespace {

// The names that make up one axis, the slowest first.
using AxisGroup = std::vector<std::string_view>;
using AxisLengths = std::map<std::string_view, Dim>;

// One side of a pattern, such as "b (h w) c".
std::vector<AxisGroup> ParseAxisGroups(std::string_view side) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<AxisGroup> groups;
  int64_t names = 0;
  bool in_group = false;
  std::string_view rest = side;
  while (!rest.empty()) {
    const size_t letters = std::ranges::find_if_not(rest, is_letter) - rest.begin();
    if (letters > 0) {
      if (!in_group) groups.emplace_back();
      groups.back().push_back(rest.substr(0, letters));
      ++names;
    } else if (rest.front() == (in_group ? ')' : '(')) {
      in_group = !in_group;
      if (in_group) groups.emplace_back();
    } else if (rest.front() != ' ') {
      break;
    }
    CheckRank(std::max(names, std::ssize(groups)));
    rest.remove_prefix(std::max<size_t>(letters, 1));
  }
  if (in_group || !rest.empty()) {
    throw InvalidArgument("{} must be names of axes, and lists of them in parentheses", Quoted(side));
  }
  return groups;
}

AxisGroup NamesIn(const std::vector<AxisGroup>& groups) {
  AxisGroup names;
  for (const AxisGroup& group : groups) names.insert(names.end(), group.begin(), group.end());
  return names;
}

AxisLengths ReadAxisLengths(const Arg& pairs) {
  constexpr std::string_view kExpected = "a list of pairs of a name and a length of 1 or more";
  if (!pairs.is_none() && !pairs.is_list()) pairs.Refuse(kExpected);
  AxisLengths lengths;
  for (const Arg& pair : pairs.children()) {
    const std::vector<Arg> parts = pair.children();
    if (parts.size() != 2 || parts[1].As<Dim>() < 1) pairs.Refuse(kExpected);
    lengths.emplace(parts[0].As<std::string_view>(), parts[1].As<Dim>());
  }
  return lengths;
}

// Adds the one length of `group` that may be missing, given that they multiply to `size`.
void CompleteLengths(const AxisGroup& group, Dim size, AxisLengths& lengths) {
  Dim given = 1;
  std::optional<std::string_view> missing;
  for (const std::string_view name : group) {
    if (lengths.contains(name)) {
      given = given * lengths.at(name);
    } else if (missing) {
      throw InvalidArgument("give the length of {} or of {} in axes_lengths", Quoted(*missing), Quoted(name));
    } else {
      missing = name;
    }
  }
  if (missing ? Differ(size % given, 0) : Differ(size, given)) {
    throw InvalidArgument("an axis of size {} does not fit lengths that multiply to {}", size, given);
  }
  if (missing) lengths.emplace(*missing, size / given);
}

Value RearrangeByPattern(Value x, std::string_view pattern, const Arg& axes_lengths) {
  const size_t arrow = pattern.find("->");
  if (arrow == std::string_view::npos) throw InvalidArgument("the pattern {} needs a '->'", Quoted(pattern));
  const std::vector<AxisGroup> from = ParseAxisGroups(pattern.substr(0, arrow));
  const std::vector<AxisGroup> to = ParseAxisGroups(pattern.substr(arrow + 2));
  const AxisGroup names = NamesIn(from);
  const auto is_repeated = [&](std::string_view name) { return std::ranges::count(names, name) > 1; };
  if (std::ssize(from) != x.rank() || std::ranges::any_of(names, is_repeated) ||
      !std::ranges::is_permutation(names, NamesIn(to))) {
    throw InvalidArgument("the pattern {} must start with the axes of shape {}, and have each name once on each side",
                          Quoted(pattern), x.shape());
  }

  AxisLengths lengths = ReadAxisLengths(axes_lengths);
  for (int64_t axis = 0; axis < x.rank(); ++axis) CompleteLengths(from[axis], x.size(axis), lengths);
  const auto lengths_of = [&](const AxisGroup& group) {
    Shape shape;
    for (const std::string_view name : group) shape.push_back(lengths.at(name));
    return shape;
  };
  Ints order;
  for (const std::string_view name : NamesIn(to)) order.push_back(std::ranges::find(names, name) - names.begin());
  Shape merged;
  for (const AxisGroup& group : to) merged.push_back(ElementCount(lengths_of(group)));
  return Reshape(Transpose(Reshape(x, lengths_of(names)), order), merged);
}

}  // namespace

void DefinePatternOps(OpTable& table) {
  table.Family("Rearranging");
  table.Define("rearrange(tensor, pattern, axes_lengths=None)",
               "Splits, reorders and merges axes as in 'b (h w) -> (b w) h', given lengths such as [('h', 2)].",
               RearrangeByPattern);
}

}  // namespace tensord::core
