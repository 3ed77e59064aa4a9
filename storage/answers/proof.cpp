#include "storage/answers/proof.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "storage/read/merkle_proofs.hpp"

namespace dovetail::query {

json proof_answer(reader& source, std::string_view txid, const context& asked) {
  const reader::snapshot current{source};
  const transaction_copy copy = locate_transaction(source, txid, asked);
  const auto place = source.place_of(copy.id);
  if (!place) {
    throw not_found{fmt::format("transaction {} is in the mempool, so it has no merkle proof yet",
                                copy.hash.hex())};
  }
  const auto block = source.block(place->id);
  if (!block) source.connection().damaged("a row of the block table is missing");
  const merkle_proof proof =
      prove_position(source, *block, copy.id - place->first_transaction).value();
  json branch = json::array();
  for (const hash256& sibling : proof.branch) branch.push_back(sibling.hex());
  return {{"hash", proof.txid.hex()},
          {"block_hash", block->hash.hex()},
          {"height", block->height},
          {"transaction_index", proof.position},
          {"merkle_root", block->header.merkle_root.hex()},
          {"header", to_hex(block->header.serialize())},
          {"branch", std::move(branch)}};
}

}  // namespace dovetail::query
