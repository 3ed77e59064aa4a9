#include "messages/electrum/verbose_transaction.hpp"
#include "storage/electrum/answers.hpp"
#include "storage/read/double_spends.hpp"
#include "storage/read/fate.hpp"
#include "storage/read/merkle_proofs.hpp"

namespace dovetail::electrum {
namespace {

struct placed_transaction {
  query::transaction_copy copy;
  query::position at;
};

std::optional<placed_transaction> find_placed(served_chain& chain, const hash256& txid) {
  chain.need_transactions();
  auto copy = chain.view().find(txid);
  if (!copy) return {};
  const query::position at = chain.view().position_of(*copy).value();
  return placed_transaction{std::move(*copy), at};
}

/// Rule M6: the error names a rival, which settles the matter even while blocks are missing.
[[noreturn]] void fail_without(served_chain& chain, const hash256& txid, const failure& absent) {
  const auto rival = query::fate_of(chain.view(), txid).replaced_by;
  if (!rival) chain.need_every_block();
  throw failure{absent.code(), rival
                                   ? fmt::format("{} (replaced by {})", absent.what(), rival->hex())
                                   : absent.what()};
}

/// A repeated coinbase is at two heights, and either may be asked for.
query::position mined_position(served_chain& chain, const hash256& txid,
                               std::optional<block_height> height = {}) {
  chain.need_transactions();
  for (const auto& copy : query::copies_of(chain.source(), txid)) {
    const auto at = chain.view().position_of(copy);
    if (at && at->mined() && at->height == height.value_or(at->height)) return *at;
  }
  fail_without(chain, txid,
               {error_code::refused,
                height ? fmt::format("no transaction with that hash is at height {}", *height)
                       : "no confirmed transaction has that hash"});
}

}  // namespace

void write_transaction(served_chain& chain, const request& asked, json_text& out) {
  const auto found = find_placed(chain, asked.hash);
  if (!found) {
    // Clients search for the node's own words, in the form in which other servers pass them on.
    fail_without(chain, asked.hash,
                 {error_code::node_error,
                  "daemon error: DaemonError({'code': -5, 'message': "
                  "'No such mempool or blockchain transaction.'})"});
  }
  if (!asked.wants_more) {
    out << *found->copy.raw;
    return;
  }
  std::optional<confirmation> mined;
  if (found->at.mined()) {
    const query::stored_block block = chain.block_at(found->at.height).value();
    mined = {block.hash, block.header.timestamp, chain.state().tip.height - block.height + 1};
  }
  out << verbose_transaction(*found->copy.raw, chain.terms().net, mined);
}

void write_merkle_proof(served_chain& chain, const request& asked, json_text& out) {
  const query::position at = mined_position(chain, asked.hash, asked.height);
  const auto proof =
      query::prove_position(chain.source(), chain.block_at(at.height).value(), at.index).value();
  out << R"({"block_height":)" << at.height << R"(,"merkle":)" << proof.branch << R"(,"pos":)"
      << at.index << "}";
}

void write_transaction_at(served_chain& chain, const request& asked, json_text& out) {
  chain.need_transactions();
  const auto block = chain.block_at(*asked.height);
  const auto proof =
      block ? query::prove_position(chain.source(), *block, asked.number) : std::nullopt;
  if (!proof) {
    throw failure{error_code::refused, fmt::format("no transaction is at position {} of block {}",
                                                   asked.number, *asked.height)};
  }
  if (asked.wants_more) {
    out << R"({"merkle":)" << proof->branch << R"(,"tx_hash":)" << proof->txid << "}";
  } else {
    out << proof->txid;
  }
}

std::optional<block_height> height_of_transaction(served_chain& chain, const hash256& txid) {
  const auto found = find_placed(chain, txid);
  if (!found) return {};
  return found->at.mined() ? found->at.height : 0;
}

void write_transaction_height(served_chain& chain, const request& asked, json_text& out) {
  const auto height = height_of_transaction(chain, asked.hash);
  if (!height)
    fail_without(chain, asked.hash, {error_code::refused, "no transaction has that hash"});
  out << *height;
}

void write_transaction_block(served_chain& chain, const request& asked, json_text& out) {
  const auto block = chain.block_at(mined_position(chain, asked.hash).height).value();
  out << R"({"block_hash":)" << block.hash << R"(,"block_height":)" << block.height;
  if (asked.wants_more) out << R"(,"block_header":)" << block.header.serialize();
  out << "}";
}

bool write_double_spend_proof(served_chain& chain, const hash256& hash, json_text& out) {
  const node_id node = chain.terms().node;
  auto proof = query::proof_against(chain.source(), node, hash);
  if (!proof) proof = query::proof_with_hash(chain.source(), node, hash);
  if (!proof) {
    out << "null";
    return false;
  }
  auto family = query::mempool_descendants(chain.view(), proof->contested);
  std::ranges::sort(family, is_shown_before);
  out << R"({"descendants":)" << family << R"(,"dspid":)" << proof->proof_hash << R"(,"hex":)"
      << proof->proof << R"(,"outpoint":{"txid":)" << proof->spent.hash << R"(,"vout":)"
      << proof->spent.index << R"(},"txid":)" << proof->contested << "}";
  return true;
}

}  // namespace dovetail::electrum
