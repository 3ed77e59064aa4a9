#include "actors/esplora/node_routes.hpp"

#include "actors/esplora/arguments.hpp"
#include "actors/fees/estimates.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::esplora {
namespace {

/// Clients take status 400 to mean that the node has judged the transaction, so nothing else gets
/// it.
net::response reply_to(const broadcast_outcome& outcome) {
  if (outcome.verdict == verdict::accepted) return {200, outcome.txid.value().hex()};
  if (outcome.verdict == verdict::refused) {
    const bool lacks_inputs = to_lower(outcome.reason).find("missing") != std::string::npos;
    return refused(rpc_refusal("sendrawtransaction", lacks_inputs ? -25 : -26, outcome.reason));
  }
  if (!outcome.sent) return refused(503, outcome.reason);
  return refused(504,
                 "the transaction may or may not have been accepted, so send the same one again "
                 "rather than another: " +
                     outcome.reason);
}

net::response reply_to(const msg::package_result& result) {
  if (result.failure.empty()) return {200, result.node_reply};
  return result.is_refused ? refused(rpc_refusal("submitpackage", -25, result.failure))
                           : refused(503, result.failure);
}

}  // namespace

void node_routes::serve(node_action action, const http::call& from, const serving_terms& terms,
                        bool is_syncing, turn& current) {
  using enum node_action;
  if (terms.node == 0) throw refusal{503, "the server has no node"};
  if (action == broadcast || action == broadcast_package) {
    if (!settings_.broadcast)
      throw refusal{403, "not sent: broadcasting is turned off on this server"};
    return action == broadcast ? send_one(from, terms.node, current)
                               : send_package(from, terms.node, current);
  }
  if (is_syncing && !terms.allow_partial) throw refusal{503, "the server's node is still syncing"};
  if (action == mempool || action == mempool_blocks)
    return describe_mempool(action, from, terms, current);
  give_fees(action, from, terms.node, current);
}

void node_routes::send_one(const http::call& from, node_id node, turn& current) {
  const auto answer = [respond = from.respond](const broadcast_outcome& outcome, turn& then) {
    respond(reply_to(outcome), then.now());
  };
  verdicts_.send(from.address, node, read_transaction(*from.asked), answer, current);
}

void node_routes::send_package(const http::call& from, node_id node, turn& current) {
  msg::package_request package = read_package(*from.asked);
  package.node = node;
  const auto send = [this, from, package](const msg::policy_described& described, turn& then) {
    // This status is how LDK learns that a server takes no packages.
    if (!described.policy.takes_packages)
      return from.respond(
          refused(404, "not sent: packages need the RPC of Bitcoin Core 28 or later"), then.now());
    const auto answer = [respond = from.respond](const msg::package_result& result, turn& later) {
      respond(reply_to(result), later.now());
    };
    verdicts_.send(from.address, package, answer, then);
  };
  fees_.describe(node, send, current);
}

void node_routes::describe_mempool(node_action action, const http::call& from,
                                   const serving_terms& terms, turn& current) {
  const auto answer = [this, action, capacity = block_capacity(terms.net)](
                          const msg::mempool_measured& measured) {
    if (!measured.failure.empty()) return refused(503, measured.failure);
    const mempool_rates& rates = *measured.rates.value;
    if (!settings_.allow_partial && lacks_many_fees(rates))
      return refused(503, "many fees in the mempool are unknown, as older blocks are not saved");
    return net::response{200, action == node_action::mempool
                                  ? mempool_text(rates)
                                  : projected_blocks_text(rates, capacity)};
  };
  fees_.measure(
      terms.node, true,
      [answer, respond = from.respond](const msg::mempool_measured& measured, turn& then) {
        respond(answer(measured), then.now());
      },
      current);
}

void node_routes::give_fees(node_action action, const http::call& from, node_id node,
                            turn& current) {
  const auto answer = [action, respond = from.respond](const fee_table& table, turn& then) {
    // LDK pays 1 satoshi a virtual byte where it finds no estimate, so a part would be worse than
    // none.
    if (table.estimates.empty())
      return respond(refused(503, "fees cannot be estimated yet"), then.now());
    respond({200, action == node_action::fee_estimates
                      ? fee_estimates_text(table)
                      : recommended_fees_text(table, action == node_action::recommended_fees)},
            then.now());
  };
  if (!table_.ask(answer, current)) return;
  const auto targets = fee_targets();
  const auto gathered = std::make_shared<fee_table>();
  for (const std::int32_t blocks : targets) {
    const auto take = [this, gathered, blocks, all = targets.size()](const msg::fee_estimated& told,
                                                                     turn& then) {
      gathered->estimates[blocks] = told.estimate.value_or(0);
      gathered->minimum = std::max(gathered->minimum, told.minimum.value_or(0));
      if (gathered->estimates.size() < all) return;
      const bool is_whole = std::ranges::all_of(gathered->estimates,
                                                [](const auto& each) { return each.second > 0; });
      table_.settle(is_whole ? *gathered : fee_table{}, then.now() + 1s, then);
    };
    fees_.estimate(node, blocks, take, current);
  }
}

}  // namespace dovetail::esplora
