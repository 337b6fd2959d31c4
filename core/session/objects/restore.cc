#include "core/session/objects/restore.h"

#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/objects/checkpoint/encoding.h"
#include "core/session/objects/builder.h"
#include "core/session/objects/matcher.h"

namespace tensord::core {
namespace {

constexpr std::string_view kRootEdge = "root";

void PairByKey(Matcher& matcher, const Manifest& manifest, const ObjectWalk& walk) {
  const bool frozen = walk.object(0).kind == ObjectKind::kFrozenSaver;
  for (const int64_t variable : walk.variables()) {
    const std::string key = frozen ? walk.Key(variable) : walk.object(variable).variable.source->name;
    const int64_t node = manifest.FindChild(Manifest::kRoot, key);
    const bool paired = node != Manifest::kNone && matcher.Pair(node, walk.id(variable));
    if (frozen && !paired) {
      throw NotFound("{} has no value for the frozen saver's key {}; restore into an object to match only a part",
                     QuotedName(IndexFileName(manifest.prefix())), QuotedName(key));
    }
  }
}

// Restoring the same model again and again must not pile up loads that wait for the same missing part.
void StopSupersededLoads(Loads& loads, ObjectId root, ObjectId newest) {
  for (const Loads::Place& place : loads.PlacesOf(root)) {
    if (place.load != newest && place.node == Manifest::kRoot && loads.IsWaiting(place.load) &&
        loads[newest].manifest->HasEveryKeyOf(*loads[place.load].manifest)) {
      loads.StopWaiting(place.load);
    }
  }
}

std::shared_ptr<const Manifest> ManifestFor(const ObjectGraph& objects, ObjectId root, const Bundle& bundle,
                                            const Resources& resources) {
  if (root == kNoObject) return Manifest::Of(bundle, resources);
  if (objects[root].kind == ObjectKind::kFrozenSaver) return Manifest::ByKey(bundle, resources);
  return Manifest::WithKerasSlots(bundle, resources);
}

// Matches, checks and only then reads.
std::unique_ptr<const LoadReport> Apply(ObjectEditor& objects, ObjectId load, ObjectId root, ObjectId save_counter,
                                        std::shared_ptr<const Bundle> bundle, const RestoreOptions& options) {
  Loads& loads = objects.editor().loads();
  const Resources& resources = objects.resources();
  const std::shared_ptr<const Manifest> manifest = loads[load].manifest;
  Matcher matcher(objects.editor(), load, std::move(bundle));
  if (manifest->kind() == Manifest::Kind::kObjectBased) {
    matcher.PairGraphs(Manifest::kRoot, root);
    StopSupersededLoads(loads, root, load);
  } else if (manifest->kind() == Manifest::Kind::kNameBased) {
    PairByKey(matcher, *manifest, ObjectWalk(objects.objects(), root, resources));
    // No name-based checkpoint is expected to have the counter, so a match that fills nothing excuses it.
    if (save_counter != kNoObject) loads.AddMatch({load, Manifest::kRoot}, save_counter, resources.memory);
  }
  auto report = std::make_unique<const LoadReport>(objects.objects(), loads, load, root, resources);
  if (options.require) report->Assert(*options.require);
  if (manifest->kind() == Manifest::Kind::kInitializeOnly) return report;
  report->AssertAnyVariableMatched();
  matcher.Fill();
  return report;
}

}  // namespace

std::shared_ptr<const Bundle> OpenCheckpoint(const Files& files, const std::string& prefix, const Resources& resources,
                                             std::string_view alias) {
  constexpr size_t kLongestAlias = 4096;
  CheckFileName(prefix);
  const auto find = [&](const std::string& name) {
    const Files::File* file = files.by_name().Find(name);
    return file != nullptr ? file->contents : nullptr;
  };
  return Bundle::Open(prefix, find, resources, alias.substr(0, kLongestAlias));
}

Restored RestoreCheckpoint(ObjectEditor& objects, ObjectId root, const RestoreOptions& options) {
  Editor& editor = objects.editor();
  const Resources& resources = objects.resources();
  editor.files().DeleteExpired();
  std::shared_ptr<const Bundle> bundle;
  Load load{.has_status = options.keep_status, .expect_partial = options.expect_partial};
  if (options.prefix.empty()) {
    load.manifest = Manifest::OfNothing(resources);
  } else {
    bundle = OpenCheckpoint(editor.files(), options.prefix, resources, options.alias);
    load.manifest = ManifestFor(objects.objects(), root, *bundle, resources);
    if (options.defer && load.manifest->kind() == Manifest::Kind::kObjectBased) load.bundle = bundle;
    if (root == kNoObject) root = BuildObjects(objects, *load.manifest, *bundle);
  }
  const ObjectId save_counter = options.create_save_counter ? objects.SaveCounter(root) : kNoObject;

  const ObjectId status = objects.Create(ObjectKind::kLoadStatus);
  objects.Link(status, kRootEdge, root);
  editor.loads().Put(status, std::move(load));
  Restored restored{root, status, Apply(objects, status, root, save_counter, std::move(bundle), options)};
  if (restored.report->Keys(LoadReport::Fate::kDeferred).empty()) {
    editor.loads().StopWaiting(status);  // What was skipped is not worth holding the files for.
  } else {
    editor.loads().Settle(status);
  }
  return restored;
}

LoadReport ReportOn(const State& state, ObjectId status, const Resources& resources) {
  return {state.objects, state.loads, status, state.objects.FindChild(status, kRootEdge), resources};
}

int64_t InitializeOrRestore(ObjectEditor& objects, ObjectId status) {
  const LoadReport report = ReportOn(objects.editor().state(), status, objects.resources());
  if (report.manifest().kind() == Manifest::Kind::kNameBased) return 0;
  int64_t count = 0;
  for (const int64_t node : report.missing()) count += objects.Initialize(report.walk().id(node)) ? 1 : 0;
  return count;
}

int64_t CancelDeferredRestores(Editor& editor, ObjectId root) {
  const ObjectWalk walk(editor.objects(), root, editor.resources());
  int64_t count = 0;
  for (int64_t node = 0; node < walk.size(); ++node) {
    for (const Loads::Place& place : editor.loads().PlacesOf(walk.id(node))) {
      if (!editor.loads().IsWaiting(place.load)) continue;
      editor.loads().StopWaiting(place.load);
      ++count;
    }
  }
  return count;
}

}  // namespace tensord::core
