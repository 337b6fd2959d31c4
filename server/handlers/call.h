#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/function_ref.h"
#include "core/session/editor.h"
#include "core/session/scope.h"
#include "core/session/session_table.h"
#include "server/access/caller.h"
#include "server/handlers/exchange.h"

namespace tensord::server {

class ModelFolder;

// What the Open Inference Protocol needs to know that is not in its requests.
struct Serving {
  const ModelFolder* folder = nullptr;
  std::string_view session;  // From the call's metadata.
  bool ready = false;
};

// One RPC in progress, and the two ways in which a handler reaches the session that its request names. It sees
// only the caller's tenant, and each method that can change anything checks the caller's role.
class Call {
 public:
  // Borrows everything.
  Call(core::SessionTable& sessions, const Caller& caller, const core::Cancellation& cancellation, Exchange& exchange,
       Serving serving = {})
      : sessions_(sessions), caller_(caller), cancellation_(cancellation), exchange_(exchange), serving_(serving) {}

  bool may_write() const { return caller_.role >= Role::kReadWrite; }
  // Throws core::Error(kPermissionDenied).
  void CheckMayWrite() const;

  // The table, for creating and deleting sessions.
  core::SessionTable& ChangeSessions() const {
    CheckMayWrite();
    return sessions_;
  }
  std::vector<core::SessionInfo> ListSessions(const std::string& after, int64_t count) const {
    return sessions_.List(KeyOf(after), count, cancellation_);
  }

  // For work outside Read and Write.
  core::Resources resources() const { return {sessions_.TenantMemory(caller_.tenant), cancellation_}; }

  const core::Cancellation& cancellation() const { return cancellation_; }
  const Serving& serving() const { return serving_; }
  // The caller's session of that name.
  core::SessionKey KeyOf(const std::string& name) const { return {.tenant = caller_.tenant, .name = name}; }
  std::shared_ptr<core::Session> Acquire(const std::string& name) const {
    return sessions_.Acquire(KeyOf(name), cancellation_);
  }
  std::shared_ptr<core::Session> AcquireToWrite(const std::string& name) const {
    CheckMayWrite();
    return Acquire(name);
  }

  // Shows `read` one version of the session.
  void Read(const auto& request, core::FunctionRef<void(core::Scope&)> read) const {
    ReadSession(request.session(), request.generation(), read);
  }

  // The same, but if `read` calls a layer that is not built, it starts again as a write. Building twice does no harm,
  // so this needs no request id.
  void ReadOrBuild(const auto& request, google::protobuf::Message& response,
                   core::FunctionRef<void(core::Scope&)> read) const {
    ReadOrBuildSession(request.session(), request.generation(), response, read);
  }

  // For a call that finds out only from the session whether it writes. `run` is first given no editor, and returns
  // false if it needs one.
  void ReadOrWrite(const auto& request, google::protobuf::Message& response,
                   core::FunctionRef<bool(core::Scope&, core::Editor*)> run) const {
    bool is_done = false;
    Read(request, [&](core::Scope& scope) { is_done = run(scope, nullptr); });
    if (!is_done) Write(request, response, [&](core::Scope& scope, core::Editor& editor) { run(scope, &editor); });
  }

  // Commits what `edit` does to the session, unless it throws. It fills in `response`, which a retry of the same
  // request id gets instead of a second edit.
  void Write(const auto& request, google::protobuf::Message& response,
             core::FunctionRef<void(core::Scope&, core::Editor&)> edit) const {
    WriteTo(*AcquireToWrite(request.session()), request, response, edit);
  }
  // The same for a session from AcquireToWrite. If that has been deleted, it fails, though another may have its name.
  void WriteTo(core::Session& session, const auto& request, google::protobuf::Message& response,
               core::FunctionRef<void(core::Scope&, core::Editor&)> edit) const {
    WriteSession(session, {request.generation(), request.request_id()}, response, edit);
  }
  // Like Write, for one of the writes that a request makes in order of `number`. If a retry comes to one whose answer
  // has been forgotten, `response` stays as it is.
  void WriteStep(const std::string& name, uint64_t generation, const std::string& request_id, int64_t number,
                 google::protobuf::Message& response, core::FunctionRef<void(core::Scope&, core::Editor&)> edit) const;
  // Like Write, for an edit that clears the session.
  void Clear(const auto& request, google::protobuf::Message& response,
             core::FunctionRef<void(core::Scope&, core::Editor&)> edit) const {
    WriteSession(*AcquireToWrite(request.session()), {request.generation(), request.request_id(), {}, true}, response,
                 edit);
  }

  // Gives a call that has committed a part of its work the whole of the server's time limit for the next.
  void RestartClock() const { exchange_.RestartClock(); }

 private:
  void ReadSession(const std::string& name, uint64_t generation, core::FunctionRef<void(core::Scope&)> read) const;
  void ReadOrBuildSession(const std::string& name, uint64_t generation, google::protobuf::Message& response,
                          core::FunctionRef<void(core::Scope&)> read) const;
  void WriteSession(core::Session& session, core::Session::WriteRequest request, google::protobuf::Message& response,
                    core::FunctionRef<void(core::Scope&, core::Editor&)> edit) const;

  core::SessionTable& sessions_;
  const Caller& caller_;
  const core::Cancellation& cancellation_;
  Exchange& exchange_;
  Serving serving_;
};

}  // namespace tensord::server
