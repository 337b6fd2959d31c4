#include "server/stores/postgres_url.h"

#include <libpq-fe.h>

#include <memory>

#include "core/base/error.h"

namespace tensord::server {

bool IsPostgresUrl(std::string_view text) {
  return text.starts_with("postgresql://") || text.starts_with("postgres://");
}

std::string DescribePostgresUrl(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(PQconninfoParse(url.c_str(), nullptr),
                                                                               PQconninfoFree);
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
        "the URL is malformed; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?PARAMETER=VALUE, and "
        "percent-encode any @, / or % in the password");
  }
  return place;
}

}  // namespace tensord::server
