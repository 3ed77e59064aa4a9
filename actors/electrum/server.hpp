#pragma once

#include "actors/electrum/client_reads.hpp"
#include "actors/electrum/node_questions.hpp"
#include "actors/serve/node_choice.hpp"

namespace dovetail {
struct surroundings;
}

namespace dovetail::electrum {

/// The Electrum server of one network. It passes each request to the part that answers it.
class server {
public:
  /// `terms` need name no node. `ids` is shared with the actor's other askers.
  server(const config::electrum_settings& settings, serving_terms terms,
         const std::vector<node_spec>& nodes, const surroundings& world,
         serve::desk_address::events post, request_id& ids);

  void hear(const net::event& event, net::server_port& port, std::string_view transport,
            turn& current);
  void finish(const msg::read_finished& finished, turn& current);
  void follow(const sync_status& status, turn& current);
  void store_changed(const msg::store_changed& news);
  void tick(instant now);
  /// Hands whatever is ready to the read pool.
  void end_turn();

  node_questions& questions() { return questions_; }
  msg::electrum_load load() const;
  nlohmann::json state(instant now) const;

private:
  void carry_out(session& client, const request_ptr& asked, turn& current);
  std::string greet(session& client, const open_request& asked);
  void leave(client_id client, turn& current);

  config::electrum_settings settings_;
  serve::node_choice choice_;
  serve::desk desk_;
  client_list clients_;
  subscriptions subscriptions_{desk_, clients_};
  client_reads reads_{desk_, clients_, subscriptions_};
  node_questions questions_;
};

}  // namespace dovetail::electrum
