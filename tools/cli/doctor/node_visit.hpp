#pragma once

#include "actors/node_connection/peer_session.hpp"
#include "tools/cli/doctor/blocking_io.hpp"

namespace dovetail::cli {

class dial_failure : public decode_error {
  using decode_error::decode_error;
};

/// One connection to a node, through the same session as a run's, with no actors around it.
/// When it fails, `decode_error` is thrown with the hint that a run would log.
class node_visit {
public:
  /// Returns after the handshake.
  explicit node_visit(node_spec node);

  peer_session& session() { return *session_; }
  const msg::node_connected& greeting() const { return greeting_; }
  instant now() const { return io_.now(); }

  template <class Message>
  void tell(const Message& body) {
    turn current = io_.new_turn();
    session_->handle(body, current);
    for (outgoing& sent : current.take_sent()) said_.push_back(std::move(sent.body));
  }

  /// Passes on what the session says, until `done` or for as long as `patience`. Returns `done`.
  bool listen(duration patience, const std::function<void(const message&)>& hear,
              const std::function<bool()>& done);

private:
  void take(const message& event);

  node_spec node_;
  blocking_io io_;
  std::optional<peer_session> session_;
  std::deque<message> said_;
  msg::node_connected greeting_;
};

/// Makes one call, and gives its reply to `read`. Returns why it failed, or nothing.
std::string call_rpc(const node_spec& node, const config::rpc_settings& settings,
                     std::string request, const std::function<void(std::string_view)>& read);

}  // namespace dovetail::cli
