#pragma once

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>
#include <deque>

#include "actors/net/site.hpp"

namespace dovetail::net {

/// What a client keeps when its HTTP connection becomes a WebSocket.
struct client_link {
  std::shared_ptr<site> home;
  client_id id{};
  /// The other end of the socket, or whom a PROXY header has named.
  asio::ip::tcp::endpoint remote;
  opened client;
  byte_stream stream;
  std::shared_ptr<budget> bytes;
};

/// Bytes that have arrived and are not yet a whole message, counted as they come.
class inbox {
public:
  explicit inbox(std::shared_ptr<budget> bytes) : room_{std::move(bytes)} {}

  /// Small unless a large message is arriving, since every idle client has one.
  asio::mutable_buffer space();
  /// Returns false if the budget has no room for them.
  [[nodiscard]] bool commit(std::size_t size);
  std::string_view view() const;
  /// Removes the first `size` bytes, which stay counted by the result.
  lease take(std::size_t size);

private:
  beast::flat_buffer buffer_;
  lease room_;
};

/// What every framing shares: the queue of what is unsent, deadlines, and the ways to end.
///
/// A connection starts with the PROXY header and the TLS handshake, where the listener has them.
/// It is then `open` until it is closed or refused. After that it is `closing`: it reads nothing
/// more, sends what is queued and ends the stream. It is `gone` once that is done, or at once if
/// anything fails or takes too long.
class connection : public std::enable_shared_from_this<connection> {
public:
  explicit connection(client_link link);
  virtual ~connection() = default;

  client_id id() const { return link_.id; }
  const opened& client() const { return link_.client; }

  void start();
  /// Returns false if its address has no room for it, and it has been dealt with.
  [[nodiscard]] bool count_against_address();
  /// In place of `start`, for a client that there is no room for.
  void turn_away(const std::string& why);
  /// Refuses an idle client, and frees its descriptor without waiting for it.
  void make_way(const std::string& why);
  void refuse(refusal kind, const std::string& why);
  void abort();

  // The calls of `server_port`. Those that do not apply to a framing do nothing.
  virtual void respond(response /*answer*/) {}
  virtual void accept_websocket(const std::string& /*protocol*/) {}
  virtual void send(std::string content, lease room) = 0;
  virtual void close(farewell why) = 0;
  void allow_next();
  void report_drained();

protected:
  /// Written together, so that a large body need not be copied to put a header before it.
  struct piece {
    std::string head;
    std::string body;
    lease room;

    std::size_t size() const { return head.size() + body.size(); }
  };

  /// The stream is ready for use.
  virtual void begin() = 0;
  /// Queues whatever tells the client of a refusal.
  virtual void explain(refusal kind, const std::string& why) = 0;
  /// The owner has dealt with a `text`.
  virtual void resume_reading() {}
  virtual void write(const piece& next, completion done);
  /// Everything queued has been written, and the connection is still open.
  virtual void flushed() {}
  virtual void end_stream(completion done);

  const client_link& link() const { return link_; }
  byte_stream& stream() { return link_.stream; }
  const listener_limits& limits() const { return link_.home->options().limits; }
  std::string worded(refusal kind, const std::string& why) const;
  /// Whether the other end is an HTTP proxy, whose requests may each be for another client.
  bool is_proxy() const;
  /// From now on it is counted as this client's. Returns as `count_against_address` does.
  [[nodiscard]] bool rename(opened client);
  void refuse_for_room();
  bool is_open() const { return phase_ == phase::open; }

  /// A handler that keeps the connection alive, and is skipped unless that is still open.
  completion while_open(completion handler);

  /// The owner is then owed a `closed`, until `settle` is called.
  void tell(decltype(event::what) news, lease room = {});
  void settle() { owes_closed_ = false; }
  void deliver(std::string content, lease room);
  std::size_t unanswered() const { return unanswered_; }

  /// Queues it if it is within the limits, and otherwise refuses the client.
  void queue_counted(std::string head, std::string body, lease room);
  void queue(piece next);
  /// In place of `start`, for a link that the owner knows. Nothing is written before `write_next`.
  void take_over();
  void write_next();
  void begin_closing();

  void set_idle();
  void set_busy();
  void expect_input_within(std::chrono::milliseconds time) { arm(input_deadline_, time); }
  void expect_no_input() { disarm(input_deadline_); }

private:
  enum class phase { identifying, handshaking, open, closing, gone };

  /// How long a closing connection waits for its peer to close too.
  static constexpr std::chrono::seconds linger_time{2};
  /// A client that has taken this much since a deadline was set is slow, not gone, and gets the
  /// same time again.
  static constexpr std::uint64_t progress_bytes = 1'000'000;

  /// Reads the PROXY header, if one is due. `received` is what has come of it.
  void identify_then(std::function<void()> next, std::string received = {});
  void refuse_unidentified();
  /// Refuses a client whose first bytes are meant for another kind of port.
  void check_opening_then(std::function<void()> next);
  void refuse_opening(shut_out cause, const std::string& what, const std::string& why);
  void secure_then(std::function<void()> next);
  void arm(asio::steady_timer& deadline, std::chrono::milliseconds time);
  static void disarm(asio::steady_timer& deadline);
  void tell_closed();

  client_link link_;
  phase phase_ = link_.home->options().proxy_protocol ? phase::identifying : phase::handshaking;
  std::deque<piece> unsent_;
  std::size_t unsent_bytes_ = 0;
  bool writing_ = false;
  bool owes_drained_ = false;
  bool owes_closed_ = false;
  bool lingers_ = true;
  std::size_t unanswered_ = 0;
  std::uint64_t idle_place_ = 0;
  asio::steady_timer input_deadline_;
  asio::steady_timer output_deadline_;
};

using http_request = beast::http::request<beast::http::string_body>;

std::shared_ptr<connection> make_line_connection(client_link link);
std::shared_ptr<connection> make_http_connection(client_link link);
/// Answers `upgrade`, and takes the place of the link's HTTP connection.
void start_websocket(client_link link, const http_request& upgrade, const std::string& protocol);

}  // namespace dovetail::net
