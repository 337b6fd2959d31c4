#pragma once

#include <string>
#include <string_view>

// A URL may hold a password, so nothing here repeats one.
namespace tensord::server {

bool IsPostgresUrl(std::string_view text);

// "HOST:PORT/DATABASE", as far as the URL says. Throws core::Error(kInvalidArgument) if it is malformed.
std::string DescribePostgresUrl(const std::string& url);

}  // namespace tensord::server
