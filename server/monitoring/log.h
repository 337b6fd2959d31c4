#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

namespace tensord::server {

enum class LogLevel : std::uint8_t { kDebug, kInfo, kWarning, kError };
enum class LogFormat : std::uint8_t { kText, kJson };

// A fact about the event that a line reports. It borrows its name and text. One whose text is empty is left out.
struct LogField {
  std::string_view name;  // In snake_case, and never a client's.
  std::variant<std::string_view, std::int64_t, double> value;
};

// Drops lines below `level` from now on. The default is kInfo.
void SetLogLevel(LogLevel level);

// The default is kText.
void SetLogFormat(LogFormat format);

// Whether a line at this level would be written, for callers whose fields take work to gather.
bool IsLogged(LogLevel level);

// Writes one line to standard error, whatever bytes `message` and the values hold. Any thread may call it.
void LogLine(LogLevel level, std::string_view message, std::span<const LogField> fields = {});

template <class... Args>
void Log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
  LogLine(level, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace tensord::server
