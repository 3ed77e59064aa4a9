#pragma once

#include "tools/bench/electrum_model.hpp"

namespace dovetail::bench::wallets {

/// A request or a batch, ready to send. Writing it and checking its reply are left out of timings.
class prepared_request {
public:
  explicit prepared_request(electrum_question single);
  explicit prepared_request(std::vector<electrum_question> batch);

  const std::string& line() const { return line_; }
  /// Throws unless `reply` answers every question rightly. The last right reply is kept, so that
  /// the same one again costs only a comparison.
  void check(std::string_view reply);

private:
  std::vector<electrum_question> questions_;
  std::string line_;
  std::string right_reply_;
};

/// `questions` in batches of 100, as Sparrow sends them.
std::vector<prepared_request> in_batches(const std::vector<electrum_question>& questions);

/// With HTTP, what is sent is a request, and each "line" that comes is a response's body.
enum class protocol { electrum, http };

/// A blocking connection to a loopback port.
class wallet_connection {
public:
  /// Electrum is asked for version 1.4.
  explicit wallet_connection(std::uint16_t port, protocol spoken = protocol::electrum);
  /// Comes before any other request. Returns the server's name for itself.
  std::string await_agreement();

  int socket() const { return socket_.get(); }

  void send(std::string_view line);
  /// Reads once, and shows each line that is then complete. Throws after `rig::patience`.
  void receive(const std::function<void(std::string_view)>& take_line);
  /// Sends a line, and returns the next that is not a notification.
  std::string exchange(std::string_view line);

private:
  std::string next_reply();
  void take_response(const std::function<void(std::string_view)>& take_body);

  protocol spoken_;
  simnode::descriptor socket_;
  std::string unfinished_;
};

/// Many connections on one thread.
class wallet_crowd {
public:
  using line_handler = std::function<void(std::size_t member, std::string_view line)>;

  explicit wallet_crowd(std::uint16_t port, protocol spoken = protocol::electrum);

  void grow_to(std::size_t size);

  std::size_t size() const { return members_.size(); }
  void send(std::size_t member, std::string_view line) { members_[member].send(line); }
  /// Shows the lines that arrive until `is_done`. Throws if none does for `rig::patience`.
  void listen(const line_handler& take_line, const std::function<bool()>& is_done);

private:
  std::uint16_t port_;
  protocol spoken_;
  simnode::descriptor events_;
  std::vector<wallet_connection> members_;
};

}  // namespace dovetail::bench::wallets
