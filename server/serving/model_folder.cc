#include "server/serving/model_folder.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/runtime/engine.h"
#include "server/monitoring/log.h"
#include "server/serving/folder_model.h"

namespace tensord::server {
namespace {

constexpr int kPollsBetweenRetries = 10;

// As opposed to a lack of memory or a disk that did not answer, which may pass.
bool IsFaultOfFile(const std::exception& failure) {
  const auto* error = dynamic_cast<const core::Error*>(&failure);
  return error != nullptr && error->code() == core::Code::kInvalidArgument;
}

std::optional<ListedVersion::Stamps> StampsIn(const ModelListing& listing, const std::string& name, int64_t version) {
  const auto files = listing.find(name);
  if (files == listing.end() || !files->second.contains(version)) return std::nullopt;
  return files->second.at(version).stamps();
}

}  // namespace

ModelFolder::ModelFolder(std::filesystem::path path, core::Engine& engine)
    : path_(std::move(path)), engine_(engine), memory_(engine.memory().MakePart(INT64_MAX, "--memory-limit")) {}

std::shared_ptr<const ModelFolder::Catalog> ModelFolder::catalog() const {
  const std::lock_guard lock(mutex_);
  return catalog_;
}

ModelFolder::Stats ModelFolder::stats() const {
  const std::lock_guard lock(mutex_);
  Stats stats = stats_;
  stats.bytes = memory_->used();
  return stats;
}

void ModelFolder::Refresh(bool patient, const core::Cancellation& cancellation) {
  if (path_.empty()) return;
  const ModelListing listing = ListModels(path_);
  Observe(listing);
  for (auto& [name, slots] : models_) {
    for (auto& [version, slot] : slots) {
      if (!slot.seen || slot.current() || (patient && !slot.settled)) continue;
      if (slot.broken() && (!slot.polls_until_retry || --*slot.polls_until_retry > 0)) continue;
      const ListedVersion& files = listing.at(name).at(version);
      if (!TryLoad(files, slot, cancellation)) continue;
      Publish();
      Log(LogLevel::kInfo, "serving version {} of the model {} from {}", version, core::Quoted(name),
          files.model.path.string());
    }
    Retire(name, slots);
  }
  std::erase_if(models_, [](const auto& model) { return model.second.empty(); });
  Publish();
}

void ModelFolder::Observe(const ModelListing& listing) {
  for (const auto& [name, files] : listing) {
    for (const auto& [version, file] : files) models_[name].try_emplace(version);
  }
  for (auto& [name, slots] : models_) {
    for (auto& [version, slot] : slots) {
      const std::optional<ListedVersion::Stamps> stamps = StampsIn(listing, name, version);
      slot.settled = std::exchange(slot.seen, stamps) == stamps;
    }
  }
}

// What was read from a file that changed meanwhile proves nothing, good or bad.
bool ModelFolder::TryLoad(const ListedVersion& files, Slot& slot, const core::Cancellation& cancellation) {
  const std::string path = files.model.path;
  try {
    auto model = std::make_shared<const FolderModel>(files, engine_, core::Resources{*memory_, cancellation});
    if (files.HasChanged()) return false;
    for (const std::string& warning : model->warnings()) Log(LogLevel::kWarning, "{}: {}", path, warning);
    slot.model = std::move(model);
    slot.loaded = files.stamps();
    slot.failed.reset();
    ++loads_;
    return true;
  } catch (const std::exception& error) {
    cancellation.Check();
    if (files.HasChanged()) return false;
    slot.polls_until_retry = IsFaultOfFile(error) ? std::nullopt : std::optional(kPollsBetweenRetries);
    if (std::exchange(slot.failed, files.stamps()) != files.stamps()) {
      ++load_failures_;
      Log(LogLevel::kError, "cannot load {}: {}", path, error.what());
    }
    return false;
  }
}

// A version outlives its file for as long as all that is there to replace it is broken or still arriving.
void ModelFolder::Retire(const std::string& name, Slots& slots) {
  const auto is_gone = [](const Slot& slot) { return !slot.seen && slot.settled; };
  const bool may_go = std::ranges::any_of(slots, &Slot::current, &Slots::value_type::second) ||
                      std::ranges::all_of(slots, is_gone, &Slots::value_type::second);
  std::erase_if(slots, [&](const Slots::value_type& entry) {
    const auto& [version, slot] = entry;
    if (!is_gone(slot) || (slot.model && !may_go)) return false;
    if (slot.model) Log(LogLevel::kInfo, "no longer serving version {} of the model {}", version, core::Quoted(name));
    return true;
  });
}

void ModelFolder::Publish() {
  Catalog catalog;
  Stats stats{.loads = loads_, .load_failures = load_failures_};
  for (const auto& [name, slots] : models_) {
    Versions& versions = catalog[name];
    for (const auto& [version, slot] : slots) {
      if (slot.model) versions[version] = slot.model;
      if (slot.broken()) ++stats.broken_files;
    }
    stats.versions += std::ssize(versions);
  }
  auto published = std::make_shared<const Catalog>(std::move(catalog));  // The old one is freed outside the lock.
  const std::lock_guard lock(mutex_);
  catalog_.swap(published);
  stats_ = stats;
}

}  // namespace tensord::server
