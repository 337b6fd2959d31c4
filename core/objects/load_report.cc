#include "core/objects/load_report.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/function_ref.h"
#include "core/objects/checkpoint/encoding.h"
#include "core/objects/keras_graph.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerItem = 48;

// "'a', 'b', 'c' and 2 more".
std::string Examples(size_t count, FunctionRef<std::string(size_t)> key_at) {
  constexpr size_t kMostShown = 3;
  std::string text;
  for (size_t i = 0; i < std::min(count, kMostShown); ++i) text += (i > 0 ? ", " : "") + QuotedName(key_at(i));
  return count > kMostShown ? fmt::format("{} and {} more", text, count - kMostShown) : text;
}

std::string Both(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : ", and ") + second;
}

std::set<ObjectId> ScheduledRates(const ObjectGraph& objects, const ObjectWalk& walk) {
  std::set<ObjectId> rates;
  for (int64_t node = 0; node < walk.size(); ++node) {
    if (walk.object(node).kind != ObjectKind::kOptimizer) continue;
    if (const ObjectId rate = objects.FindChild(walk.id(node), kScheduledRateEdge); rate != kNoObject) {
      rates.insert({rate, objects.FindChild(walk.id(node), "learning_rate")});
    }
  }
  return rates;
}

// For each node, whether it has a live match or could get one from edges and slots that are yet to be added.
std::vector<bool> WithinReach(const Loads& loads, ObjectId load) {
  const Manifest& manifest = *loads[load].manifest;
  std::vector<bool> reached(manifest.size());
  std::vector<int64_t> pending;
  const auto reach = [&](int64_t node) {
    reached[node] = true;
    pending.push_back(node);
  };
  VisitEntriesOf(load, loads.matches(), [&](const Loads::Match& match, const auto&) {
    if (const auto& [unused, node, object] = match; object != kNoObject) reach(node);
  });
  while (!pending.empty()) {
    const int64_t node = pending.back();
    pending.pop_back();
    for (const Manifest::Link& link : manifest.LinksOf(node)) {
      const bool starts = reached[link.owner] && (link.variable == Manifest::kNone || reached[link.variable]);
      if (starts && !reached[link.target] && !manifest.IsSkipped(link.target) && !loads.ObjectAt({load, link.target})) {
        reach(link.target);
      }
    }
  }
  return reached;
}

}  // namespace

LoadReport::LoadReport(const ObjectGraph& objects, const Loads& loads, ObjectId load, ObjectId root,
                       const Resources& resources)
    : manifest_(loads[load].manifest),
      expect_partial_(loads[load].expect_partial),
      walk_(objects, root, resources),
      charge_(resources.memory, (walk_.size() + manifest_->size() + std::ssize(manifest_->values())) * kBytesPerItem) {
  const ObjectId save_counter = objects.FindChild(root, kSaveCounterEdge);
  const std::set<ObjectId> scheduled_rates = ScheduledRates(objects, walk_);
  for (const int64_t node : walk_.variables()) {
    resources.cancellation.CheckAtTimes(node);
    const std::vector<Loads::Place> places = loads.PlacesOf(walk_.id(node));
    const bool matched = std::ranges::find(places, load, &Loads::Place::load) != places.end();
    if (!matched && scheduled_rates.contains(walk_.id(node))) continue;
    if (!matched) missing_.push_back(node);
    if (walk_.id(node) == save_counter) continue;
    if (!matched) unfilled_.push_back(node);
    filled_any_ |= matched;
  }
  SortValues(loads, load, resources);
}

void LoadReport::SortValues(const Loads& loads, ObjectId load, const Resources& resources) {
  const std::span<const Manifest::Value> values = manifest_->values();
  const std::vector<bool> within_reach = loads.IsWaiting(load) ? WithinReach(loads, load) : std::vector<bool>();
  const std::vector<bool> extras = FindKerasExtras(manifest_->graph(), resources);
  std::vector<Fate> fates(values.size(), Fate::kUnused);
  for (int64_t node = Manifest::kRoot + 1; node < manifest_->size(); ++node) {
    const bool matched = loads.ObjectAt({load, node}).has_value();
    matched_beyond_root_ |= matched;
    const Manifest::Value* value = manifest_->ValueOf(node);
    if (value == nullptr) continue;
    Fate& fate = fates[value - values.data()];
    if (matched) fate = Fate::kRestored;
    if (fate == Fate::kUnused && extras[node]) fate = Fate::kSkipped;
    if (fate == Fate::kUnused && !within_reach.empty() && within_reach[node]) fate = Fate::kDeferred;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    keys_[static_cast<size_t>(values[i].supported ? fates[i] : Fate::kSkipped)].push_back(values[i].key);
  }
}

std::string LoadReport::MissingKey(int64_t node) const {
  if (manifest_->kind() == Manifest::Kind::kNameBased && walk_.object(0).kind != ObjectKind::kFrozenSaver) {
    return walk_.object(node).variable.source->name;
  }
  return walk_.Key(node);
}

std::string LoadReport::DescribeMissing(std::span<const int64_t> nodes) const {
  if (nodes.empty()) return "";
  return fmt::format("{} has no value for {}", QuotedName(manifest_->prefix()),
                     Examples(nodes.size(), [&](size_t i) { return MissingKey(nodes[i]); }));
}

std::string LoadReport::DescribeLeftovers() const {
  const std::span<const std::string_view> unused = Keys(Fate::kUnused);
  const std::span<const std::string_view> deferred = Keys(Fate::kDeferred);
  if (manifest_->kind() != Manifest::Kind::kObjectBased || (unused.empty() && deferred.empty())) return "";
  const auto key_at = [&](size_t i) {
    return std::string(i < unused.size() ? unused[i] : deferred[i - unused.size()]);
  };
  return fmt::format("{} has values that no variable took: {}", QuotedName(manifest_->prefix()),
                     Examples(unused.size() + deferred.size(), key_at));
}

std::string LoadReport::Objection(LoadAssertion assertion) const {
  if (manifest_->kind() == Manifest::Kind::kInitializeOnly) return "no checkpoint was given, so nothing was restored";
  if (assertion == LoadAssertion::kNontrivialMatch && manifest_->kind() == Manifest::Kind::kObjectBased) {
    return matched_beyond_root_ ? ""
                                : fmt::format("nothing in {} matched but its root", QuotedName(manifest_->prefix()));
  }
  return Both(DescribeMissing(missing_), assertion == LoadAssertion::kConsumed ? DescribeLeftovers() : "");
}

void LoadReport::Assert(LoadAssertion assertion) const {
  if (const std::string objection = Objection(assertion); !objection.empty()) {
    throw FailedPrecondition("{}; make the objects match the checkpoint, or accept a partial restore", objection);
  }
}

void LoadReport::AssertAnyVariableMatched() const {
  if (filled_any_) return;
  // A model may be compiled before it is built. Its optimizer's step and rate are then all that exists.
  std::set<int64_t> settings;
  for (int64_t node = 1; node < walk_.size(); ++node) {
    if (walk_.object(node).kind != ObjectKind::kOptimizer) continue;
    for (const SavedNode::Child& child : walk_.graph().nodes[node].children) settings.insert(child.node);
  }
  if (std::ranges::all_of(unfilled_, [&](int64_t node) { return settings.contains(node); })) return;
  throw FailedPrecondition(
      "the restore matches none of the variables that exist: {}; give a root that has the children of the saved one, "
      "which the checkpoint's metadata shows",
      Both(DescribeMissing(unfilled_), DescribeLeftovers()));
}

std::string LoadReport::Warning() const {
  if (expect_partial_ || manifest_->kind() == Manifest::Kind::kInitializeOnly) return "";
  return Both(DescribeMissing(unfilled_), DescribeLeftovers());
}

}  // namespace tensord::core
