#pragma once

// The routes that read the store. All throw `refusal`, `read_failure`, `parents_missing` and
// `json_text::too_long`, besides the reader's own errors.

#include "messages/json_text.hpp"
#include "storage/esplora/block_memo.hpp"
#include "storage/esplora/question.hpp"
#include "storage/follow/served_chain.hpp"

namespace dovetail::esplora {

/// One answer that is being written.
struct answer {
  served_chain& chain;
  const question& asked;
  block_memo& blocks;
  wall_time now;
  /// It also takes the answers that are plain text or bytes.
  json_text out{limits::answer_bytes};
  /// Set by a page of a history that is not empty.
  std::optional<page_end> end;
};

void write_transaction(answer& to);
void write_transaction_hex(answer& to);
void write_transaction_bytes(answer& to);
void write_transaction_status(answer& to);
void write_merkle_proof(answer& to);
void write_merkle_block(answer& to);
void write_spend(answer& to);
void write_spends(answer& to);
void write_spends_of_many(answer& to);
void write_mempool_txids(answer& to);
void write_recent_transactions(answer& to);

void write_script_totals(answer& to);
void write_unspent(answer& to);

void write_history(answer& to);
void write_merged_history(answer& to);
void write_mined_history(answer& to);
void write_unmined_history(answer& to);
void write_summary(answer& to);

void write_block(answer& to);
void write_block_with_extras(answer& to);
void write_blocks(answer& to);
void write_blocks_with_extras(answer& to);
void write_block_header(answer& to);
void write_block_bytes(answer& to);
void write_block_status(answer& to);
void write_block_txids(answer& to);
void write_block_txid(answer& to);
void write_block_transactions(answer& to);
void write_block_hash(answer& to);
void write_tip_height(answer& to);
void write_tip_hash(answer& to);

void write_difficulty_adjustment(answer& to);
/// As a multiple of Bitcoin's lowest, which is how all three families' nodes give it.
double difficulty_of(std::uint32_t bits);

}  // namespace dovetail::esplora
