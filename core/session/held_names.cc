#include "core/session/held_names.h"

#include <chrono>
#include <utility>

#include "common/held_prefix.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {
namespace {

constexpr std::chrono::milliseconds kNameLease = std::chrono::seconds(10);
constexpr std::chrono::milliseconds kRenewWithin = std::chrono::seconds(6);

// Leases run on while no server does, so after a start each client gets the time of one to come back.
const TimePoint kServerStart = Now();

int64_t WallMilliseconds(std::chrono::milliseconds from_now = {}) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return (std::chrono::floor<std::chrono::milliseconds>(now) + from_now).count();
}

// The keys of `map` that start with `prefix` and go on, and that `wanted` picks.
template <class Value>
std::vector<std::string> KeysUnder(const PersistentMap<std::string, Value>& map, std::string_view prefix,
                                   const auto& wanted) {
  std::vector<std::string> keys;
  map.VisitAfter(prefix, [&](const std::string& key, const Value& value) {
    if (!key.starts_with(prefix)) return false;
    if (wanted(key, value)) keys.push_back(key);
    return true;
  });
  return keys;
}

template <class Value>
std::vector<std::string> KeysUnder(const PersistentMap<std::string, Value>& map, std::string_view prefix) {
  return KeysUnder(map, prefix, [](const std::string&, const Value&) { return true; });
}

std::set<std::string> HeldNamesIn(const State& state) {
  std::set<std::string> held;
  for (std::string& name : KeysUnder(state.names, kHeldPrefix)) held.insert(std::move(name));
  for (const std::string& file : KeysUnder(state.files.by_name(), kHeldPrefix)) {
    if (const size_t slash = file.find('/'); slash != std::string::npos) held.insert(file.substr(0, slash));
  }
  return held;
}

}  // namespace

HeldNames::Claim::Claim(HeldNames& held, std::vector<std::string> names, MemoryBudget& memory)
    : held_(held), names_(std::move(names)), charge_(memory) {
  // A few are free, so that a client does not lose its names when the memory is full.
  constexpr int64_t kFreeNames = 64;
  constexpr int64_t kBytesPerClaim = 768;
  for (const std::string& name : names_) {
    CheckName(name);
    if (!name.starts_with(kHeldPrefix)) {
      throw InvalidArgument("{} cannot be held; give a name that starts with {}", Quoted(name), kHeldPrefix);
    }
  }
  if (std::ssize(names_) > kFreeNames) charge_.Grow(std::ssize(names_) * kBytesPerClaim);
  std::multiset<std::string, std::less<>> added(names_.begin(), names_.end());
  const std::lock_guard lock(held_.mutex_);
  held_.claimed_.merge(added);
}

HeldNames::Claim::~Claim() {
  const std::lock_guard lock(held_.mutex_);
  for (const std::string& name : names_) held_.claimed_.erase(held_.claimed_.find(name));
}

bool HeldNames::IsClaimed(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  return claimed_.contains(name);
}

std::vector<std::string> HeldNames::Lapsed(const State& state) const {
  return KeysUnder(state.uids, kHeldPrefix, [&](const std::string& name, const Counter& lease) {
    return lease.count < WallMilliseconds() && Now() - kServerStart > kNameLease && !IsClaimed(name);
  });
}

std::vector<std::string> HeldNames::Due(const State& state) const {
  return KeysUnder(state.uids, kHeldPrefix, [&](const std::string& name, const Counter& lease) {
    return lease.count < WallMilliseconds(kRenewWithin) && IsClaimed(name);
  });
}

void HeldNames::DropLapsed(Editor& editor) const {
  for (const std::string& name : Lapsed(editor.state())) {
    if (editor.state().names.Find(name) != nullptr) editor.Release(name);
    for (const std::string& file : KeysUnder(editor.files().by_name(), name + '/')) editor.files().Delete(file);
  }
}

void HeldNames::UpdateLeases(State& state) const {
  std::set<std::string> to_lease = HeldNamesIn(state);
  for (const std::string& name : KeysUnder(state.uids, kHeldPrefix)) {
    if (to_lease.erase(name) == 0) state.uids.Erase(name);
  }
  for (std::string& name : Due(state)) to_lease.insert(std::move(name));
  // They take no charge beside that of their names, so that they can be renewed when the memory is full.
  for (const std::string& name : to_lease) state.uids.Put(name, {.count = WallMilliseconds(kNameLease)});
}

}  // namespace tensord::core
