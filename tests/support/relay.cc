#include "tests/support/relay.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <string_view>

namespace tensord::testing {
namespace {

using namespace std::string_literals;

constexpr int kPollMs = 1;
constexpr std::size_t kFrameHeader = 9;  // Three bytes of length, the type, the flags and four of the stream's id.
constexpr char kDataFrame = 0;

int NewSocket() { return Checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"); }

sockaddr_in Loopback(int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

std::string Listen(int listener) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof(address);
  Checked(bind(listener, reinterpret_cast<sockaddr*>(&address), size), "bind");
  Checked(listen(listener, 1), "listen");
  Checked(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

bool Send(int to, std::string_view bytes) {
  return send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

bool Receive(int from, std::string& bytes) {
  std::array<char, 1 << 16> buffer{};
  const ssize_t count = recv(from, buffer.data(), buffer.size(), 0);
  if (count > 0) bytes.append(buffer.data(), count);
  return count > 0;
}

std::size_t PayloadSize(std::string_view frame) {
  std::size_t size = 0;
  for (const char byte : frame.substr(0, 3)) size = size << 8 | static_cast<unsigned char>(byte);
  return size;
}

// RST_STREAM with INTERNAL_ERROR, for the stream of `frame`.
std::string ResetOf(const std::string& frame) { return "\0\0\4\3\0"s + frame.substr(5, 4) + "\0\0\0\2"s; }

}  // namespace

Relay::Relay(const std::string& server_address)
    : server_port_(std::stoi(server_address.substr(server_address.rfind(':') + 1))),
      listener_(NewSocket()),
      address_(Listen(listener_.get())),
      thread_([this](const std::stop_token& stop) { Serve(stop); }) {}

void Relay::Serve(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    pollfd waiting{.fd = listener_.get(), .events = POLLIN, .revents = 0};
    if (poll(&waiting, 1, kPollMs) <= 0) continue;
    const FileDescriptor client(Checked(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
    const FileDescriptor server(NewSocket());
    const int on = 1;
    for (const int end : {client.get(), server.get()}) setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    const sockaddr_in address = Loopback(server_port_);
    if (connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) {
      Pass(client.get(), server.get(), stop);
    }
  }
}

void Relay::Pass(int client, int server, const std::stop_token& stop) {
  std::string answers;
  while (!stop.stop_requested()) {
    if (std::chrono::steady_clock::now() >= hang_up_at_.load()) {
      hang_up_at_ = kNever;
      ++breaks_;
      return;
    }
    std::array<pollfd, 2> ends{{{client, POLLIN, 0}, {server, POLLIN, 0}}};
    poll(ends.data(), ends.size(), kPollMs);
    std::string requests;
    if (ends[0].revents != 0 && !(Receive(client, requests) && (muted_ || Send(server, requests)))) return;
    if (ends[1].revents != 0 && !(Receive(server, answers) && PassFrames(answers, client))) return;
  }
}

bool Relay::PassFrames(std::string& answers, int client) {
  while (answers.size() >= kFrameHeader + PayloadSize(answers)) {
    const std::string frame = answers.substr(0, kFrameHeader + PayloadSize(answers));
    answers.erase(0, frame.size());
    if (frame[3] == kDataFrame) allowance_ -= std::ssize(frame);
    if (allowance_ < 0) {
      allowance_ = kUnlimited;
      ++breaks_;
      if (how_ == Break::kResetStream) Send(client, ResetOf(frame));
      return false;
    }
    if (!Send(client, frame)) return false;
  }
  return true;
}

}  // namespace tensord::testing
