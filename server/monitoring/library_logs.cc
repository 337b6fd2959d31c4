#include "server/monitoring/library_logs.h"

#include <google/protobuf/stubs/common.h>
#include <grpcpp/grpcpp.h>

#include <mutex>
#include <string>

#include "server/monitoring/log.h"

// Each library had a hook of its own until it moved to Abseil's log: protobuf with version 22, and gRPC with 1.65.
#if GOOGLE_PROTOBUF_VERSION < 4022000
#include <google/protobuf/stubs/logging.h>
#else
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink.h>
#include <absl/log/log_sink_registry.h>
#endif

namespace tensord::server {
namespace {

#if GRPC_CPP_VERSION_MINOR < 65
void HookGrpc() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    Log(entry->severity == GPR_LOG_SEVERITY_ERROR ? LogLevel::kWarning : LogLevel::kInfo, "gRPC: {}", entry->message);
  });
}
#else
void HookGrpc() {}
#endif

#if GOOGLE_PROTOBUF_VERSION < 4022000
void HookProtobuf() {
  namespace pb = google::protobuf;
  pb::SetLogHandler([](pb::LogLevel level, const char* /*file*/, int /*line*/, const std::string& message) {
    Log(level == pb::LOGLEVEL_FATAL ? LogLevel::kError : LogLevel::kInfo, "protobuf: {}", message);
  });
}
#else
class AbseilSink final : public absl::LogSink {
  void Send(const absl::LogEntry& entry) override {
    const bool protobuf = entry.source_filename().find("google/protobuf") != absl::string_view::npos;
    LogLevel level = protobuf ? LogLevel::kInfo : LogLevel::kWarning;
    if (entry.log_severity() < absl::LogSeverity::kError) level = LogLevel::kDebug;
    if (entry.log_severity() > absl::LogSeverity::kError) level = LogLevel::kError;
    Log(level, "{}: {}", protobuf ? "protobuf" : "gRPC", std::string(entry.text_message()));
  }
};

void HookProtobuf() {
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfinity);
  static auto* const sink = new AbseilSink();  // Never destroyed: gRPC's threads may log while the process exits.
  absl::AddLogSink(sink);
}
#endif

}  // namespace

void ForwardLibraryLogs() {
  static std::once_flag once;
  std::call_once(once, [] {
    HookGrpc();
    HookProtobuf();
  });
}

}  // namespace tensord::server
