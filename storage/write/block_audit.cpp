#include "storage/write/block_audit.hpp"

#include <algorithm>

#include "messages/chain/merkle.hpp"

namespace dovetail::storage {
namespace {

/// BIP 141: the last output that starts in this way has the commitment.
std::optional<hash256> witness_commitment(const transaction_view& coinbase) {
  constexpr std::string_view mark = "\x6a\x24\xaa\x21\xa9\xed";
  std::optional<hash256> found;
  for (const output_view& output : coinbase.outputs()) {
    if (output.script.size() >= mark.size() + sizeof(hash256) &&
        as_text(output.script).starts_with(mark)) {
      found = hash256::from_wire(output.script.subspan(mark.size(), sizeof(hash256)));
    }
  }
  return found;
}

std::shared_ptr<const prepared_block> read_and_compare(block_reader& blocks,
                                                       const block_place& extent, body_form form) {
  const auto row = blocks.record(extent.id);
  if (!row) throw decode_error{"its row in the block table is missing"};
  if (row->place.first_transaction != extent.first_transaction) {
    throw decode_error{"its transaction numbers are wrong"};
  }
  auto block =
      prepare_block_as(form, std::make_shared<const bytes>(blocks.raw(extent)), extent.height);
  if (block->hash != row->hash ||
      std::cmp_not_equal(block->transaction_count(), extent.transaction_count)) {
    throw decode_error{"its row in the block table differs from its bytes"};
  }
  const auto has_at = [&](std::size_t start, byte_view expected) {
    return as_text(blocks.body(extent, start, expected.size())) == as_text(expected);
  };
  if (!has_at(0, block->offset_table())) throw decode_error{"its table of transactions is wrong"};
  if (!blocks.is_sealed(extent)) {
    check_witnesses(*block);
  } else if (!has_at(block->offset_table().size() + block->raw->size(), block->merkle_tree)) {
    throw decode_error{"its stored merkle tree is wrong"};
  }
  return block;
}

}  // namespace

// Blocks from before segwit may have a commitment too, but their coinbase has no witness.
bool check_witnesses(const prepared_block& block) {
  const transaction_view coinbase{block.transaction(0)};
  const auto commitment = witness_commitment(coinbase);
  if (!commitment || !coinbase.has_witness() || !coinbase.is_coinbase()) return false;
  std::vector<hash256> leaves(1);
  transaction_view tx;
  for (std::size_t index = 1; index < block.transaction_count(); ++index) {
    tx.parse(block.transaction(index));
    leaves.push_back(tx.has_witness() ? sha256d(tx.raw()) : tx.txid());
  }
  const auto reserved = witness_items(coinbase.inputs().front().witness);
  if (reserved.size() != 1 ||
      sha256d({merkle_root(std::move(leaves)).data, reserved[0]}) != *commitment) {
    throw decode_error{"its witnesses differ from their commitment"};
  }
  return true;
}

std::shared_ptr<const prepared_block> audit_block(block_reader& blocks, const block_place& extent,
                                                  body_form form) {
  try {
    return read_and_compare(blocks, extent, form);
  } catch (const block_damage& problem) {
    throw decode_error{problem.finding()};
  }
}

}  // namespace dovetail::storage
