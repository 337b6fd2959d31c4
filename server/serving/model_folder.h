#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/base/cancellation.h"
#include "core/base/memory_budget.h"
#include "server/serving/model_listing.h"

namespace tensord::core {
class Engine;
}  // namespace tensord::core

namespace tensord::server {

class FolderModel;

// Keeps the models of --model-dir loaded. A call takes a catalog, and so keeps its model for as long as it needs it,
// whatever happens to the folder. One thread at a time may call Load and Poll, and any thread the rest.
class ModelFolder {
 public:
  using Versions = std::map<int64_t, std::shared_ptr<const FolderModel>>;
  // By name. A model has no versions while none of its files has loaded.
  using Catalog = std::map<std::string, Versions, std::less<>>;

  struct Stats {
    int64_t versions = 0;
    int64_t broken_files = 0;
    int64_t loads = 0;
    int64_t load_failures = 0;
    int64_t bytes = 0;
  };

  // Borrows `engine`, which must also outlive every catalog. An empty `path` is a folder with nothing in it.
  ModelFolder(std::filesystem::path path, core::Engine& engine);

  // In both, a file that cannot be loaded is logged, and leaves all as it was. They throw core::Error if the folder
  // itself cannot be read.

  // Loads what is there now.
  void Load() { Refresh(/*patient=*/false, {}); }
  // Follows each change that two polls in a row have seen, since the first may have caught it halfway.
  void Poll(const core::Cancellation& cancellation) { Refresh(/*patient=*/true, cancellation); }

  std::shared_ptr<const Catalog> catalog() const;
  Stats stats() const;

 private:
  // One version of one model.
  struct Slot {
    bool broken() const { return seen && seen == failed; }
    bool current() const { return seen && seen == loaded; }

    std::optional<ListedVersion::Stamps> seen;  // At the last poll.
    bool settled = false;                       // The poll before saw the same.
    std::optional<ListedVersion::Stamps> loaded;
    std::optional<ListedVersion::Stamps> failed;
    std::optional<int> polls_until_retry;  // If the failure was not the file's fault.
    std::shared_ptr<const FolderModel> model;
  };
  using Slots = std::map<int64_t, Slot, std::greater<>>;  // The newest has the first claim on memory.

  void Refresh(bool patient, const core::Cancellation& cancellation);
  void Observe(const ModelListing& listing);
  // Says whether the slot has a new model.
  bool TryLoad(const ListedVersion& files, Slot& slot, const core::Cancellation& cancellation);
  static void Retire(const std::string& name, Slots& slots);
  void Publish();

  const std::filesystem::path path_;
  core::Engine& engine_;
  const std::shared_ptr<core::MemoryBudget> memory_;
  std::map<std::string, Slots> models_;
  int64_t loads_ = 0;
  int64_t load_failures_ = 0;

  mutable std::mutex mutex_;  // Held only for moments.
  std::shared_ptr<const Catalog> catalog_ = std::make_shared<const Catalog>();
  Stats stats_;
};

}  // namespace tensord::server
