#pragma once

#include "actors/http/payment_nodes.hpp"
#include "actors/http/responses.hpp"
#include "actors/http/timers.hpp"
#include "actors/serve/allowances.hpp"
#include "actors/serve/desk.hpp"
#include "storage/payments/feed.hpp"

namespace dovetail::http {

/// Every `POST /v1/payments`. A stream has at most one step at the desk and one step's lines
/// unsent, so a client that does not read costs nothing but its place.
///
/// A stream with a backlog takes its turns among the requests, so that those at the tip, which go
/// with the subscriptions, never wait for it.
class payment_streams {
public:
  payment_streams(net::server_port& clients, serve::desk& desk, timers& later,
                  const config::settings& settings);

  void open(call asked, turn& current);
  void drained(client_id client, turn& current);
  void closed(client_id client);
  void store_changed(turn& current);
  /// Chooses the node of each network, and has streams say what has become of theirs.
  void follow(const sync_status& status, turn& current);

  std::size_t count() const { return streams_.size(); }
  std::size_t size_bytes() const { return memory_.used(); }

private:
  /// A stream's feed, and what its last step gave.
  struct step {
    void operator()(const serve::read_attempt& read);

    /// Until the first step has read it.
    std::shared_ptr<const request> asked;
    std::shared_ptr<const payments::feed_setting> setting;
    std::unique_ptr<payments::feed> feed;
    payments::node_advice advice;
    bool repeats_tip = false;

    std::string lines;
    payments::feed::state then = payments::feed::state::working;
    std::optional<response> refused;
  };
  enum class phase {
    /// For a commit.
    waiting,
    running,
    /// Until the client has taken the last step's lines.
    sending,
    resting,
  };
  struct stream {
    call from;
    /// Empty while the stream is running.
    step next;
    phase now = phase::running;
    /// There has been news that no whole round of steps has seen.
    bool is_due = false;
    bool has_responded = false;
    instant rests_until{};
    instant last_sent{};
    std::size_t size_bytes = 0;
  };

  void wake(stream& one, turn& current);
  void go_on(stream& one, turn& current);
  void run(stream& one, turn& current);
  void deliver(stream& one, const serve::read_end& end, turn& current);
  void break_silence(client_id client, turn& current);
  void fail(stream& one, response why, instant now);

  net::server_port* clients_;
  serve::desk* desk_;
  timers* later_;
  std::shared_ptr<const payments::feed_setting> setting_;
  payment_nodes nodes_;
  std::map<client_id, stream> streams_;
  serve::quota places_;
  serve::quota memory_;
};

}  // namespace dovetail::http
