// A session's part in broadcasts, offers and double-spend proofs.

#include <charconv>

#include "actors/node_connection/peer_session.hpp"
#include "messages/chain/double_spend_proof.hpp"
#include "messages/rpc/replies.hpp"

namespace dovetail {
namespace {

/// Other nodes keep what they have announced for 15 minutes, even if it leaves their mempool.
bool is_core_26_or_later(std::string_view user_agent) {
  constexpr std::string_view name = "/Satoshi:";
  if (!user_agent.starts_with(name)) return false;
  int major = 0;
  std::from_chars(user_agent.data() + name.size(), user_agent.data() + user_agent.size(), major);
  return major >= 26;
}

}  // namespace

void peer_session::handle(const msg::offer_transactions& offer, turn& /*current*/) {
  // Under `blocksonly` the node would hang up.
  if (!takes_transactions()) return;
  std::vector<p2p::inventory> items;
  items.reserve(offer.txids.size());
  for (const hash256& txid : offer.txids) items.push_back({p2p::inv_type::tx, txid});
  send("inv", p2p::encode_inventory(items));
  has_offered_ = true;
}

void peer_session::broadcast(const msg::broadcast_transaction& transaction, instant now) {
  send_then_ping(p2p::encode_frame(node_.network.magic, "tx", *transaction.raw),
                 barrier::after::broadcast, now, transaction.request);
  barriers_.back().txid = transaction.txid;
  has_broadcast_ = true;
  broadcast_unlisted_ = is_first() && allows_listing_;
  list_broadcasts(now);
}

/// A node neither announces nor serves a transaction to the peer that sent it, until it has listed
/// its whole mempool. Lists can be long, so this asks at most once a tick.
void peer_session::list_broadcasts(instant now) {
  if (!broadcast_unlisted_ || listed_since_tick_ || has_listed_much()) return;
  try_listing(now);
  broadcast_unlisted_ = false;
  listed_since_tick_ = true;
}

std::size_t peer_session::unanswered_broadcasts() const {
  return static_cast<std::size_t>(
      std::ranges::count(barriers_, barrier::after::broadcast, &barrier::what));
}

void peer_session::probe(const msg::probe_transaction& question, instant now) {
  const p2p::inventory item{p2p::tx_inv_type(node_.network.family), question.txid};
  const bool lists = question.list && allows_listing_ && !has_listed_much();
  if (lists) {
    relays().watch(question.txid);
    ask_for_listing(now);
  }
  send_then_ping(getdata_frame({&item, 1}), barrier::after::probe, now, question.request);
  barriers_.back().txid = question.txid;
  barriers_.back().follows_listing = lists;
}

void peer_session::finish_probe(const barrier& passed) {
  msg::transaction_probed probed{passed.request, passed.txid, passed.served};
  if (passed.follows_listing) {
    if (passed.saw_announcement) probed.prompt = msg::promptness::shown;
    // Only a node that gives `noban` ignores the question, and such a node announces at once.
    const auto seen = relays().latest_pace();
    probed.is_listed = passed.saw_announcement || listed_at_once_ || has_repeated_ ||
                       seen == relay_watch::pace::on_a_timer ||
                       (seen == relay_watch::pace::unknown && has_bloom_bit());
  }
  probed_.push_back(std::move(probed));
}

// These messages only add to a verdict, so a malformed one is not worth the connection.
void peer_session::on_advice(std::string_view command, byte_view payload, turn& current) {
  try {
    if (command == "reject") on_reject(p2p::decode_reject(payload), current);
    if (command == "getdata") on_getdata(payload, current);
    if (command == "dsproof-beta") on_double_spend(payload, current);
    if (command == "feefilter" && is_first()) {
      fee_filter_ = std::max<std::int64_t>(p2p::decode_feefilter(payload), 0);
      knows_terms_ = true;
      tell_terms(current);
    }
  } catch (const decode_error&) {
    ++dropped_messages_;
  }
}

void peer_session::tell_terms(turn& current) const {
  if (!knows_terms_) return;
  current.send_all(msg::relay_terms{node_.id, fee_filter_, takes_transactions(),
                                    is_core_26_or_later(version_->user_agent)},
                   to::broadcaster, to::fees);
}

void peer_session::on_reject(const p2p::reject& rejection, turn& current) {
  if (barriers_.empty() || rejection.command != "tx") return;
  const barrier& oldest = barriers_.front();
  if (oldest.what != barrier::after::broadcast || rejection.hash != oldest.txid) return;
  const rpc::sending_reply said = rpc::meaning_of_rejection(rejection.reason);
  current.send(to::broadcaster, msg::broadcast_answered{oldest.request, said.word, said.reason});
}

void peer_session::on_getdata(byte_view payload, turn& current) {
  if (!has_broadcast_ && !has_offered_) return;
  msg::transactions_requested requested{node_.id};
  for (const auto& item : p2p::decode_inventory(payload)) {
    if (item.is_tx()) requested.txids.push_back(item.hash);
  }
  if (requested.txids.empty()) return;
  // Otherwise the node waits a minute before it asks another peer.
  send("notfound", payload);
  if (has_offered_) current.send(to::mempool_tracker, requested);
  if (has_broadcast_) current.send(to::broadcaster, std::move(requested));
}

// They do not queue behind the mempool's transactions: a merchant has seconds to learn of one.
void peer_session::fetch_double_spends(std::span<const p2p::inventory> announced, instant now) {
  if (!is_first() || node_.network.family != chain_family::bch) return;
  std::vector<p2p::inventory> wanted;
  for (const auto& item : announced) {
    if (item.type != p2p::inv_type::double_spend_proof) continue;
    if (double_spends_awaited_.size() >= double_spends_awaited_max) break;
    if (double_spends_awaited_.try_emplace(item.hash, next_nonce_).second) wanted.push_back(item);
  }
  if (!wanted.empty()) send_then_ping(getdata_frame(wanted), barrier::after::double_spends, now);
}

void peer_session::on_double_spend(byte_view payload, turn& current) {
  if (double_spends_awaited_.erase(double_spend_proof::parse(payload).id) == 0) return;
  current.send(to::mempool_tracker,
               msg::proof_received{node_.id, std::make_shared<const bytes>(to_bytes(payload))});
}

}  // namespace dovetail
