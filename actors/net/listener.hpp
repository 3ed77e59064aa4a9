#pragma once

// Listening sockets, and the thread that moves their clients' bytes. Nothing outside this folder
// sees Beast, TLS or a client's socket.

#include <chrono>
#include <filesystem>
#include <map>
#include <stdexcept>

#include "actors/net/port.hpp"
#include "config/settings.hpp"

namespace dovetail::net {

struct tcp_address {
  std::string host;
  /// 0 takes any free one.
  std::uint16_t port = 0;
};

/// Only its owner can open it. A socket left there by a killed process is replaced.
struct unix_address {
  std::string path;
};

/// In PEM format. Each connection gets what they hold then, or else the last pair that was good.
struct tls_files {
  std::filesystem::path certificate_chain;
  std::filesystem::path key;
};

enum class framing {
  lines,
  /// HTTP/1, and WebSocket for the requests that the owner accepts as such.
  http,
};

struct listener_limits {
  /// Past this, the connection that has waited longest for its first line or its next request makes
  /// way, so that silent clients shut nobody out. If there is none, the new one is refused.
  std::size_t connections = 0;
  /// For each `opened::address_key`, on this listener. 0 for no limit.
  std::size_t connections_per_address = 0;
  /// Of a line, a request's body or a WebSocket message.
  std::size_t message_bytes = 0;
  /// In place of that, for the body of a request to one of these paths.
  std::map<std::string, std::size_t, std::less<>> body_bytes_by_path;
  std::uint32_t header_bytes = 0;
  /// How many of a connection's `text` events may await `allow_next`.
  std::size_t messages_ahead = 1;
  std::size_t unsent_messages = 0;
  /// A client is closed if it is sent more while this much is waiting. 0 leaves it to the budget.
  std::size_t unsent_bytes = 0;
  /// For a whole request or line to arrive once the last is dealt with, or for a WebSocket's peer
  /// to show life.
  std::chrono::milliseconds idle_time{};
  /// For a handshake, a WebSocket message to arrive once begun, or each megabyte to be sent.
  std::chrono::milliseconds transfer_time{};
};

/// The most that a listener's clients take, counting those that are being refused.
constexpr std::size_t descriptors_for(std::size_t connections) {
  return connections + connections / 4 + 1;
}
/// The most connections that fit into that many descriptors.
constexpr std::size_t connections_within(std::size_t descriptors) {
  return descriptors == 0 ? 0 : (descriptors - 1) * 4 / 5;
}

/// Why a listener sends a client away without asking its owner.
enum class refusal { malformed, too_long, busy };

struct listener_options {
  std::variant<tcp_address, unix_address> address;
  net::framing framing = framing::lines;
  std::optional<tls_files> tls;
  /// Every connection starts with a PROXY header of version 1 or 2, before any TLS. Whoever can
  /// connect is believed.
  bool proxy_protocol = false;
  config::client_settings clients;
  listener_limits limits;
  /// Words a refusal as the protocol's clients expect: a JSON body, or a last line.
  std::function<std::string(refusal, const std::string& why)> word_refusal;
};

/// Its text is only the cause. The caller knows which setting to name.
class listen_error : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What would make clients refuse these files' certificate, now or soon. Throws `listen_error` if
/// they cannot be used at all.
std::vector<std::string> certificate_faults(const tls_files& files);

/// One thread and one budget for all listeners, which it must outlive.
class network_thread {
public:
  explicit network_thread(std::size_t buffered_bytes_max);
  ~network_thread();

private:
  friend class listener;
  struct state;
  std::unique_ptr<state> state_;
};

class site;

/// It outlives the actors that serve it, so its port stays the same when one of them restarts.
class listener {
public:
  /// Listens at once, or throws `listen_error`.
  listener(network_thread& thread, listener_options options);
  listener(const listener&) = delete;
  listener& operator=(const listener&) = delete;
  /// Returns once the socket and all its connections are closed.
  ~listener();

  /// Serves clients through the result for as long as that lives, which must be no longer than the
  /// thread does. There is one at a time, and clients that come in between wait for the next.
  std::unique_ptr<server_port> attach(event_sink sink);

  /// 0 for a Unix socket.
  std::uint16_t port() const;

private:
  std::shared_ptr<site> site_;
};

}  // namespace dovetail::net
