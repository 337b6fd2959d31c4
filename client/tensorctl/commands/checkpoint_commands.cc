// The commands for CheckpointService.

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>
#include <optional>

#include "client/src/base/refuse.h"
#include "client/src/files/checkpoint_transfer.h"
#include "client/src/graph/session_call.h"
#include "client/src/graph/temporary_name.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/text/progress_display.h"
#include "client/tensorctl/text/table.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;

constexpr auto kAssertionNames =
    std::to_array<std::string_view>({"consumed", "existing-objects-matched", "nontrivial-match"});
constexpr std::array kAssertions{v1::LOAD_ASSERTION_CONSUMED, v1::LOAD_ASSERTION_EXISTING_OBJECTS_MATCHED,
                                 v1::LOAD_ASSERTION_NONTRIVIAL_MATCH};

constexpr Parameter kRoot{"NAME", "An object, such as m or m[\"encoder\"]", Occurs::kOnce};
constexpr Parameter kStatus{"STATUS", "The name that restore's --keep-status gave", Occurs::kOnce};
constexpr Parameter kOnServer{"--on-server", "Use the session's files, not this machine's"};
constexpr std::string_view kPrefixHelp = "Or one of its files, a folder for its latest, or a SavedModel folder";

internal::CheckpointRoute RouteOf(const Invocation& in, ProgressCallback progress = {}) {
  return {in.session(), in.Has("--on-server") ? Storage::kSession : Storage::kLocal, std::move(progress)};
}

template <class Request>
Request ForStatus(std::string_view name) {
  Request request;
  request.set_status(std::string(name));
  return request;
}

// A row for each key that was not restored.
std::vector<Row> Leftovers(const v1::LoadStatus& status) {
  std::vector<Row> rows;
  for (const std::string& key : status.missing()) rows.push_back({"missing", key});
  for (const std::string& key : status.unused()) rows.push_back({"unused", key});
  for (const std::string& key : status.deferred()) rows.push_back({"deferred", key});
  for (const std::string& key : status.skipped()) rows.push_back({"skipped", key});
  return rows;
}

std::vector<Row> WithWarning(std::vector<Row> rows, const v1::LoadStatus& status) {
  if (!status.warning().empty()) rows.push_back({"warning", status.warning()});
  return rows;
}

int ParseKeep(const std::string& text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || *end != '\0' || count < 1) Refuse("--keep is '{}'; give a count such as 5", text);
  return count;
}

int ParseKeras(const std::string& text) {
  if (text != "2" && text != "3") Refuse("--for-keras is '{}'; give 2 or 3", text);
  return text == "2" ? 2 : 3;
}

void SaveCheckpoint(const Invocation& in) {
  v1::SaveCheckpointRequest request;
  request.set_root(in.Get("NAME"));
  request.set_prefix(in.Get("PREFIX"));
  request.set_numbered(in.Has("--numbered") || in.Has("--keep"));
  if (in.Has("--keep")) request.set_max_to_keep(ParseKeep(in.Get("--keep")));
  request.set_name_based(in.Has("--name-based"));
  if (in.Has("--for-keras")) request.set_for_keras(ParseKeras(in.Get("--for-keras")));
  request.set_drop_unsupported(in.Has("--drop-unsupported"));
  const auto response = SaveCheckpoint(RouteOf(in, ProgressDisplay("downloading").callback()), request);
  in.PrintLine(in.Shown(response).prefix());
}

// A numbered checkpoint has a save_counter that a fresh model lacks. That alone should not fail a strict restore, and
// yet no other checkpoint should give the model one.
v1::RestoreCheckpointResponse RestoreWithCounterIfNeeded(const Invocation& in, v1::RestoreCheckpointRequest request) {
  try {
    return internal::CallSession<v1::RestoreCheckpointResponse>(in.session(), request);
  } catch (const FailedPreconditionError& refusal) {
    if (request.require() == v1::LOAD_ASSERTION_UNSPECIFIED) throw;
    try {
      request.set_create_save_counter(true);
      return internal::CallSession<v1::RestoreCheckpointResponse>(in.session(), request);
    } catch (const Error& error) {
      // A root that can take no counter is no news to a user who asked for none.
      if (error.code() != StatusCode::kFailedPrecondition && error.code() != StatusCode::kInvalidArgument) throw;
      throw FailedPreconditionError(fmt::format("{} (--partial restores what matches)", refusal.what()));
    }
  }
}

void Restore(const Invocation& in) {
  if (in.Get("PREFIX").empty() != in.Has("--no-checkpoint")) Refuse("give either PREFIX or --no-checkpoint");
  if (in.Has("--as") == in.Has("--into")) Refuse("give either --into, for an object that exists, or --as");
  v1::RestoreCheckpointRequest request;
  request.set_root(in.Get(in.Has("--into") ? "--into" : "--as"));
  request.set_root_must_exist(in.Has("--into"));
  const bool may_be_partial = in.Has("--partial") || in.Has("--expect-partial");
  if (!may_be_partial && !in.Has("--no-checkpoint")) request.set_require(v1::LOAD_ASSERTION_CONSUMED);
  request.set_expect_partial(in.Has("--expect-partial"));
  request.set_defer(!in.Has("--no-defer"));

  // Only a status that is kept can give the later pages of its lists.
  std::optional<internal::TemporaryName> temporary;
  v1::RestoreCheckpointResponse response;
  WithCheckpoint(RouteOf(in, ProgressDisplay("uploading").callback()), in.Get("PREFIX"),
                 [&](const std::string& on_server, const std::string& meant) {
                   if (!in.Has("--keep-status")) {
                     temporary.emplace(std::make_shared<internal::RemoteSession>(in.session()), "status_");
                   }
                   request.set_keep_status_as(temporary ? temporary->text() : in.Get("--keep-status"));
                   request.set_prefix(on_server);
                   request.set_alias(meant);
                   response = RestoreWithCounterIfNeeded(in, request);
                 });
  v1::LoadStatus& status = *response.mutable_status();
  if (!status.next_page_token().empty()) {
    status = internal::CallSession<v1::GetLoadStatusResponse>(in.session(),
                                                              ForStatus<v1::GetLoadStatusRequest>(status.name()))
                 .status();
  }
  if (temporary) status.clear_name();

  in.Shown(response);
  in.PrintLine(fmt::format("restored {} {} {}{}", Counted(status.restored_count(), "variable"),
                           response.created() ? "as" : "into", request.root(),
                           status.prefix().empty() ? "" : " from " + status.prefix()));
  // As in the libraries, the warning comes when the status goes. One that is kept shows it, for as long as it holds.
  in.Print(Table(temporary ? Leftovers(status) : WithWarning(Leftovers(status), status)));
  if (temporary && !status.warning().empty()) Invocation::Warn(status.warning() + " (--expect-partial mutes this)");
}

void Latest(const Invocation& in) {
  const v1::LatestCheckpointResponse response = FindLatest(RouteOf(in), in.Get("FOLDER"));
  if (response.prefix().empty()) {
    throw NotFoundError(
        fmt::format("'{}' has no state file; a save with --numbered writes one", in.Get("FOLDER", ".")));
  }
  in.PrintLine(in.Shown(response).prefix());
}

void Metadata(const Invocation& in) {
  const auto response = ReadMetadata(RouteOf(in, ProgressDisplay("uploading").callback()), in.Get("PREFIX"));
  in.Shown(response);
  for (const std::string& line : response.lines()) in.PrintLine(line);
}

void ListVariables(const Invocation& in) {
  const auto response =
      ReadMetadata(RouteOf(in, ProgressDisplay("uploading").callback()), in.Get("PREFIX"), /*entries_only=*/true);
  in.Shown(response);
  std::vector<Row> rows;
  for (const v1::CheckpointEntry& entry : response.entries()) {
    rows.push_back({entry.key(), entry.dtype(), ToString(Shape(entry.shape().begin(), entry.shape().end()))});
  }
  in.Print(Table(rows));
}

void Freeze(const Invocation& in) {
  v1::CreateFrozenSaverRequest request;
  request.set_root(in.Get("NAME"));
  request.set_name(in.Get("--as"));
  in.PrintLine(in.Call<v1::CreateFrozenSaverResponse>(request).saver().expression());
}

void Status(const Invocation& in) {
  const v1::LoadStatus status =
      in.Call<v1::GetLoadStatusResponse>(ForStatus<v1::GetLoadStatusRequest>(in.Get("STATUS"))).status();
  std::vector<Row> rows = Leftovers(status);
  for (const std::string& key : status.restored()) rows.push_back({"restored", key});
  in.Print(Table(WithWarning(std::move(rows), status)));
}

void Assert(const Invocation& in) {
  const auto* found = std::ranges::find(kAssertionNames, in.Get("ASSERTION"));
  if (found == kAssertionNames.end()) {
    Refuse("'{}' is no assertion; use consumed, existing-objects-matched or nontrivial-match", in.Get("ASSERTION"));
  }
  auto request = ForStatus<v1::AssertLoadRequest>(in.Get("STATUS"));
  request.set_assertion(kAssertions.at(found - kAssertionNames.begin()));
  in.Call<v1::AssertLoadResponse>(request);
}

void ExpectPartial(const Invocation& in) {
  in.Call<v1::ExpectPartialResponse>(ForStatus<v1::ExpectPartialRequest>(in.Get("STATUS")));
}

void InitializeOrRestore(const Invocation& in) {
  const auto request = ForStatus<v1::InitializeOrRestoreRequest>(in.Get("STATUS"));
  in.PrintLine("initialized " +
               Counted(in.Call<v1::InitializeOrRestoreResponse>(request).initialized_count(), "variable"));
}

void CancelDeferred(const Invocation& in) {
  v1::CancelDeferredRestoresRequest request;
  request.set_root(in.Get("NAME"));
  in.PrintLine(std::to_string(in.Call<v1::CancelDeferredRestoresResponse>(request).cancelled_count()));
}

}  // namespace

CommandGroup CheckpointCommands() {
  return {
      "checkpoint",
      "Save, restore and inspect checkpoints in TensorFlow's format",
      {
          {"save",
           "Write PREFIX.index and its data, and print the prefix",
           {kRoot,
            {"PREFIX", "Such as out/model", Occurs::kOnce},
            {"--numbered", "Add 1 to save_counter, write PREFIX-N, and record it in the folder's state file"},
            {.name = "--keep", .help = "As --numbered, and delete all but the newest N", .value = "N"},
            {"--name-based", "Write variables under their own names, with no graph, as TensorFlow 1 does"},
            {.name = "--for-keras", .help = "Give models and optimizers the keys of Keras 2 or 3", .value = "N"},
            {"--drop-unsupported", "Save what was built from a checkpoint, without its tables"},
            kOnServer},
           SaveCheckpoint},
          {"restore",
           "Fill an object's variables, or build the object; a mismatch changes nothing",
           {{"PREFIX", kPrefixHelp},
            {.name = "--into", .help = "The object, which must exist", .value = "NAME"},
            {.name = "--as", .help = "In place of --into: build the object if there is no such name", .value = "NAME"},
            {"--partial", "Restore what matches, and warn of the rest; saved values wait for their edges to be added"},
            {"--expect-partial", "As --partial, but without the warning"},
            {"--no-defer", "With either: let nothing wait"},
            {.name = "--keep-status", .help = "Keep the load status under this name", .value = "STATUS"},
            {"--no-checkpoint", "In place of PREFIX: restore nothing, for a status that only initializes"},
            kOnServer},
           Restore},
          {"latest",
           "Print the newest prefix in a folder's state file",
           {{"FOLDER", "Default: the working folder"}, kOnServer},
           Latest},
          {"metadata",
           "Show a checkpoint's objects, dtypes and shapes",
           {{"PREFIX", kPrefixHelp, Occurs::kOnce}, kOnServer},
           Metadata},
          {"list-variables",
           "List the keys, dtypes and shapes of any checkpoint, name-based ones too",
           {{"PREFIX", kPrefixHelp, Occurs::kOnce}, kOnServer},
           ListVariables},
          {"freeze",
           "Make a saver of what an object leads to now, to save and restore in its place",
           {kRoot, {.name = "--as", .help = "The saver's name. Default: a generated one", .value = "NAME"}},
           Freeze},
          {"status", "List the missing, unused, deferred, skipped and restored keys", {kStatus}, Status},
          {"assert",
           "Fail unless a restore is as complete as this",
           {kStatus,
            {.name = "ASSERTION",
             .help = "consumed, existing-objects-matched or nontrivial-match",
             .occurs = Occurs::kOnce,
             .choices = kAssertionNames}},
           Assert},
          {"expect-partial", "Mute a status's warning about missing and unused values", {kStatus}, ExpectPartial},
          {"initialize-or-restore", "Initialize the variables that were not restored", {kStatus}, InitializeOrRestore},
          {"cancel-deferred", "End the restores that wait on an object, and print how many", {kRoot}, CancelDeferred},
      }};
}

}  // namespace tensord::ctl
