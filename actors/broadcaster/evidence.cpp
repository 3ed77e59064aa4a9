#include "actors/broadcaster/evidence.hpp"

#include <fmt/format.h>

#include "actors/fees/estimates.hpp"
#include "actors/node_connection/hints.hpp"
#include "messages/chain/text.hpp"

namespace dovetail {
namespace {

using msg::node_word;
using msg::promptness;
using query::admission;

// Each reason begins as the node's own would, since wallets search for those words.
std::string reason_for(const admission::conflict& conflict) {
  const auto coin = fmt::format("{}:{}", conflict.coin.hash.hex(), conflict.coin.index);
  if (!conflict.spender) return fmt::format("Missing inputs: there is no output {}", coin);
  return fmt::format("{}: {} is spent by {}",
                     conflict.is_unmined ? "txn-mempool-conflict" : "Missing inputs", coin,
                     conflict.spender->hex());
}

/// A node says this too of a transaction that it has mined, once its outputs are all spent.
bool blames_missing_inputs(const std::string& reason) {
  const std::string words = to_lower(reason);
  return words.starts_with("missing inputs") || words.starts_with("missing-inputs") ||
         words.starts_with("bad-txns-inputs-missingorspent");
}

broadcast_outcome perhaps_mined() {
  return {verdict::unknown,
          "the node cannot find its inputs, but Dovetail lacks the blocks to tell whether it is "
          "mined already"};
}

}  // namespace

bool broadcast_evidence::is_shown_held() const {
  if (word == node_word::in_mempool || announced) return true;
  if (!served) return false;
  if (terms.serves_only_held) return true;
  // With no listing to be had, serving it must do, unless the node's mempool has outbid it.
  const bool is_outbid =
      fee_rate.value_or(usual_relay_rate) < terms.fee_filter && !terms.is_syncing();
  return listing_asked && probe && !probe->is_listed && !is_outbid && !is_over_cap;
}

std::string broadcast_evidence::cause_of_silence() const {
  if (!terms.takes_transactions) return blocks_only_hint;
  if (terms.is_syncing()) return "it ignores transactions until its own sync is over";
  if (fee_rate && fee_rate < terms.fee_filter) {
    return fmt::format("it pays {} satoshis per 1,000 bytes, and the node's fee filter is {}",
                       *fee_rate, *terms.fee_filter);
  }
  return "rpc under [[node]] would give its reason";
}

broadcast_evidence::finding broadcast_evidence::weigh(const admission& stored) const {
  const broadcast_outcome accepted{verdict::accepted};
  if (stored.held == admission::place::chain) return {accepted};
  if (word == node_word::rejected) {
    const bool has_mined_rival = stored.blocked && !stored.blocked->is_unmined;
    if (!blames_missing_inputs(reason) || stored.is_whole || has_mined_rival)
      return {{{verdict::refused, reason}}};
    return stored.examined ? finding{perhaps_mined()} : finding{};
  }
  if (stored.held == admission::place::mempool && (is_shown_held() || !was_stored))
    return {accepted};
  if (word == node_word::in_mempool || word == node_word::in_chain || announced) return {};
  if (!stored.examined) return {};

  const bool sent = word != node_word::unsent;
  if (sent && stored.blocked && !stored.blocked->is_unmined) {
    return {{{verdict::refused, reason_for(*stored.blocked)}}};
  }
  if (auto outcome = by_precedent(stored)) return {std::move(outcome)};
  if (!sent) return {not_sent(reason)};
  if (word == node_word::hung_up) return {{{verdict::unknown, reason}}};
  if (auto outcome = by_missing_parent(stored)) return {std::move(outcome)};
  return probe ? by_probe(stored) : finding{};
}

std::optional<broadcast_outcome> broadcast_evidence::by_precedent(const admission& stored) const {
  if (!earlier || earlier->tip != stored.tip || is_shown_held()) return std::nullopt;
  if (!earlier->lacked_parent) {
    if (word == node_word::unsent) return refused_unsent("the node refused it: " + earlier->reason);
    return {{verdict::refused, earlier->reason}};
  }
  if (stored.unknown_coins.empty() || !parents_lacking.empty() || !probe || !listing_asked ||
      probe->prompt == promptness::shown) {
    return std::nullopt;
  }
  return {
      {verdict::unknown, "the node ignored it, as it does a repeat; before: " + earlier->reason}};
}

std::optional<broadcast_outcome> broadcast_evidence::by_missing_parent(
    const admission& stored) const {
  const auto lacking = std::ranges::find_if(stored.unknown_coins, [&](const outpoint& coin) {
    return parents_lacking.contains(coin.hash) ||
           (parent_probe && parent_probe->txid == coin.hash && !parent_probe->served);
  });
  if (lacking == stored.unknown_coins.end()) return std::nullopt;
  if (stored.is_whole) {
    return {{verdict::refused,
             fmt::format("Missing inputs: the node has no transaction {}", lacking->hash.hex())}};
  }
  return perhaps_mined();
}

broadcast_evidence::finding broadcast_evidence::by_probe(const admission& stored) const {
  const bool lacks_parent = stored.is_whole && !stored.unknown_coins.empty();
  const bool is_doubted = stored.blocked || lacks_parent;
  if (is_shown_held() && !is_doubted) return {.to_store = served};
  if ((is_doubted || served) && !listing_asked) return {.to_list = true};
  if (probe->prompt == promptness::unknown) return {};
  const bool is_not_held = probe->prompt == promptness::shown && !is_shown_held();
  if (stored.blocked) {
    return {{{is_not_held ? verdict::refused : verdict::unknown, reason_for(*stored.blocked)}}};
  }
  if (lacks_parent && !served && !parent_probe) {
    // An empty mempool is listed in silence, but the node will soon ask for the parent.
    return is_not_held ? finding{.parent_to_probe = stored.unknown_coins.front().hash} : finding{};
  }
  return {{{verdict::unknown, fmt::format("the node did not announce it, and gave no reason; {}",
                                          cause_of_silence())}}};
}

broadcast_outcome broadcast_evidence::at_deadline() const {
  if (word == node_word::rejected)
    return blames_missing_inputs(reason) ? perhaps_mined()
                                         : broadcast_outcome{verdict::refused, reason};
  if (word == node_word::unsent) return not_sent(reason);
  if (word == node_word::hung_up) return {verdict::unknown, reason};
  // The store lags behind the node, but the node's word is what counts.
  if (word == node_word::in_chain || is_shown_held()) return {verdict::accepted};
  if (!word) return {verdict::unknown, "the node did not answer in time"};
  return {verdict::unknown, fmt::format("the node has neither announced nor refused it in {} s; {}",
                                        verdict_time.count(), cause_of_silence())};
}

}  // namespace dovetail
