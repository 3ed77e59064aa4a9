#pragma once

#include "actors/electrum/outbox.hpp"
#include "actors/serve/allowances.hpp"
#include "messages/electrum/limits.hpp"
#include "messages/electrum/request.hpp"

namespace dovetail::electrum {

struct session {
  client_id id;
  outbox out;
  std::string_view transport;
  std::string peer;
  serve::address_id address = 0;
  instant since{};

  /// Unset until `server.version`.
  std::optional<std::string> software;
  protocol_version version = oldest_version;

  std::size_t subscriptions = 0;
  std::size_t open_requests = 0;
  std::uint64_t requests = 0;
  std::uint64_t errors = 0;
};

/// Each is answered exactly once, even after its client has left.
struct open_request : request {
  std::shared_ptr<open_line> line;
  std::size_t place = 0;
  /// Its place among all that its client has sent.
  std::uint64_t serial = 0;
  serve::allowances::broadcast_place broadcast_place;
};
using request_ptr = std::shared_ptr<open_request>;

/// The error that a client is given for a read that failed.
failure failure_of(const read_failure& failed);

/// The sessions of one server, and the limits on what they ask for.
class client_list {
public:
  /// `on_sent` is called when a client has been sent answers, or has taken them.
  client_list(serve::allowances& allowances, std::function<void(session&)> on_sent);

  void open(session opened) { sessions_.emplace(opened.id, std::move(opened)); }
  void closed(client_id client);
  void drained(client_id client);
  /// Null once it has left.
  session* find(client_id client);

  /// Returns the requests to carry out, having answered those that are faulty or past a limit.
  std::vector<request_ptr> admit(session& from, request_line line, std::size_t bytes, instant now);
  void answer(const open_request& asked, std::string_view result, instant now);
  /// `message` is a whole response. `room` has the bytes that are counted for it already.
  void answer_with(const open_request& asked, std::string message, net::lease room, instant now);
  void refuse(const open_request& asked, const failure& why, instant now);
  /// For an answer that the client's budget cannot hold.
  void refuse_for_room(const open_request& asked, instant now);

  void notify(client_id client, const hash256& subject, std::string message);
  void disconnect(client_id client, const std::string& why);
  void disconnect_all(const std::string& why);

  /// Throws `failure` if it may have no more.
  void check_room_to_subscribe(const session& client) const;
  void count_subscriptions(session& client, std::ptrdiff_t change);

  /// Without the network's name.
  msg::electrum_load load() const;
  /// The busiest, at most so many.
  nlohmann::json describe(std::size_t most, instant now) const;

private:
  std::optional<failure> check_limits(session& from, open_request& asked, instant now);
  void finish(const open_request& asked, std::string message, bool is_error, instant now);

  serve::allowances& allowances_;
  std::function<void(session&)> on_sent_;
  std::map<client_id, session> sessions_;
  serve::quota subscriptions_{limits::subscriptions, limits::subscriptions_per_address};
  std::size_t open_requests_ = 0;
  std::uint64_t notifications_ = 0;
  /// In the order of `all_methods`, and last for requests that name none.
  std::vector<msg::method_use> use_;
};

}  // namespace dovetail::electrum
