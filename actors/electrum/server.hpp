#pragma once

#include "actors/electrum/node_questions.hpp"
#include "actors/electrum/subscriptions.hpp"
#include "actors/serve/node_choice.hpp"

namespace dovetail::electrum {

/// The Electrum server of one network. It passes each request to the part that answers it.
class server {
public:
  /// `terms` name the first of the settings' nodes.
  server(const config::electrum_settings& settings, const serving_terms& terms, read_port& pool,
         request_id& ids);

  void hear(const net::event& event, net::server_port& port, std::string_view transport,
            turn& current);
  void finish(const msg::read_finished& finished, turn& current);
  void follow(const sync_status& status, turn& current);
  void tick(instant now);
  /// Hands whatever is ready to the read pool.
  void end_turn();

  subscriptions& watching() { return subscriptions_; }
  node_questions& questions() { return questions_; }
  msg::electrum_load load() const { return clients_.load(); }
  nlohmann::json state(instant now) const;

private:
  void carry_out(session& client, const request_ptr& asked, turn& current);
  std::string greet(session& client, const open_request& asked);
  void read(const request_ptr& asked);
  void read_watched_history(const request_ptr& asked, const watch& watched);

  config::electrum_settings settings_;
  node_choice choice_;
  read_desk desk_;
  client_list clients_{desk_};
  subscriptions subscriptions_{desk_, clients_};
  node_questions questions_;
};

}  // namespace dovetail::electrum
