#include "server/stores/postgres_url.h"

#include <libpq-fe.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "core/base/error.h"

namespace tensord::server {
namespace {

using UrlOptions = std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)>;

// What libpq has against the URL. That quotes parts of it.
std::optional<std::string> ComplaintAbout(const std::string& url) {
  char* text = nullptr;
  const UrlOptions options(PQconninfoParse(url.c_str(), &text), PQconninfoFree);
  const std::unique_ptr<char, void (*)(void*)> complaint(text, PQfreemem);
  if (!complaint) return std::nullopt;
  const std::string_view line = complaint.get();
  return std::string(line.substr(0, line.find_last_not_of('\n') + 1));
}

// In a malformed URL, nothing tells for sure where a password ends, so this hides as much as could be one.
std::string WithoutPasswords(std::string url) {
  constexpr std::string_view kParameter = "password=";
  const std::size_t start = url.find("//") + 2;
  const std::size_t colon = url.find(':', start);
  const std::size_t parameter = url.find(kParameter);
  std::size_t end = url.rfind('@');
  if (end == std::string::npos && url[start] != '[') end = std::min(url.find_first_of("/?", start), url.size());
  if (parameter != std::string::npos) url.replace(parameter + kParameter.size(), std::string::npos, "***");
  if (colon < std::min(end, parameter) && end != std::string::npos) url.replace(colon + 1, end - colon - 1, "***");
  return url;
}

// In libpq's words, less any quotation of what may be a password.
std::string WhyRejected(const std::string& url) {
  if (const std::optional<std::string> complaint = ComplaintAbout(WithoutPasswords(url))) return *complaint;
  std::string complaint = ComplaintAbout(url).value_or("");
  complaint.erase(std::min(complaint.find('"'), complaint.size()));
  complaint.erase(complaint.find_last_not_of(": ") + 1);
  return complaint + ", in or after the password";
}

}  // namespace

bool IsPostgresUrl(std::string_view text) {
  return text.starts_with("postgresql://") || text.starts_with("postgres://");
}

std::string DescribePostgresUrl(const std::string& url) {
  const UrlOptions options(PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  const auto value_of = [&](std::string_view keyword) -> std::string_view {
    for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr; ++option) {
      if (option->keyword == keyword && option->val != nullptr) return option->val;
    }
    return "";
  };
  const std::string_view port = value_of("port");
  std::string place = fmt::format("{}{}{}/{}", value_of("host"), port.empty() ? "" : ":", port, value_of("dbname"));
  // An @ there is the sign of a password that was cut in two, and libpq's errors would show the pieces.
  if (!options || place.find('@') != std::string::npos || port.find_first_not_of("0123456789,") != std::string::npos) {
    throw core::InvalidArgument(
        "the URL is malformed ({}); write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?PARAMETER=VALUE, and "
        "percent-encode any @, / or % in the password",
        options ? "its port is no number, or it has an @ too many" : WhyRejected(url));
  }
  return place;
}

}  // namespace tensord::server
