#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/resources.h"
#include "core/session/state.h"
#include "server/serving/model_listing.h"

namespace tensord::core {
class Engine;
}  // namespace tensord::core

namespace tensord::server {

// A model file once it is loaded: a state like a session's, which holds the model alone and never changes.
class FolderModel {
 public:
  // The model's name in that state. Its own need not be one that a session would allow.
  static constexpr std::string_view kName = "model";

  // Borrows `engine`. Throws core::Error if the files cannot be served, or do not fit in `resources.memory`.
  FolderModel(const ListedVersion& files, core::Engine& engine, const core::Resources& resources);
  FolderModel(const FolderModel&) = delete;
  FolderModel& operator=(const FolderModel&) = delete;
  ~FolderModel();

  const core::State& state() const { return state_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  core::Engine& engine_;
  core::State state_;
  std::vector<std::string> warnings_;
};

}  // namespace tensord::server
