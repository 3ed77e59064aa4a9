#pragma once

#include "actors/esplora/fee_answers.hpp"
#include "actors/esplora/replies.hpp"
#include "actors/fees/shared_answer.hpp"
#include "actors/http/fee_waits.hpp"
#include "actors/http/responses.hpp"
#include "actors/http/verdict_waits.hpp"

namespace dovetail::esplora {

/// One network's routes that the `fees` actor or the broadcaster answers.
class node_routes {
public:
  node_routes(const config::http_settings& settings, http::fee_waits& fees,
              http::verdict_waits& verdicts)
      : settings_{settings}, fees_{fees}, verdicts_{verdicts} {}

  /// It throws `refusal`, or else sees that `from.respond` is called.
  void serve(node_action action, const http::call& from, const serving_terms& terms,
             bool is_syncing, turn& current);

private:
  void send_one(const http::call& from, node_id node, turn& current);
  void send_package(const http::call& from, node_id node, turn& current);
  void describe_mempool(node_action action, const http::call& from, const serving_terms& terms,
                        turn& current);
  void give_fees(node_action action, const http::call& from, node_id node, turn& current);

  const config::http_settings& settings_;
  http::fee_waits& fees_;
  http::verdict_waits& verdicts_;
  /// Empty if any estimate is unknown.
  shared_answer<fee_table> table_;
};

}  // namespace dovetail::esplora
