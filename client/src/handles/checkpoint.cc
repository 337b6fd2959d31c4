// The calls of CheckpointService, by savers and by sessions.

#include "tensord/checkpoint.h"

#include <exception>
#include <iostream>

#include "client/src/files/checkpoint_transfer.h"
#include "client/src/graph/object_call.h"
#include "client/src/graph/session_call.h"
#include "client/src/graph/temporary_name.h"
#include "tensord/session.h"

namespace tensord {
namespace {

using internal::CheckpointRoute;
using internal::ObjectCall;
using internal::TemporaryName;

CheckpointRoute RouteOf(const Object& root, const auto& options) {
  return {*TermOf(root)->session, options.storage, options.progress, options.timeout};
}

v1::SaveCheckpointRequest SaveRequest(const Object& root, std::string_view prefix, const auto& options) {
  v1::SaveCheckpointRequest request;
  request.set_generation(TermOf(root)->generation);
  request.set_root(root.name());
  request.set_prefix(std::string(prefix));
  request.set_name_based(options.name_based);
  request.set_for_keras(options.for_keras);
  request.set_drop_unsupported(options.drop_unsupported);
  return request;
}

void WarnIfPartial(const TemporaryName& status, const std::function<void(const std::string&)>& on_warning) {
  try {
    internal::SessionCall<v1::GetLoadStatusRequest> call(status.session(), internal::kLongestCleanUp);
    call->set_status(status.text());
    const std::string warning = call.Send<v1::GetLoadStatusResponse>().status().warning();
    if (warning.empty()) return;
    if (on_warning) return on_warning(warning);
    std::cerr << "tensord: warning: " + warning + "; call ExpectPartial if that is meant\n";
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the session is gone, and this is a destructor.
  }
}

LoadStatus Load(const Object& root, std::string_view prefix, const RestoreOptions& options, bool create_save_counter) {
  std::shared_ptr<TemporaryName> name;
  v1::LoadStatus status;
  WithCheckpoint(RouteOf(root, options), std::string(prefix),
                 [&](const std::string& on_server, const std::string& meant) {
                   name = std::make_shared<TemporaryName>(TermOf(root)->session, "status_");
                   ObjectCall<v1::RestoreCheckpointRequest> call(TermOf(root)->session, options.timeout);
                   call->set_root(call.PathOf(root));
                   // Only Session::AsObject gives a root with no generation, and so one that may be yet to come.
                   call->set_root_must_exist(TermOf(root)->generation != 0);
                   call->set_prefix(on_server);
                   call->set_alias(meant);
                   call->set_create_save_counter(create_save_counter);
                   if (options.require) call->set_require(static_cast<v1::LoadAssertion>(*options.require));
                   call->set_keep_status_as(name->text());
                   call->set_expect_partial(options.expect_partial);
                   call->set_defer(options.defer);
                   status = call.Send<v1::RestoreCheckpointResponse>().status();
                 });
  const auto kind = static_cast<LoadKind>(status.kind());
  if (status.warning().empty()) return {name, kind};
  // Until the status goes, the caller may yet expect this, or add what is lacking.
  const auto warn = [name, on_warning = options.on_warning](const TemporaryName*) { WarnIfPartial(*name, on_warning); };
  return {std::shared_ptr<const TemporaryName>(name.get(), warn), kind};
}

CheckpointMetadata DecodeMetadata(const v1::ObjectMetadataResponse& response) {
  CheckpointMetadata metadata;
  for (const v1::SavedObject& object : response.objects()) {
    auto& attributes = metadata.objects.emplace_back().attributes;
    for (const auto& attribute : object.attributes()) {
      attributes.push_back({attribute.name(), attribute.full_name(), attribute.key()});
    }
  }
  for (const v1::ObjectEdge& edge : response.edges()) {
    metadata.objects.at(edge.parent()).children.push_back({edge.name(), edge.child()});
  }
  for (const v1::ObjectSlot& slot : response.slots()) {
    metadata.objects.at(slot.optimizer()).slots.push_back({slot.variable(), slot.name(), slot.slot()});
  }
  for (const v1::CheckpointEntry& entry : response.entries()) {
    metadata.entries.push_back(
        {entry.key(), entry.dtype(), {entry.shape().begin(), entry.shape().end()}, entry.supported()});
  }
  for (const std::string& line : response.lines()) metadata.text += line + '\n';
  return metadata;
}

}  // namespace

std::string Checkpoint::Write(std::string_view prefix, const WriteOptions& options) const {
  return SaveCheckpoint(RouteOf(root_, options), SaveRequest(root_, prefix, options)).prefix();
}

std::string Checkpoint::Save(std::string_view prefix, const SaveOptions& options) const {
  v1::SaveCheckpointRequest request = SaveRequest(root_, prefix, options);
  request.set_numbered(true);
  request.set_max_to_keep(options.max_to_keep);
  return SaveCheckpoint(RouteOf(root_, options), std::move(request)).prefix();
}

LoadStatus Checkpoint::Read(std::string_view prefix, const RestoreOptions& options) const {
  return Load(root_, prefix, options, /*create_save_counter=*/false);
}

LoadStatus Checkpoint::Restore(std::string_view prefix, const RestoreOptions& options) const {
  return Load(root_, prefix, options, /*create_save_counter=*/true);
}

std::string Saver::Save(std::string_view prefix, const WriteOptions& options) const {
  return Checkpoint(root_).Write(prefix, options);
}

LoadStatus Saver::Restore(std::string_view prefix, const RestoreOptions& options) const {
  return Checkpoint(root_).Read(prefix, options);
}

Saver SaverWithOpCaching(const Object& root) { return {root, nullptr}; }

Saver FrozenSaver(const Object& root) {
  const auto name = std::make_shared<TemporaryName>(TermOf(root)->session, "saver_");
  ObjectCall<v1::CreateFrozenSaverRequest> call(root);
  call->set_root(call.PathOf(root));
  call->set_name(name->text());
  return {call.HandleOf(call.Send<v1::CreateFrozenSaverResponse>().saver()), name};
}

CheckpointMetadata Session::ObjectMetadata(std::string_view prefix, const MetadataOptions& options) const {
  return DecodeMetadata(
      internal::ReadMetadata({*remote_, options.storage, options.progress, timeout_}, std::string(prefix)));
}

std::vector<CheckpointMetadata::Entry> Session::ListVariables(std::string_view prefix,
                                                              const MetadataOptions& options) const {
  const CheckpointRoute route{*remote_, options.storage, options.progress, timeout_};
  return DecodeMetadata(internal::ReadMetadata(route, std::string(prefix), /*entries_only=*/true)).entries;
}

std::string Session::LatestCheckpoint(std::string_view folder, Storage storage) const {
  return internal::FindLatest({*remote_, storage, {}, timeout_}, std::string(folder)).prefix();
}

std::int64_t Session::CancelDeferredRestores(const Expression& root) const {
  ObjectCall<v1::CancelDeferredRestoresRequest> call(remote_, timeout_);
  call->set_root(call.PathOf(root));
  return call.Send<v1::CancelDeferredRestoresResponse>().cancelled_count();
}

}  // namespace tensord
