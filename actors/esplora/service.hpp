#pragma once

#include "actors/esplora/node_routes.hpp"
#include "actors/esplora/store_routes.hpp"
#include "actors/http/monitoring.hpp"
#include "actors/serve/node_choice.hpp"
#include "actors/shell/setting.hpp"

namespace dovetail::esplora {

/// Whether a path is under `/api` or `/NETWORK/api`.
bool is_esplora_path(std::string_view path);

/// The `http` actor's Esplora API. Each network is answered from one node, with failover.
class service {
public:
  service(const actor_setting& setting, serve::desk_address::events post, http::fee_waits& fees,
          http::verdict_waits& verdicts, http::timers& later);

  void serve(http::call from, turn& current);
  void follow(const sync_status& status, turn& current);
  void finish(const msg::read_finished& finished, turn& current);
  /// Call it at the end of each turn.
  void flush();

  std::vector<http::esplora_load> load() const;

private:
  struct site {
    site(service& owner, const network& net);

    serve::desk desk;
    store_routes reads;
    node_routes questions;
    bool is_syncing = false;
    std::map<const route*, msg::method_use> uses;
  };

  /// Throws `refusal`. `name` is empty for `/api`.
  site& site_named(std::string_view name, std::string_view path);
  void carry_out(site& at, const route_match& match, http::call from, turn& current);

  const config::settings& settings_;
  const surroundings& world_;
  serve::desk_address::events post_;
  http::fee_waits& fees_;
  http::verdict_waits& verdicts_;
  http::timers& later_;
  serve::network_choices choices_;
  /// By network. One stays when its last node is removed.
  std::map<std::string, site, std::less<>> sites_;
};

}  // namespace dovetail::esplora
