// What a session does with transactions, the mempool and double-spend proofs.

#include "tools/simnode/session.hpp"

namespace dovetail::simnode {
namespace {

/// For a peer that serves no blocks, whitelisted or not.
constexpr std::chrono::seconds parent_request_delay{2};

}  // namespace

bool session::takes_transactions() const {
  return !node_.acts.blocks_only || node_.acts.permits().relay;
}

bool session::has_bloom_bit() const {
  return node_.acts.bloom_service || node_.acts.permits().bloomfilter;
}

void session::send_fee_filter() {
  if (established_ && !node_.acts.blocks_only && !node_.acts.permits().forcerelay)
    send("feefilter", p2p::encode_feefilter(node_.fee_filter()));
}

void session::on_inv(byte_view payload) {
  auto wanted = p2p::decode_inventory(payload);
  std::erase_if(wanted, [](const auto& item) { return !item.is_tx(); });
  if (!wanted.empty() && !takes_transactions()) return refuse("an announcement under blocksonly");
  if (node_.acts.syncing != initial_sync::done) return;
  std::erase_if(wanted, [&](const auto& item) {
    return node_.pool_.find(item.hash) != nullptr ||
           node_.admission_.ignores(item.hash, node_.tip());
  });
  for (auto& item : wanted) item.type = p2p::tx_inv_type(node_.network_.family);
  if (!wanted.empty()) send("getdata", p2p::encode_inventory(wanted));
}

void session::on_mempool() {
  const permissions allowed = node_.acts.permits();
  if (allowed.mempool || (has_bloom_bit() && node_.acts.upload != upload_target::spent))
    return announce_transactions(node_.pool_.txids());
  if (allowed.noban) return;
  refuse(has_bloom_bit() ? "mempool request past the upload target"
                         : "mempool request without permission");
}

void session::on_transaction(byte_view payload) {
  if (!takes_transactions()) {
    if (node_.network_.family != chain_family::bch) refuse("a transaction under blocksonly");
    return;
  }
  raw_transaction offered{payload};
  sending_ = true;
  const ruling made = node_.offer(std::move(offered), sender::peer);
  sending_ = false;
  if (made.rejection && node_.network_.family == chain_family::bch) {
    send("reject", p2p::encode_reject(*made.rejection));
  }
  for (const hash256& parent : made.parents_wanted) {
    parent_requests_.emplace_back(asked_at_.value() + parent_request_delay, parent);
  }
  if (made.is_invalid && !node_.acts.permits().noban) refuse("an invalid transaction");
}

void session::request_parents(time_point now) {
  for (; !parent_requests_.empty() && parent_requests_.front().first <= now;
       parent_requests_.pop_front()) {
    const p2p::inventory parent{p2p::tx_inv_type(node_.network_.family),
                                parent_requests_.front().second};
    send("getdata", p2p::encode_inventory({&parent, 1}));
  }
}

void session::announce_arrivals(const std::vector<hash256>& txids) {
  if (node_.acts.judges_transactions) unannounced_.insert(txids.begin(), txids.end());
  if (!sending_) announce_transactions(txids);
}

void session::announce_proof(const hash256& id) {
  const p2p::inventory item{p2p::inv_type::double_spend_proof, id};
  if (established_ && peer_->relay) send("inv", p2p::encode_inventory({&item, 1}));
}

bool session::serve_unmined(const p2p::inventory& item) {
  if (item.type == p2p::inv_type::double_spend_proof) {
    const auto proof = node_.double_spends_.find(item.hash);
    if (proof != node_.double_spends_.end()) send("dsproof-beta", proof->second);
    return proof != node_.double_spends_.end();
  }
  const raw_transaction* found = node_.pool_.find(item.hash);
  if (const auto kept = node_.announced_.find(item.hash); !found && kept != node_.announced_.end())
    found = &kept->second;
  if (found == nullptr || unannounced_.contains(item.hash)) return false;
  if (item.type == p2p::inv_type::tx) {
    send("tx", transaction::copy_of(transaction_view{found->raw}).serialize_stripped());
  } else {
    send("tx", found->raw);
  }
  return true;
}

}  // namespace dovetail::simnode
