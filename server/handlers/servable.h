#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ops/function.h"
#include "core/session/scope.h"
#include "core/session/session.h"
#include "server/serving/model_folder.h"

namespace tensord::server {

class Call;

// What a request of the Open Inference Protocol means by a name and a version: a model or function of the caller's
// session, or else a model of the folder. It stays as it is for as long as this object lasts.
class Servable {
 public:
  // An empty `version` is the newest. Borrows `call`. Throws core::Error(kNotFound), or
  // core::Error(kFailedPrecondition) if the protocol cannot run what it finds.
  Servable(const Call& call, const std::string& name, const std::string& version);

  const core::Function& function() const { return *function_; }
  // Where to run it. Either kind computes at the expense of the caller's session.
  core::Scope& scope() { return *scope_; }

  int64_t version() const { return version_; }
  // All that the name has, in ascending order.
  const std::vector<int64_t>& versions() const { return versions_; }

 private:
  void Open(const core::State& state, std::string_view name);
  void ChooseVersion(const std::string& name, const std::string& version);
  [[noreturn]] void FailUnknown(const std::string& name, const ModelFolder::Catalog& catalog) const;

  std::shared_ptr<core::Session> session_;
  core::Resources resources_;
  std::shared_ptr<const core::State> state_;
  std::shared_ptr<const FolderModel> folder_model_;
  std::optional<core::Scope> scope_;
  const core::Function* function_ = nullptr;
  std::vector<int64_t> versions_;
  int64_t version_ = 0;
};

}  // namespace tensord::server
