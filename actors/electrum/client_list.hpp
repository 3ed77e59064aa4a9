#pragma once

#include "actors/electrum/read_desk.hpp"
#include "actors/net/port.hpp"
#include "actors/serve/allowances.hpp"
#include "messages/electrum/request.hpp"

namespace dovetail::electrum {

struct session {
  client_id id;
  net::server_port* port = nullptr;
  std::string_view transport;
  std::string peer;
  instant since{};
  /// Null if its address has no limits.
  allowance* shared = nullptr;

  /// Unset until `server.version`.
  std::optional<std::string> software;
  protocol_version version = oldest_version;

  std::size_t subscriptions = 0;
  std::size_t open_requests = 0;
  std::uint64_t requests = 0;
  std::uint64_t errors = 0;
  /// Sent, and not yet known to have been read.
  std::size_t unread_bytes = 0;
  /// Of those, how many the awaited `drained` is about; 0 if none is awaited.
  std::size_t draining_bytes = 0;
  /// Lines that are answered, and whose successors are not let in until it reads on.
  std::size_t held_lines = 0;

  bool is_paused() const { return unread_bytes > limits::unsent_bytes; }
};

/// The requests of one line, until all are answered.
struct open_line {
  client_id client;
  bool is_batch = false;
  instant arrived{};
  std::size_t unanswered = 0;
  /// Of a batch.
  std::vector<std::string> messages;
  std::size_t bytes = 0;
  std::vector<std::function<void()>> after_sending;
};

/// Each is answered exactly once, even after its client has left.
struct open_request : request {
  std::shared_ptr<open_line> line;
  std::size_t place = 0;
  /// Where a read leaves its result.
  std::string message;
};
using request_ptr = std::shared_ptr<open_request>;

/// The sessions of one server: their limits, and their answers on the way out.
class client_list {
public:
  /// `desk` is told of clients that do not read what they are sent.
  explicit client_list(read_desk& desk);

  void open(session opened, const std::string& address_key);
  void closed(client_id client);
  void drained(client_id client);
  void tidy(instant now) { addresses_.tidy(now); }
  /// Null once it has left.
  session* find(client_id client);

  /// Returns the requests to carry out, having answered those that are faulty or past a limit.
  std::vector<request_ptr> admit(session& from, request_line line, std::size_t bytes, instant now);
  void answer(const open_request& asked, std::string_view result, instant now);
  /// `message` is a whole response.
  void answer_with(const open_request& asked, std::string message, instant now);
  void refuse(const open_request& asked, const failure& why, instant now);

  void notify(client_id client, std::string message);
  void disconnect(client_id client, const std::string& why);

  /// Throws `failure` if it may have no more.
  void check_room_to_subscribe(const session& client) const;
  void count_subscriptions(session& client, std::ptrdiff_t change);

  msg::electrum_load load() const;
  /// The busiest, at most so many.
  nlohmann::json describe(std::size_t most, instant now) const;

private:
  std::optional<failure> check_limits(session& from, const request& asked, instant now);
  void finish(const open_request& asked, std::string message, bool is_error, instant now);
  void send(session& to, std::string message);
  void count_unread(session& client, std::ptrdiff_t change);

  read_desk& desk_;
  std::map<client_id, session> sessions_;
  allowances addresses_;
  std::size_t subscriptions_ = 0;
  std::size_t open_requests_ = 0;
  std::size_t gathered_bytes_ = 0;
  std::uint64_t notifications_ = 0;
  /// In the order of `all_methods`, and last for requests that name none.
  std::vector<msg::method_use> use_;
};

}  // namespace dovetail::electrum
