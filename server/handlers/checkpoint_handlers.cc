#include "server/handlers/checkpoint_handlers.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/language/lexer.h"
#include "core/objects/checkpoint/encoding.h"
#include "core/session/objects/restore.h"
#include "core/session/objects/save.h"
#include "server/handlers/evaluation.h"
#include "server/handlers/object_codec.h"
#include "server/handlers/paging.h"

namespace tensord::server {
namespace {

using core::InvalidArgument;
using core::LoadAssertion;
using core::LoadReport;
using core::ObjectId;
using core::ObjectKind;
using core::Scope;
using Texts = google::protobuf::RepeatedPtrField<std::string>;

ObjectId FindRoot(ObjectEdit& edit, const std::string& expression) {
  const ObjectId root = edit.Find(expression, "root");
  if (const ObjectKind kind = edit[root].kind; kind == ObjectKind::kVariable || kind == ObjectKind::kLoadStatus) {
    throw InvalidArgument("the root is {}; give an object that leads to the variables", Describe(kind));
  }
  return root;
}

ObjectId FindStatus(Scope& scope, const std::string& expression) {
  core::ObjectGraph objects = scope.state().objects;
  const ObjectId status = DecodeObject(scope, objects, expression, "status");
  if (objects[status].kind != ObjectKind::kLoadStatus) {
    throw InvalidArgument("the status is {}; give the name that a restore's status was kept as",
                          Describe(objects[status].kind));
  }
  return status;
}

LoadAssertion DecodeAssertion(v1::LoadAssertion assertion) {
  if (assertion == v1::LOAD_ASSERTION_UNSPECIFIED || !v1::LoadAssertion_IsValid(assertion)) {
    throw InvalidArgument("{} is no assertion; give one of LoadAssertion", static_cast<int>(assertion));
  }
  return static_cast<LoadAssertion>(assertion);
}

void EncodeStatus(const LoadReport& report, RowPager pager, uint64_t generation, v1::LoadStatus& status) {
  status.set_generation(generation);
  status.set_kind(static_cast<v1::LoadKind>(report.manifest().kind()));
  status.set_prefix(report.manifest().prefix());

  for (const int64_t node : report.missing()) {
    pager.Offer(*status.mutable_missing(), [&](std::string& key) { key = report.MissingKey(node); });
  }
  status.set_missing_count(std::ssize(report.missing()));
  const auto list = [&](LoadReport::Fate fate, Texts* keys) {
    for (const std::string_view key : report.Keys(fate)) pager.OfferText(*keys, key);
    return std::ssize(report.Keys(fate));
  };
  status.set_unused_count(list(LoadReport::Fate::kUnused, status.mutable_unused()));
  status.set_deferred_count(list(LoadReport::Fate::kDeferred, status.mutable_deferred()));
  status.set_skipped_count(list(LoadReport::Fate::kSkipped, status.mutable_skipped()));
  status.set_restored_count(list(LoadReport::Fate::kRestored, status.mutable_restored()));
  status.set_next_page_token(pager.NextPageToken());

  status.set_consumed(report.Holds(LoadAssertion::kConsumed));
  status.set_existing_objects_matched(report.Holds(LoadAssertion::kExistingObjectsMatched));
  status.set_nontrivial_match(report.Holds(LoadAssertion::kNontrivialMatch));
  status.set_warning(report.Warning());
}

void EncodeSavedGraph(const core::SavedGraph& graph, RowPager& pager, v1::ObjectMetadataResponse& response) {
  for (const core::SavedNode& node : graph.nodes) {
    pager.Offer(*response.mutable_objects(), [&](v1::SavedObject& object) {
      for (const auto& [name, full_name, key] : node.attributes) {
        v1::SavedObject::Attribute& attribute = *object.add_attributes();
        attribute.set_name(name);
        attribute.set_full_name(full_name);
        attribute.set_key(key);
      }
    });
  }
  EncodeLinks(graph, pager, *response.mutable_edges(), *response.mutable_slots());
}

void EncodeEntries(const core::Bundle& bundle, RowPager& pager, v1::ObjectMetadataResponse& response) {
  for (const core::BundleEntry& entry : bundle.entries()) {
    if (entry.key == core::kObjectGraphKey) continue;
    pager.Offer(*response.mutable_entries(), [&](v1::CheckpointEntry& message) {
      message.set_key(entry.key);
      message.set_dtype(entry.dtype_name);
      message.mutable_shape()->Assign(entry.sizes.begin(), entry.sizes.end());
      message.set_supported(entry.dtype.has_value());
    });
  }
}

void EncodeLines(std::string_view text, RowPager& pager, Texts& lines) {
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size());
    pager.OfferText(lines, text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
}

}  // namespace

void SaveCheckpoint(const Call& call, const v1::SaveCheckpointRequest& request, v1::SaveCheckpointResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const core::SaveOptions options{.prefix = request.prefix(),
                                    .numbered = request.numbered(),
                                    .max_to_keep = request.max_to_keep(),
                                    .name_based = request.name_based(),
                                    .expiry = core::ExpiryAfter(request.ttl_seconds()),
                                    .for_keras = request.for_keras(),
                                    .drop_unsupported = request.drop_unsupported()};
    const core::Saved saved = core::SaveCheckpoint(edit.objects, FindRoot(edit, request.root()), options, [&] {
      return call.AcquireToWrite(request.session())->NewBlob(call.cancellation());
    });
    response.set_prefix(saved.prefix);
    response.mutable_written_files()->Assign(saved.written_files.begin(), saved.written_files.end());
    response.mutable_deleted_files()->Assign(saved.deleted_files.begin(), saved.deleted_files.end());
    response.mutable_dropped_prefixes()->Assign(saved.dropped_prefixes.begin(), saved.dropped_prefixes.end());
    response.set_save_counter(saved.save_counter);
    response.set_variable_count(saved.variable_count);
    response.set_bytes(saved.bytes);
    CheckDeliverable(response);
  });
}

void RestoreCheckpoint(const Call& call, const v1::RestoreCheckpointRequest& request,
                       v1::RestoreCheckpointResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const core::State& state = edit.scope.state();
    const bool builds = !request.root_must_exist() && !request.prefix().empty() && core::IsIdentifier(request.root()) &&
                        state.names.Find(request.root()) == nullptr;
    state.CheckFree(request.keep_status_as());
    core::RestoreOptions options{.prefix = request.prefix(),
                                 .create_save_counter = request.create_save_counter(),
                                 .keep_status = request.has_keep_status_as(),
                                 .expect_partial = request.expect_partial(),
                                 .defer = !request.has_defer() || request.defer(),
                                 .alias = request.alias()};
    if (request.require() != v1::LOAD_ASSERTION_UNSPECIFIED) options.require = DecodeAssertion(request.require());

    const core::Restored restored =
        core::RestoreCheckpoint(edit.objects, builds ? core::kNoObject : FindRoot(edit, request.root()), options);
    if (builds) edit.objects.Name(request.root(), restored.root);
    response.set_created(builds);
    v1::LoadStatus& status = *response.mutable_status();
    if (options.keep_status) status.set_name(edit.objects.Name(request.keep_status_as(), restored.status));
    EncodeStatus(*restored.report, RowPager(""), state.generation, status);
    CheckDeliverable(response);
  });
}

void LatestCheckpoint(const Call& call, const v1::LatestCheckpointRequest& request,
                      v1::LatestCheckpointResponse& response) {
  call.Read(request, [&](Scope& scope) {
    const auto [latest, all] = ListCheckpoints(scope.state().files, request.directory(), scope.resources());
    response.set_prefix(latest);
    response.mutable_all_prefixes()->Assign(all.end() - std::min(std::ssize(all), kLargestPage), all.end());
  });
}

void ObjectMetadata(const Call& call, const v1::ObjectMetadataRequest& request, v1::ObjectMetadataResponse& response) {
  call.Read(request, [&](Scope& scope) {
    RowPager pager(request.page_token());
    const core::Resources& resources = scope.resources();
    const auto bundle = OpenCheckpoint(scope.state().files, request.prefix(), resources);
    response.set_name_based(bundle->Find(core::kObjectGraphKey) == nullptr);
    if (request.entries_only()) {
      EncodeEntries(*bundle, pager, response);
    } else if (response.name_based()) {
      throw InvalidArgument("the checkpoint {} is name-based and has no objects; list its variables instead",
                            core::QuotedName(request.prefix()));
    } else {
      const auto manifest = core::Manifest::Of(*bundle, resources);
      EncodeSavedGraph(manifest->graph(), pager, response);
      EncodeEntries(*bundle, pager, response);
      EncodeLines(PrintSavedGraph(manifest->graph(), *bundle, resources), pager, *response.mutable_lines());
    }
    response.set_next_page_token(pager.NextPageToken());
  });
}

void CreateFrozenSaver(const Call& call, const v1::CreateFrozenSaverRequest& request,
                       v1::CreateFrozenSaverResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const ObjectId saver = edit.objects.Freeze(FindRoot(edit, request.root()));
    const std::string name = edit.objects.Name(request.name(), saver);
    edit.Encode(saver, name, *response.mutable_saver());
  });
}

void GetLoadStatus(const Call& call, const v1::GetLoadStatusRequest& request, v1::GetLoadStatusResponse& response) {
  call.Read(request, [&](Scope& scope) {
    EncodeStatus(ReportOn(scope.state(), FindStatus(scope, request.status()), scope.resources()),
                 RowPager(request.page_token()), scope.state().generation, *response.mutable_status());
    response.mutable_status()->set_name(request.status());
  });
}

void AssertLoad(const Call& call, const v1::AssertLoadRequest& request, v1::AssertLoadResponse& /*response*/) {
  call.Read(request, [&](Scope& scope) {
    const LoadAssertion assertion = DecodeAssertion(request.assertion());
    ReportOn(scope.state(), FindStatus(scope, request.status()), scope.resources()).Assert(assertion);
  });
}

void ExpectPartial(const Call& call, const v1::ExpectPartialRequest& request, v1::ExpectPartialResponse& response) {
  call.Write(request, response, [&](Scope& scope, core::Editor& editor) {
    const ObjectId status = FindStatus(scope, request.status());
    core::Load load = editor.loads()[status];
    load.expect_partial = true;
    editor.loads().Put(status, std::move(load));
  });
}

void InitializeOrRestore(const Call& call, const v1::InitializeOrRestoreRequest& request,
                         v1::InitializeOrRestoreResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    response.set_initialized_count(core::InitializeOrRestore(edit.objects, FindStatus(edit.scope, request.status())));
  });
}

void CancelDeferredRestores(const Call& call, const v1::CancelDeferredRestoresRequest& request,
                            v1::CancelDeferredRestoresResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    response.set_cancelled_count(
        core::CancelDeferredRestores(edit.objects.editor(), edit.Find(request.root(), "root")));
  });
}

}  // namespace tensord::server
