#include "core/models/problems.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.h"

namespace tensord::core {
namespace {

// A status message has room for little more.
constexpr size_t kMostProblems = 40;
constexpr size_t kMostPlaces = 4;

}  // namespace

void Problems::Add(std::string what) {
  auto problem = std::ranges::find(problems_, what, &Problem::what);
  if (problem == problems_.end()) {
    if (problems_.size() == kMostProblems) {
      ++unlisted_;
      return;
    }
    problem = problems_.insert(problem, {.what = std::move(what)});
  }
  if (place_.empty()) return;
  if (problem->first_places.size() < kMostPlaces) problem->first_places.push_back(place_);
  ++problem->count;
}

std::string Problems::List() const {
  std::vector<std::string> items;
  for (const auto& [what, places, count] : problems_) {
    const int64_t others = count - std::ssize(places);
    const std::string rest = others > 0 ? fmt::format(" and {} more", others) : "";
    items.push_back(places.empty() ? what : fmt::format("{}{}: {}", fmt::join(places, ", "), rest, what));
  }
  if (unlisted_ > 0) items.push_back(fmt::format("and {} more", unlisted_));
  return fmt::format("{}", fmt::join(items, " | "));
}

void Problems::ThrowIfAny() const {
  if (empty()) return;
  if (origin_ == Origin::kCaller) throw InvalidArgument("{}", List());
  throw InvalidArgument(
      "the model uses what is not supported, so trace it in Python with `keras-tensord export FILE.keras OUT.tensord "
      "--import MODULE`, where MODULE defines its custom code, and load that file: {}",
      List());
}

}  // namespace tensord::core
