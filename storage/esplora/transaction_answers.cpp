#include "messages/chain/weight.hpp"
#include "storage/esplora/transaction_writer.hpp"
#include "storage/read/fate.hpp"
#include "storage/read/merkle_proofs.hpp"

namespace dovetail::esplora {
namespace {

/// It has no copy only if the node is known to lack one. Rule M6: a rival settles that even while
/// blocks are missing.
query::fate fate_in_view(served_chain& chain, const hash256& txid) {
  chain.need_transactions();
  query::fate found = query::fate_of(chain.view(), txid);
  if (!found.copy && !found.replaced_by) chain.need_every_block();
  return found;
}

query::transaction_copy transaction_asked(answer& to) {
  query::fate found = fate_in_view(to.chain, to.asked.hash);
  if (!found.copy) throw refusal{404, "Transaction not found"};
  return std::move(*found.copy);
}

/// LDK looks at a transaction once for each tip. So it must not be told that one is unconfirmed
/// while the block that has it may be on its way.
void need_newest_blocks(const served_chain& chain) {
  if (!chain.state().is_caught_up) chain.need_every_block();
}

struct block_and_proof {
  query::stored_block block;
  query::merkle_proof proof;
};

block_and_proof proof_asked(answer& to) {
  const auto copy = fate_in_view(to.chain, to.asked.hash).copy;
  if (copy && !copy->mined()) need_newest_blocks(to.chain);
  if (!copy || !copy->mined()) throw refusal{404, "Transaction not found or is unconfirmed"};
  const query::position at = to.chain.view().position_of(*copy).value();
  const query::stored_block block = to.chain.block_at(at.height).value();
  return {block, query::prove_position(to.chain.source(), block, at.index).value()};
}

/// BIP 37's partial tree for one transaction. It lists nodes depth first, so it has the path from
/// the root with the siblings on its left, then the txid, and then the siblings on its right.
bytes merkle_block(const query::stored_block& block, const query::merkle_proof& proof) {
  std::vector<hash256> hashes;
  std::vector<bool> flags{true};
  const auto add_sibling = [&](std::size_t level) {
    flags.push_back(false);
    hashes.push_back(proof.branch[level]);
  };
  for (std::size_t level = proof.branch.size(); level-- > 0;) {
    if ((proof.position >> level) % 2 == 1) add_sibling(level);
    flags.push_back(true);
  }
  hashes.push_back(proof.txid);
  const auto last = static_cast<std::size_t>(block.transaction_count - 1);
  for (std::size_t level = 0; level < proof.branch.size(); ++level) {
    const std::size_t own = proof.position >> level;
    if (own % 2 == 0 && own < (last >> level)) add_sibling(level);
  }
  bytes packed((flags.size() + 7) / 8);
  for (std::size_t at = 0; at < flags.size(); ++at)
    packed[at / 8] |= (flags[at] ? 1U : 0U) << (at % 8);

  bytes whole;
  byte_writer writer{whole};
  writer.raw(block.header.serialize()).u32(static_cast<std::uint32_t>(block.transaction_count));
  writer.compact_size(hashes.size());
  for (const hash256& hash : hashes) writer.hash(hash);
  writer.sized_bytes(packed);
  return whole;
}

void write_spender(answer& to, transaction_writer& writer,
                   const std::optional<query::node_view::spender>& spender) {
  if (!spender) {
    to.chain.need_every_block();
    to.out << R"({"spent":false})";
    return;
  }
  if (!spender->at.mined()) need_newest_blocks(to.chain);
  to.out << R"({"spent":true,"txid":)" << spender->txid << R"(,"vin":)" << spender->input_index
         << R"(,"status":)";
  writer.write_status(spender->at);
  to.out << "}";
}

void write_spenders(answer& to, const hash256& txid, std::size_t outputs) {
  std::vector<outpoint> points;
  for (std::uint32_t index = 0; index < outputs; ++index) points.push_back({txid, index});
  transaction_writer writer{to};
  to.out.list(to.chain.view().spenders_of(points),
              [&](const auto& spender) { write_spender(to, writer, spender); });
}

}  // namespace

void write_transaction(answer& to) {
  const query::transaction_copy copy = transaction_asked(to);
  transaction_writer{to}.write(copy, to.chain.view().position_of(copy));
}

void write_transaction_hex(answer& to) { to.out << to_hex(*transaction_asked(to).raw); }

void write_transaction_bytes(answer& to) { to.out << as_text(*transaction_asked(to).raw); }

void write_transaction_status(answer& to) {
  const auto copy = fate_in_view(to.chain, to.asked.hash).copy;
  transaction_writer{to}.write_status(copy ? to.chain.view().position_of(*copy) : std::nullopt);
}

void write_merkle_proof(answer& to) {
  const auto [block, proof] = proof_asked(to);
  to.out << R"({"block_height":)" << block.height << R"(,"merkle":)" << proof.branch << R"(,"pos":)"
         << proof.position << "}";
}

void write_merkle_block(answer& to) {
  const auto [block, proof] = proof_asked(to);
  to.out << to_hex(merkle_block(block, proof));
}

void write_spend(answer& to) {
  to.chain.need_transactions();
  const outpoint point{to.asked.hash, static_cast<std::uint32_t>(to.asked.number.value())};
  transaction_writer writer{to};
  write_spender(to, writer, to.chain.view().spenders_of({&point, 1}).front());
}

void write_spends(answer& to) {
  write_spenders(to, to.asked.hash, transaction_asked(to).view.outputs().size());
}

void write_spends_of_many(answer& to) {
  to.out.list(to.asked.txids, [&](const hash256& txid) {
    const auto copy = fate_in_view(to.chain, txid).copy;
    write_spenders(to, txid, copy ? copy->view.outputs().size() : 0);
  });
}

void write_mempool_txids(answer& to) {
  to.chain.need_headers();
  to.chain.need_synced_node();
  to.out << to.chain.source().mempool(to.chain.terms().node);
}

void write_recent_transactions(answer& to) {
  to.chain.need_headers();
  to.chain.need_synced_node();
  transaction_writer writer{to};
  to.out << "[";
  query::transaction_range ids{query::first_mempool_id};
  for (int left = 10; left > 0;) {
    const auto copy = to.chain.source().first_in(ids, query::direction::backwards);
    if (!copy) break;
    ids.last = copy->id - 1;
    if (!to.chain.view().position_of(*copy)) continue;
    --left;
    to.out.next_item() << R"({"txid":)" << copy->hash << R"(,"fee":)" << writer.fee_of(*copy)
                       << R"(,"vsize":)" << vbytes_of(copy->view);
    // Esplora's value is that of the inputs.
    query::amount_sum value = copy->view.output_total();
    value += writer.fee_of(*copy);
    write_sum("value", value, to.out);
    to.out << "}";
  }
  to.out << "]";
}

}  // namespace dovetail::esplora
