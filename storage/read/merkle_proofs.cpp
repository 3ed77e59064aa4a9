#include "storage/read/merkle_proofs.hpp"

#include "messages/chain/merkle.hpp"

namespace dovetail::query {

std::optional<merkle_proof> prove_position(reader& source, const stored_block& block,
                                           std::int64_t position) {
  if (position < 0 || position >= block.transaction_count) return {};
  storage::block_reader blocks{source.connection()};
  const auto damage = [&] {
    return storage::block_damage{source.connection(), block.id,
                                 "its transactions do not give its merkle root"};
  };
  try {
    merkle_proof proof = storage::read_merkle_proof(blocks, block, block.size_bytes, position);
    if (merkle_root(proof.txid, proof.position, proof.branch) != block.header.merkle_root)
      throw damage();
    return proof;
  } catch (const decode_error&) {
    throw damage();
  }
}

}  // namespace dovetail::query
