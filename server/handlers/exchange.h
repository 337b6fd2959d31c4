#pragma once

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace tensord::server {

// The messages of one RPC, in both directions. It charges each for as long as it is in the server. Every method throws
// core::Error if a message is refused, the client has gone or the call's time is up.
class Exchange {
 public:
  using Message = google::protobuf::Message;

  virtual ~Exchange() = default;

  // Fills an empty `request`, or returns false if the client has finished sending. The one before must be gone.
  virtual bool Receive(Message& request) = 0;
  // Makes sure that there is room to send `response`. A write asks before it commits.
  virtual void Reserve(const Message& response) = 0;
  // Frees a large `response` before it waits for the client to take it.
  virtual void Send(Message&& response) = 0;
  // Starts the server's limit on the call's time anew, if there is one.
  virtual void RestartClock() {}
};

}  // namespace tensord::server
