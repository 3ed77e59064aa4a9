#pragma once

#include <list>
#include <map>

#include "actors/net/port.hpp"
#include "messages/protocol/common.hpp"

namespace dovetail::electrum {

/// The requests of one line and their answers, until those are sent.
struct open_line {
  client_id client;
  bool is_batch = false;
  instant arrived{};
  std::size_t unanswered = 0;
  /// False if it has nothing but pings and broadcasts.
  bool keeps_order = true;
  /// The scripts and transactions that it asks about. The tip has the zero hash.
  std::vector<hash256> subjects;
  /// One for each request.
  std::vector<std::string> messages;
  std::size_t message_bytes = 0;
  /// For the requests and the messages.
  net::lease room;
  /// If set, the connection ends once the answers are sent.
  std::string farewell;
  /// It holds a notification, and no line of the client's.
  bool is_notification = false;
};

/// All that one connection is sent, in the order that its client can rely on.
///
/// 1. Lines are answered in the order in which they came, since some clients pair answers with
///    requests by position. Pings and broadcasts neither wait for that nor hold it up.
/// 2. A notification follows every earlier answer about its subject, and every earlier
/// notification.
/// 3. A client that has too much to read is *stuck*: no more of its lines are let in until it has
///    taken all that was sent.
class outbox {
public:
  outbox(net::server_port& port, client_id client, std::shared_ptr<net::budget> bytes)
      : port_{&port}, client_{client}, bytes_{std::move(bytes)} {}

  net::server_port& port() const { return *port_; }
  const std::shared_ptr<net::budget>& bytes() const { return bytes_; }

  /// Gives the line its place.
  void expect(const std::shared_ptr<open_line>& line);
  /// Call it when the line has all its messages.
  void complete(open_line& line);
  void notify(const hash256& subject, std::string message);
  void drained();
  void close(const std::string& why) const;

  bool is_stuck() const { return is_stuck_; }
  /// Whether no earlier line is waiting.
  bool is_next(const open_line& line) const {
    return !waiting_.empty() && waiting_.front().get() == &line;
  }

private:
  void send(open_line& line);

  net::server_port* port_;
  client_id client_;
  std::shared_ptr<net::budget> bytes_;
  std::list<std::shared_ptr<open_line>> waiting_;
  /// How often the waiting lines name each.
  std::map<hash256, std::size_t> subjects_;
  std::size_t waiting_notifications_ = 0;
  bool is_stuck_ = false;
  /// Lines that were sent while it was stuck, and whose successors are not let in yet.
  std::size_t held_lines_ = 0;
};

}  // namespace dovetail::electrum
