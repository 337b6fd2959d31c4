#include "core/session/objects/matcher.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/files/checkpoint_names.h"
#include "core/objects/checkpoint/encoding.h"

namespace tensord::core {
namespace {

int64_t SavedSlot(const Loads& loads, Loads::Place optimizer, ObjectId variable, std::string_view name) {
  for (const Loads::Place& place : loads.PlacesOf(variable)) {
    if (place.load != optimizer.load) continue;
    for (const Manifest::Link& link : loads[place.load].manifest->LinksOf(place.node)) {
      if (link.owner == optimizer.node && link.variable == place.node && link.name == name) return link.target;
    }
  }
  return Manifest::kNone;
}

int64_t SavedChild(Editor& editor, Loads::Place parent, ObjectId owner, std::string_view name, ObjectId child) {
  const Manifest& manifest = *editor.loads()[parent.load].manifest;
  if (const int64_t node = manifest.FindChild(parent.node, name); node != Manifest::kNone) return node;
  const std::vector<Counterpart> counterparts = FindKerasCounterparts(manifest, parent.node, editor.objects(), owner);
  const auto found = std::ranges::find(counterparts, child, &Counterpart::object);
  return found != counterparts.end() ? found->node : Manifest::kNone;
}

}  // namespace

Matcher::Matcher(Editor& editor, ObjectId load, std::shared_ptr<const Bundle> bundle)
    : editor_(editor), load_(load), manifest_(editor.loads()[load].manifest), bundle_(std::move(bundle)) {}

bool Matcher::Pair(int64_t node, ObjectId object) {
  const Manifest::Value* value = manifest_->ValueOf(node);
  // By name, any number of variables may take one value.
  const bool taken = manifest_->kind() == Manifest::Kind::kObjectBased && editor_.loads().ObjectAt({load_, node});
  if (taken || manifest_->IsSkipped(node) || editor_.objects()[object].is_variable() != (value != nullptr)) {
    return false;
  }
  if (value != nullptr) Claim(*bundle_->Find(value->key), object);
  editor_.loads().AddMatch({load_, node}, object, editor_.resources().memory);
  return true;
}

void Matcher::Claim(const BundleEntry& entry, ObjectId variable) {
  Object object = editor_.objects()[variable];
  if (object.restored_by >= load_) return;
  const TensorType& type = object.variable.type();
  if (entry.dtype != type.dtype || entry.sizes != ToInts(type.shape)) {
    throw InvalidArgument("{} has {} {} under the key {}, but the variable {} is {}; make the variable fit",
                          QuotedName(IndexFileName(bundle_->prefix())), entry.dtype_name, ToString(entry.sizes),
                          QuotedName(entry.key), Quoted(object.variable.source->name), type);
  }
  claims_.emplace_back(&entry, object.variable);
  object.restored_by = load_;
  editor_.objects().Put(variable, std::move(object), editor_.resources().memory);
}

void Matcher::PairGraphs(int64_t node, ObjectId object) {
  const ObjectGraph& objects = editor_.objects();
  std::vector<Counterpart> paired;
  if (Pair(node, object)) paired.push_back({node, object});
  size_t steps = 0;
  for (size_t next = 0; next < paired.size(); ++next) {
    const auto [from, live] = paired[next];
    for (const Manifest::Link& link : manifest_->LinksOf(from)) {
      editor_.resources().cancellation.CheckAtTimes(steps++);
      const auto start = link.target != from ? editor_.loads().StartOf(load_, link) : std::nullopt;
      if (!start) continue;
      const auto [owner, variable] = *start;
      const ObjectId target = variable == kNoObject ? objects.FindChild(owner, link.name)
                                                    : objects.FindSlot({owner, variable, std::string(link.name)});
      if (target != kNoObject && Pair(link.target, target)) paired.push_back({link.target, target});
    }
    for (const Counterpart& pair : FindKerasCounterparts(*manifest_, from, objects, live)) {
      editor_.resources().cancellation.CheckAtTimes(steps++);
      if (Pair(pair.node, pair.object)) paired.push_back(pair);
    }
  }
}

int64_t Matcher::BulkOf(const Symbol& variable) const {
  constexpr int64_t kLargestTrifle = int64_t{16} << 10;
  const std::optional<AnyTensor>& value = editor_.state().sources.Find(variable.source.get())->value;
  return value && BytesOf(*value) > kLargestTrifle ? BytesOf(*value) : 0;
}

bool Matcher::ReplacesTooMuchToHoldTwice() const {
  constexpr int64_t kMostHeldTwice = int64_t{128} << 20;
  int64_t bytes = 0;
  for (const auto& [entry, variable] : claims_) bytes += BulkOf(variable);
  return editor_.is_durable() && (bytes > kMostHeldTwice || !editor_.resources().memory.CanSpare(bytes));
}

int64_t Matcher::Fill() {
  std::ranges::sort(claims_, {}, [](const auto& claim) { return claim.first; });  // In key order.
  BundleReader reader(*bundle_, editor_.resources());
  const bool by_way_of_store = ReplacesTooMuchToHoldTwice();
  for (const auto& [entry, variable] : claims_) {
    editor_.resources().cancellation.Check();
    if (auto bytes = by_way_of_store && BulkOf(variable) > 0 ? reader.ReadInPlace(*entry) : nullptr) {
      editor_.AssignInStore(*variable.source, std::move(bytes));
    } else {
      editor_.Assign(*variable.source, reader.Read(*entry));
    }
  }
  return std::ssize(claims_);
}

int64_t RestoreDeferred(Editor& editor, ObjectId owner, ObjectId variable, std::string_view name, ObjectId target) {
  Loads& loads = editor.loads();
  int64_t filled = 0;
  for (const Loads::Place& place : loads.PlacesOf(owner)) {
    if (!loads.IsWaiting(place.load)) continue;
    const int64_t node = variable == kNoObject ? SavedChild(editor, place, owner, name, target)
                                               : SavedSlot(loads, place, variable, name);
    if (node == Manifest::kNone) continue;
    Matcher matcher(editor, place.load, loads[place.load].bundle);
    try {
      matcher.PairGraphs(node, target);
      filled += matcher.Fill();
    } catch (const Error& error) {
      throw error.At("a deferred restore, which CancelDeferredRestores would end");
    }
    loads.Settle(place.load);
  }
  return filled;
}

}  // namespace tensord::core
