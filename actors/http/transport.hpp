#pragma once

// HTTP and WebSocket on one thread. Nothing else knows of Beast or Asio.

#include <chrono>

#include "actors/http/message.hpp"
#include "config/settings.hpp"

namespace dovetail::http {

/// The sending side of a WebSocket.
class socket {
public:
  virtual void send(std::string text) = 0;
  /// Follows whatever has been sent.
  virtual void close(std::uint16_t code, std::string_view reason) = 0;
  /// Whether the peer has yet to take earlier messages.
  virtual bool behind() const = 0;

protected:
  ~socket() = default;
};

/// The receiving side, which is destroyed when its socket ends.
class socket_reader {
public:
  virtual ~socket_reader() = default;
  virtual void receive(std::string_view text) = 0;
};

/// Called on the transport's thread, which is where responders and sockets may be used.
struct handlers {
  std::function<void(request, responder)> on_request;
  std::string_view socket_path;
  /// Subprotocols by preference. The last is assumed if the client names none of them.
  std::vector<std::string_view> socket_protocols;
  std::function<std::unique_ptr<socket_reader>(socket&, std::string_view protocol)> on_socket;
};

class transport {
public:
  /// Throws `std::runtime_error` if it cannot listen.
  explicit transport(const config::endpoint& address);
  ~transport();

  void start(handlers served);
  /// Ends the thread. Connections close, and posted work is dropped, on destruction.
  void stop();

  /// Runs `work` on the transport's thread. Any thread may call this and the members below.
  void post(std::function<void()> work, std::chrono::milliseconds delay = {});
  const config::endpoint& address() const;
  std::size_t connections() const;

  struct state;

private:
  std::unique_ptr<state> state_;
};

}  // namespace dovetail::http
