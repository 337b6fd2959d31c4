#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "core/base/allowance.h"
#include "core/session/session_info.h"
#include "server/access/access_options.h"
#include "server/base/flag_values.h"
#include "server/gate/admission.h"
#include "server/monitoring/log.h"

namespace tensord::server {

// The server's flags, checked. docs/server.md describes each.
struct Options {
  bool is_private = false;
  Address listen;
  std::optional<Address> metrics_listen;
  int threads = 0;
  std::int64_t memory_limit = 0;
  std::optional<std::int64_t> tenant_memory_limit;
  std::optional<std::int64_t> session_memory_limit;
  core::Holdings most_holdings;
  core::GraphLimits graph_limits;
  std::int64_t max_plans = 0;
  std::string kernels;
  int max_message_size = 0;
  PlaceLimits calls;
  PlaceLimits streams;
  std::chrono::milliseconds max_call_time{};
  std::chrono::milliseconds keepalive_time{};
  std::chrono::milliseconds shutdown_delay{};
  std::chrono::milliseconds shutdown_grace{};
  LogLevel log_level = LogLevel::kInfo;
  LogFormat log_format = LogFormat::kText;
  AccessOptions access;
  std::string store;
  int store_connections = 0;
  std::string data_dir;
  std::string import_from;
  std::chrono::milliseconds unload_after{};
  std::string model_dir;
  std::chrono::milliseconds model_poll_interval{};
};

// The process should end with this status: help, the version or a usage error has been printed.
struct Exit {
  int status;
};

// Reads each flag from the command line, else from its TENSORD_* environment variable, else takes its default.
std::variant<Options, Exit> ParseOptions(int argc, const char* const* argv);

}  // namespace tensord::server
