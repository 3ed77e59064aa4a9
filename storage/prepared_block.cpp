#include <limits>

#include "messages/chain/merkle.hpp"
#include "storage/index/keys.hpp"
#include "storage/prepared_contents.hpp"

namespace dovetail::storage {

std::shared_ptr<const prepared_block> prepare_block(shared_bytes raw, block_height height) {
  if (raw->size() > std::numeric_limits<std::uint32_t>::max()) {
    throw decode_error{"the block is larger than 4 GB"};
  }
  block_view view{*raw};
  auto block = std::make_shared<prepared_block>();
  block->height = height;
  block->header = view.header();
  block->hash = view.hash();

  constexpr std::size_t usual_digests_per_transaction = 4;
  std::vector<hash256> txids;
  txids.reserve(view.transaction_count());
  block->offsets.reserve(view.transaction_count() + 1);
  block->digests.reserve(view.transaction_count() * usual_digests_per_transaction);
  for (transaction_view tx; view.next(tx);) {
    block->offsets.push_back(tx.raw().data() - raw->data());
    append_digests(tx, txids.emplace_back(tx.txid()), block->digests);
  }
  block->offsets.push_back(raw->size() - view.extension().size());
  check_merkle_root(block->header.merkle_root, std::move(txids));
  block->raw = std::move(raw);
  return block;
}

}  // namespace dovetail::storage
