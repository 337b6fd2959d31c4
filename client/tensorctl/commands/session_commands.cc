// The commands for SessionService.

#include <fmt/core.h>

#include "client/src/base/refuse.h"
#include "client/src/graph/codec.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/table.h"

namespace tensord::ctl {
namespace {

constexpr Parameter kSessionName{.name = "NAME", .help = "Default: that of --session"};

template <class Request>
Request ForNamedSession(const Invocation& in) {
  // An unset shell variable must not get some other session cleared or deleted.
  if (in.Has("NAME") && in.Get("NAME").empty()) internal::Refuse("NAME is empty; give a session's name");
  Request request;
  request.set_session(in.Get("NAME"));
  return request;
}

Row SessionHeadings() { return {"name", "names", "variables", "bytes", "idle_timeout", "ephemeral"}; }

Row SessionCells(const SessionInfo& info) {
  return {info.name,
          std::to_string(info.name_count),
          std::to_string(info.variable_count),
          std::to_string(info.variable_bytes),
          info.idle_timeout ? fmt::format("{}s", std::chrono::duration<double>(*info.idle_timeout).count()) : "none",
          info.ephemeral ? "true" : "false"};
}

template <class Response>
std::vector<Row> SettingRows(const Response& response) {
  return {{"floatx", response.floatx()},
          {"epsilon", fmt::format("{}", response.epsilon())},
          {"image_data_format", response.image_data_format()}};
}

template <class Response>
void PrintConfig(const Invocation& in, const Response& response) {
  std::vector<Row> rows = SettingRows(response);
  rows.push_back({"backend", response.backend()});
  in.Print(Table(rows));
}

void CreateSession(const Invocation& in) {
  SessionOptions options{.name = in.Get("NAME", in.Get("--session")), .ephemeral = in.Has("--ephemeral")};
  if (in.Has("--idle-timeout")) options.idle_timeout = ParseDuration(in.Get("--idle-timeout"));
  in.PrintLine(in.Call<v1::CreateSessionResponse>(internal::Encode(options)).session());
}

void ListSessions(const Invocation& in) {
  const auto response = in.Call<v1::ListSessionsResponse>(v1::ListSessionsRequest());
  std::vector<Row> rows{SessionHeadings()};
  for (const v1::SessionInfo& info : response.sessions()) rows.push_back(SessionCells(internal::Decode(info)));
  in.Print(Table(rows));
}

void DescribeSession(const Invocation& in) {
  const auto response = in.Call<v1::DescribeSessionResponse>(ForNamedSession<v1::DescribeSessionRequest>(in));
  const Row cells = SessionCells(internal::Decode(response.session()));
  std::vector<Row> rows;
  for (const std::string& heading : SessionHeadings()) rows.push_back({heading, cells[rows.size()]});
  for (const Row& setting : SettingRows(response)) rows.push_back(setting);
  if (const v1::SessionInfo& info = response.session(); info.file_count() > 0) {
    rows.push_back({"files", std::to_string(info.file_count())});
    rows.push_back({"file_bytes", std::to_string(info.file_bytes())});
  }
  in.Print(Table(rows));
  if (!response.tensors().empty()) in.Print("\n" + Table(internal::DecodeAll(response.tensors())));
  std::vector<Row> others;
  for (const std::string& name : response.functions()) others.push_back({name, "function"});
  for (const std::string& name : response.objects()) others.push_back({name, "object"});
  if (!others.empty()) in.Print("\n" + Table(others));
}

void CurrentSession(const Invocation& in) {
  in.PrintLine(in.Call<v1::DescribeSessionResponse>(v1::DescribeSessionRequest()).session().name());
}

void ClearSession(const Invocation& in) {
  in.Call<v1::ClearSessionResponse>(ForNamedSession<v1::ClearSessionRequest>(in));
}

void DeleteSession(const Invocation& in) {
  in.Call<v1::DeleteSessionResponse>(ForNamedSession<v1::DeleteSessionRequest>(in));
}

void GetConfig(const Invocation& in) { PrintConfig(in, in.Call<v1::GetConfigResponse>(v1::GetConfigRequest())); }

void UpdateConfig(const Invocation& in) {
  v1::UpdateConfigRequest request;
  if (in.Has("--floatx")) request.set_floatx(in.Get("--floatx"));
  if (in.Has("--epsilon")) request.set_epsilon(ParseNumber(in.Get("--epsilon")));
  if (in.Has("--image-data-format")) request.set_image_data_format(in.Get("--image-data-format"));
  PrintConfig(in, in.Call<v1::UpdateConfigResponse>(request));
}

void GetUid(const Invocation& in) {
  v1::GetUidRequest request;
  request.set_prefix(in.Get("PREFIX"));
  in.PrintLine(std::to_string(in.Call<v1::GetUidResponse>(request).uid()));
}

void ResetUids(const Invocation& in) { in.Call<v1::ResetUidsResponse>(v1::ResetUidsRequest()); }

}  // namespace

CommandGroup SessionCommands() {
  return {
      "session",
      "Create, list, describe, clear and delete sessions",
      {
          {"create",
           "Create a session and print its name",
           {{.name = "NAME", .help = "Default: that of --session, or else a random one"},
            {.name = "--ephemeral", .help = "The session need not outlive the server"},
            {.name = "--idle-timeout", .help = "Delete the session once unused for this long", .value = "DURATION"}},
           CreateSession},
          {"list", "List the sessions", {}, ListSessions},
          {"describe", "Show a session's settings, tensors, functions and objects", {kSessionName}, DescribeSession},
          {"current", "Print the name of the session that commands act on, if it exists", {}, CurrentSession},
          {"clear", "Drop every name and counter; the settings and files stay", {kSessionName}, ClearSession},
          {"delete", "Drop a session with all that it holds", {kSessionName}, DeleteSession},
      }};
}

CommandGroup ConfigCommands() {
  return {"config",
          "Get and set the session's floatx, epsilon and image data format",
          {
              {"get", "Show the settings", {}, GetConfig},
              {"set",
               "Change the settings that are given, and show all",
               {{.name = "--floatx", .help = "float16, bfloat16, float32 or float64", .value = "DTYPE"},
                {.name = "--epsilon", .help = "The small number that keeps divisions finite", .value = "NUMBER"},
                {.name = "--image-data-format", .help = "channels_first or channels_last", .value = "FORMAT"}},
               UpdateConfig},
          }};
}

CommandGroup UidCommands() {
  return {"uid",
          "Get and reset the counters behind generated names",
          {
              {"get", "Print a prefix's next number, counting from 1", {{"PREFIX", "Default: empty"}}, GetUid},
              {"reset", "Empty the counters", {}, ResetUids},
          }};
}

}  // namespace tensord::ctl
