#pragma once

#include <map>

#include "actors/net/port.hpp"
#include "actors/shell/ports.hpp"

namespace dovetail::simulation {

/// A listener without sockets: a test speaks for its clients, and reads what they were sent.
class client_port final : public net::server_port {
public:
  struct transcript {
    std::optional<net::response> response;
    std::vector<std::string> texts;
    std::optional<net::farewell> closed;
    /// While it is set, the client counts as not having taken what it was sent.
    bool is_stuck = false;
    bool owes_drained = false;
    std::shared_ptr<net::budget> bytes = std::make_shared<net::budget>(net::budget::client_bytes);
    /// For what it has not taken.
    std::vector<net::lease> unread;
  };

  explicit client_port(client_events post) : post_{std::move(post)} {}

  client_id connect() { return next_.take(); }
  void tell(client_id from, decltype(net::event::what) what) {
    post_(msg::client_event{{std::make_shared<const net::event>(
        net::event{from, std::move(what), net::lease{of(from).bytes}})}});
  }
  transcript& of(client_id client) { return transcripts_[client]; }
  void unstick(client_id client) {
    of(client).is_stuck = false;
    of(client).unread.clear();
    if (std::exchange(of(client).owes_drained, false)) tell(client, net::drained{});
  }

  void respond(client_id to, net::response answer) override { of(to).response = std::move(answer); }
  void accept_websocket(client_id /*to*/, std::string /*protocol*/) override {}
  void send(client_id to, std::string content, net::lease room) override {
    if (of(to).is_stuck) of(to).unread.push_back(std::move(room));
    of(to).texts.push_back(std::move(content));
  }
  void close(client_id to, net::farewell why) override {
    if (!std::exchange(of(to).closed, std::move(why))) tell(to, net::closed{});
  }
  void allow_next(client_id /*from*/) override {}
  void report_drained(client_id to) override {
    of(to).owes_drained = true;
    if (!of(to).is_stuck) unstick(to);
  }
  void note(net::shut_out cause, const std::string& /*what*/) override { ++shut_outs[cause]; }
  std::string address() const override { return "simulated"; }
  net::listener_load load() const override { return {transcripts_.size(), 512}; }

  std::map<net::shut_out, int> shut_outs;

private:
  client_events post_;
  client_id next_ = client_id::first();
  std::map<client_id, transcript> transcripts_;
};

}  // namespace dovetail::simulation
