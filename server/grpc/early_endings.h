#pragma once

namespace tensord::server {

// gRPC resets the stream of a call that ends while its client may still send. HAProxy 2.6 passes that on as a
// cancellation, which clients put in place of the status. From now on the client is left to end such a stream, as those
// of gRPC do once they have the status, and what it sends until then is dropped. The process must make no calls itself.
void LetClientsEndTheirStreams();

}  // namespace tensord::server
