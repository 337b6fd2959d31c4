#pragma once

namespace tensord::server {

// Sends what gRPC and protobuf log to our own log. Left alone they write lines of their own form to standard error, and
// protobuf does so for each request that is not UTF-8.
void ForwardLibraryLogs();

}  // namespace tensord::server
