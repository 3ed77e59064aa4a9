#pragma once

// What a serving actor sees of its clients. A run supplies a `listener`'s port; a test or the
// simulation may supply its own.

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "actors/net/budget.hpp"
#include "actors/net/shut_outs.hpp"
#include "messages/serial.hpp"

namespace dovetail::net {

using header_list = std::vector<std::pair<std::string, std::string>>;

/// Answer it with `respond` or `accept_websocket`. The connection's next one waits until then.
struct request {
  /// `HEAD` is given as `GET`, and the response's body is left out.
  std::string method;
  std::string target;
  /// With names in lower case.
  header_list headers;
  std::string body;
  std::string peer;
  /// As in `opened`.
  std::string address_key;
  bool wants_websocket = false;
  std::vector<std::string> offered_protocols;

  std::string_view path() const { return std::string_view{target}.substr(0, target.find('?')); }
  /// From the query string, decoded.
  std::optional<std::string> parameter(std::string_view name) const;
  /// Empty if it was not sent. `name` is in lower case.
  std::string header(std::string_view name) const;
};

struct response {
  unsigned status = 200;
  std::string body;
  std::string content_type = "application/json; charset=utf-8";
  header_list headers;
  /// More of the body follows by `send`, until `close`.
  bool streamed = false;
};

/// A client has connected to a listener of lines.
struct opened {
  /// `HOST:PORT`, as a proxy has named it if there is one. Empty on a Unix socket.
  std::string peer;
  /// The same for all clients that share the limits of one address: an IPv4 address, or an IPv6
  /// /64. Empty for those that are exempt: `clients.unlimited`, and loopback unless a proxy named
  /// it.
  std::string address_key;
};

/// A line without its ending, or a WebSocket message. Follow each with `allow_next`.
struct text {
  std::string content;
};

/// The answer to `report_drained`.
struct drained {};

/// The last event of a connection that was opened, or whose request was not fully answered.
struct closed {};

struct event {
  client_id from{};
  std::variant<opened, request, text, drained, closed> what;
  /// Keeps the client's bytes within its budget for as long as they are in use. With `opened`,
  /// `request` and `text`, its source is that budget.
  lease room;
};

/// Called on the network's thread, so it should only pass the event on.
using event_sink = std::function<void(std::shared_ptr<const event>)>;

/// Only WebSockets tell their peer why they are closed.
struct farewell {
  std::uint16_t code = 1000;
  std::string reason;
};

struct listener_load {
  std::size_t connections = 0;
  std::size_t connections_max = 0;
  /// These two are of all listeners together.
  std::size_t buffered_bytes = 0;
  shut_out_counts shut_outs{};
  /// In seconds since 1970; 0 without TLS.
  std::int64_t certificate_expiry = 0;
};

/// Any thread may call it. Calls take effect in order, and do nothing to a connection that is gone.
/// Destroying it sends every client away with a request to try again.
class server_port {
public:
  virtual ~server_port() = default;

  virtual void respond(client_id to, response answer) = 0;
  /// `protocol` is empty if none is agreed.
  virtual void accept_websocket(client_id to, std::string protocol) = 0;
  /// A line without its ending, a WebSocket message or part of a streamed response. A client that
  /// leaves too much unread is closed. `room` has the bytes that are counted for it already.
  virtual void send(client_id to, std::string content, lease room) = 0;
  void send(client_id to, std::string content) { send(to, std::move(content), {}); }
  /// Follows whatever has been sent.
  virtual void close(client_id to, farewell why) = 0;
  /// Says that one `text` has been dealt with. Delaying this is how a client is held back.
  virtual void allow_next(client_id from) = 0;
  /// Asks for one `drained`, once nothing is waiting to be sent.
  virtual void report_drained(client_id to) = 0;

  /// For a client that the owner turns away.
  virtual void note(shut_out cause, const std::string& what) = 0;

  /// `HOST:PORT`, or a Unix socket's path.
  virtual std::string address() const = 0;
  virtual listener_load load() const = 0;
};

}  // namespace dovetail::net
