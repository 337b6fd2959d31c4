#include "server/monitoring/status_pages.h"

#include <civetweb.h>

#include <array>
#include <exception>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "server/monitoring/log.h"

namespace tensord::server {
namespace {

struct Page {
  int status;
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
};

Page Route(const StatusPages::Sources& sources, std::string_view method, std::string_view path) {
  if (method != "GET" && method != "HEAD") return {405, "use GET\n"};
  if (path == "/metrics") return {200, sources.metrics(), "text/plain; version=0.0.4; charset=utf-8"};
  if (path == "/healthz") return {200, "ok\n"};
  if (path == "/readyz") return sources.ready() ? Page{200, "ready\n"} : Page{503, "not ready\n"};
  return {404, "not found; the pages are /metrics, /healthz and /readyz\n"};
}

// Returns the status that it sent. Civetweb is C, so no exception may leave.
int Answer(mg_connection* connection) noexcept {
  try {
    const mg_request_info& request = *mg_get_request_info(connection);
    const std::string_view method = request.request_method;
    const Page page = Route(*static_cast<const StatusPages::Sources*>(request.user_data), method,
                            request.local_uri != nullptr ? request.local_uri : "");
    const std::string response = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nAllow: GET, HEAD\r\nConnection: close\r\n\r\n{}",
        page.status, mg_get_response_code_text(connection, page.status), page.content_type, page.body.size(),
        method == "HEAD" ? std::string_view() : page.body);
    mg_write(connection, response.data(), response.size());
    return page.status;
  } catch (const std::exception& error) {
    mg_send_http_error(connection, 500, "%s", error.what());
    return 500;
  }
}

}  // namespace

StatusPages::StatusPages(Address address, Sources sources)
    : address_(std::move(address)), sources_(std::move(sources)), http_(nullptr, mg_stop) {
  const std::string listen = address_.ToString();
  auto settings = std::to_array<const char*>(
      {"listening_ports", listen.c_str(), "num_threads", "32", "request_timeout_ms", "2000", nullptr});
  const mg_callbacks callbacks{.begin_request = Answer};
  http_.reset(mg_start(&callbacks, &sources_, settings.data()));

  mg_server_port bound{};
  if (!http_ || mg_get_server_ports(http_.get(), 1, &bound) != 1) {
    throw std::runtime_error(fmt::format(
        "cannot serve metrics on {}: the port is in use, or the address is not this machine's; change --metrics-listen",
        listen));
  }
  address_.port = bound.port;
}

}  // namespace tensord::server
