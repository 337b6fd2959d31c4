#include "client/tensorctl/invoking/results.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <set>
#include <span>
#include <string>

#include "client/src/base/file.h"
#include "client/src/base/refuse.h"
#include "client/tensorctl/formats/writer.h"
#include "client/tensorctl/text/words.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;

constexpr std::string_view kStandardOutput = "-";

// A file, and the results that go into it.
struct Delivery {
  std::string path;
  Format format;
  std::size_t first;
  std::size_t count;
};

std::vector<Delivery> PlanDeliveries(const Invocation& in, const std::vector<TensorInfo>& results) {
  const auto format_of = [&](const std::string& path) {
    return in.Has("--format") ? ParseFormat(in.Get("--format")) : FormatOfPath(path).value_or(Format::kNpy);
  };
  std::vector<std::string> paths(in.GetAll("--out").begin(), in.GetAll("--out").end());
  if (paths.empty()) paths.emplace_back(kStandardOutput);

  std::vector<Delivery> deliveries;
  if (paths.size() == 1 && format_of(paths.front()) == Format::kNpz && !results.empty()) {
    deliveries.push_back({paths.front(), Format::kNpz, 0, results.size()});
  } else {
    if (!in.Has("--out")) paths.assign(results.size(), std::string(kStandardOutput));
    if (paths.size() != results.size()) {
      Refuse("there are {} results but {} --out; give one for each, or one .npz file", results.size(), paths.size());
    }
    for (const std::string& path : paths) deliveries.push_back({path, format_of(path), deliveries.size(), 1});
  }
  std::set<std::filesystem::path> files;
  for (const auto& [path, format, first, count] : deliveries) {
    if (format != Format::kJson && std::ranges::any_of(std::span(results).subspan(first, count), &TensorInfo::sparse)) {
      Refuse("cannot write {}: its result is sparse; put to_dense(...) around it, or write JSON", path);
    }
    if (path != kStandardOutput) {
      internal::CheckWritable(path);
      if (!std::filesystem::is_other(path) &&
          !files.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path))).second) {
        Refuse("two results would go to {}, which keeps only the last; give each its own --out, or one .npz file",
               path);
      }
    } else if (in.json()) {
      Refuse("--json and the results would both go to standard output; give --out FILE, or leave out one");
    }
  }
  return deliveries;
}

// Within a .npz file.
std::vector<std::string> NamesOf(const Invocation& in, std::size_t count) {
  const auto given = in.GetAll("EXPR");
  const bool distinct = given.size() == count && std::set(given.begin(), given.end()).size() == count;
  if (distinct && std::ranges::all_of(given, IsName)) return {given.begin(), given.end()};
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(fmt::format("arr_{}", names.size()));
  return names;
}

}  // namespace

bool WantsRaw(const Invocation& in) { return !in.json() || WritesResults(in); }

bool WritesResults(const Invocation& in) { return in.Has("--out") || in.Has("--format"); }

void CheckDeliverable(const Invocation& in, const std::vector<TensorInfo>& results) {
  if (WritesResults(in)) PlanDeliveries(in, results);
}

void Deliver(const Invocation& in, const std::vector<Array>& values) {
  if (!WritesResults(in)) {
    for (const Array& value : values) in.PrintLine(ToString(value));
    return;
  }
  std::vector<TensorInfo> results;
  for (const Array& value : values) results.push_back({.dtype = value.dtype(), .sparse = value.sparse()});
  const std::vector<std::string> names = NamesOf(in, values.size());
  for (const Delivery& delivery : PlanDeliveries(in, results)) {
    const auto write = [&](const internal::ByteSink& put) {
      WriteValues(delivery.format, std::span(names).subspan(delivery.first, delivery.count),
                  std::span(values).subspan(delivery.first, delivery.count), put);
    };
    if (delivery.path == kStandardOutput) {
      write([](std::string_view bytes) { std::cout << bytes; });
    } else {
      internal::FileWriter file(delivery.path);
      write([&](std::string_view bytes) { file.Append(bytes); });
      file.Commit();
    }
  }
}

}  // namespace tensord::ctl
