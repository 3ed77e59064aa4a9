#include "storage/postgres/transaction_batch.hpp"

#include <fmt/format.h>

#include "messages/chain/token.hpp"
#include "storage/postgres/connection.hpp"

namespace dovetail::postgres {

void copy_into(connection& server, std::string_view target, copy_rows& rows) {
  if (rows.empty()) return;
  server.copy(target, rows.finish());
  rows.clear();
}

std::unordered_map<hash256, known_row> known_rows(connection& server, std::string_view table,
                                                  std::span<const hash256> hashes,
                                                  std::string_view condition) {
  std::unordered_map<hash256, known_row> known;
  if (hashes.empty()) return known;
  const rows found = server.query(
      fmt::format(
          "SELECT hash, internal_id, size_bytes FROM {} WHERE hash = ANY ($1::bytea[]) AND {}",
          table, condition),
      {hashes});
  for (int row = 0; row < found.size(); ++row)
    known.emplace(found.hash(row, 0), known_row{found.integer(row, 1), found.integer(row, 2)});
  return known;
}

void transaction_batch::add(const hash256& txid, const transaction_view& view,
                            std::optional<inclusion> place) {
  const bool may_hold_tokens = view.outputs().empty() || view.outputs().front().may_hold_tokens;
  queued_.push_back(
      {txid, raw_.size(), view.raw().size(), view.is_coinbase(), may_hold_tokens, place});
  raw_.insert(raw_.end(), view.raw().begin(), view.raw().end());
}

// History is loaded from one branch, on which only a coinbase can come twice.
std::unordered_map<hash256, known_row> transaction_batch::known_transactions(
    connection& server, feed_state stage) const {
  const bool is_loading = stage == feed_state::loading;
  std::vector<hash256> asked;
  for (const queued_transaction& each : queued_) {
    if (each.is_coinbase || !is_loading) asked.push_back(each.txid);
  }
  return known_rows(server, "transaction", asked, is_loading ? "is_coinbase" : "true");
}

void transaction_batch::encode(const queued_transaction& added, std::int64_t id) {
  using bigint = std::int64_t;
  view_.parse(byte_view{raw_}.subspan(added.offset, added.size));
  if (!added.may_hold_tokens) view_.rule_out_tokens();
  transactions_.add(id, added.txid, bigint{view_.version()}, bigint{view_.locktime()},
                    static_cast<bigint>(added.size), added.is_coinbase);
  for (bigint index = 0; const input_view& input : view_.inputs()) {
    inputs_.add(id, index++, bigint{input.previous.index}, bigint{input.sequence},
                input.previous.hash, input.unlocking_bytecode);
  }
  for (bigint index = 0; const output_view& output : view_.outputs()) {
    const auto [token, script] = split_output(output);
    const auto add = [&, script = script](const auto&... token_columns) {
      outputs_.add(added.txid, index++, output.value, script, token_columns...);
    };
    if (!token) {
      add(std::nullopt, std::nullopt, std::nullopt, std::nullopt);
    } else if (!token->capability) {
      add(token->category, token->amount, std::nullopt, std::nullopt);
    } else {
      add(token->category, token->amount, to_string(*token->capability), token->commitment);
    }
  }
}

void transaction_batch::write(connection& server, position& reached) {
  auto written = known_transactions(server, reached.stage);
  written.reserve(queued_.size());
  for (const queued_transaction& each : queued_) {
    const known_row own{reached.next_transaction, static_cast<std::int64_t>(each.size)};
    const auto [known, is_new] = written.try_emplace(each.txid, own);
    if (is_new) encode(each, reached.next_transaction++);
    if (known->second.size_bytes != own.size_bytes) resized_.push_back(each.txid);
    if (each.place) inclusions_.add(each.place->block, known->second.id, each.place->index);
  }
  queued_.clear();
  raw_.clear();
  // Columns are named, so that users may add their own.
  copy_into(server, "transaction(internal_id, hash, version, locktime, size_bytes, is_coinbase)",
            transactions_);
  copy_into(server,
            "input(transaction_internal_id, input_index, outpoint_index, sequence_number,"
            " outpoint_transaction_hash, unlocking_bytecode)",
            inputs_);
  copy_into(
      server,
      "output(transaction_hash, output_index, value_satoshis, locking_bytecode, token_category,"
      " fungible_token_amount, nonfungible_token_capability, nonfungible_token_commitment)",
      outputs_);
  copy_into(server,
            "block_transaction(block_internal_id, transaction_internal_id, transaction_index)",
            inclusions_);
}

}  // namespace dovetail::postgres
