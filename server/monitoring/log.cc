#include "server/monitoring/log.h"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include "common/ascii.h"

namespace tensord::server {
namespace {

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels.at(static_cast<std::size_t>(level));
}

struct Output {
  Output() { Use(LogFormat::kText); }

  void Use(LogFormat chosen) {
    format = chosen;
    logger.set_pattern(chosen == LogFormat::kJson ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})"
                                                  : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                       spdlog::pattern_time_type::utc);
  }

  spdlog::logger logger{"tensord", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  std::atomic<LogFormat> format;
};

Output& TheOutput() {
  static auto* const output = new Output();  // Never destroyed: gRPC's threads may log while the process exits.
  return *output;
}

// JSON lets these stand, but terminals and line splitters act on them: C1 controls, U+2028 to U+202E, U+2066 to U+2069.
bool HasUnicodeControls(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto within = [&](std::string_view first, std::string_view last) {
      return text >= first && text.substr(0, last.size()) <= last;
    };
    if (within("\x7f", "\x7f") || within("\xc2\x80", "\xc2\x9f") || within("\xe2\x80\xa8", "\xe2\x80\xae") ||
        within("\xe2\x81\xa6", "\xe2\x81\xa9")) {
      return true;
    }
  }
  return false;
}

// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/HasUnicodeControls(text),
                                   nlohmann::json::error_handler_t::replace);
}

bool IsOneWord(std::string_view text) {
  return std::ranges::all_of(text,
                             [](char c) { return IsPrintable(c) && c != ' ' && c != '"' && c != '=' && c != '\\'; });
}

std::string Spell(std::string_view text, LogFormat format) {
  return format == LogFormat::kText && IsOneWord(text) ? std::string(text) : JsonString(text);
}

std::string Spell(std::int64_t number, LogFormat /*format*/) { return fmt::to_string(number); }

std::string Spell(double number, LogFormat /*format*/) {
  return std::isfinite(number) ? fmt::to_string(number) : "null";
}

}  // namespace

void SetLogLevel(LogLevel level) { TheOutput().logger.set_level(ToSpdlog(level)); }

void SetLogFormat(LogFormat format) { TheOutput().Use(format); }

bool IsLogged(LogLevel level) { return TheOutput().logger.should_log(ToSpdlog(level)); }

void LogLine(LogLevel level, std::string_view message, std::span<const LogField> fields) {
  if (!IsLogged(level)) return;
  const LogFormat format = TheOutput().format;
  const bool json = format == LogFormat::kJson;

  const std::string quoted = JsonString(message);
  std::string line = json ? R"("message":)" + quoted : quoted.substr(1, quoted.size() - 2);
  for (const LogField& field : fields) {
    if (const auto* text = std::get_if<std::string_view>(&field.value); text != nullptr && text->empty()) continue;
    const std::string value = std::visit([&](auto held) { return Spell(held, format); }, field.value);
    line += json ? fmt::format(R"(,"{}":{})", field.name, value) : fmt::format(" {}={}", field.name, value);
  }
  TheOutput().logger.log(ToSpdlog(level), std::string_view(line));
}

}  // namespace tensord::server
