#include "fixtures.hpp"

#include <fmt/format.h>

#include <fstream>

#include "messages/chain/script.hpp"
#include "messages/chain/token.hpp"
#include "storage/core/block_reader.hpp"
#include "storage/index/index_reader.hpp"
#include "storage/maintenance/verify.hpp"

namespace dovetail::test {
namespace {

bytes number_bytes(std::uint32_t number) {
  bytes text;
  byte_writer{text}.u32(number);
  return text;
}

/// How many of a block's transactions the index leads to.
int findable_transactions(storage::database& connection, const storage::block_place& extent) {
  storage::index_reader index{connection};
  int found = 0;
  storage::transaction_number number = extent.first_transaction;
  for (const hash256& txid : check_block(storage::block_reader{connection}.raw(extent))) {
    found += static_cast<int>(std::ranges::count(index.mined(storage::txid_keys(txid)), number++));
  }
  return found;
}

}  // namespace

storage::writer_options cramped_options() {
  return {.key_bits = 4,
          .merge_runs = 3,
          .step_entries = 1,
          .spend_filter_bits = 3,
          .log_bytes = 400'000};
}

outpoint coin(std::uint32_t number) { return {sha256(number_bytes(number)), number % 3}; }

transaction payment(const std::vector<outpoint>& spent, std::uint32_t tag) {
  transaction tx{.locktime = tag};
  for (const outpoint& point : spent) tx.inputs.push_back({point, bytes(40, 1)});
  const hash256 seed = spent.front().hash;
  tx.outputs.push_back({1000, p2pkh_script(std::span{seed.data}.first(20))});
  tx.outputs.push_back(
      {0, encode_token_output({.category = seed, .amount = 5}, bytes{op_return, 1, seed.data[0]})});
  return tx;
}

mempool_transaction offer(const transaction& tx) {
  return {tx.txid(), std::make_shared<const bytes>(tx.serialize())};
}

const test_block& grow(branch& chain, std::vector<transaction> transactions, std::uint32_t tag) {
  test_block next{.height = static_cast<block_height>(chain.size())};
  transaction coinbase{.locktime = tag};
  coinbase.inputs.push_back({outpoint::null(), number_bytes(next.height)});
  coinbase.outputs.push_back({50, bytes{0x51}});
  transactions.insert(transactions.begin(), coinbase);
  next.contents.transactions = std::move(transactions);
  if (!chain.empty()) next.contents.header.previous = chain.back().hash;
  next.contents.update_merkle_root();
  next.hash = next.contents.hash();
  next.ready =
      storage::prepare_block(std::make_shared<const bytes>(next.contents.serialize()), next.height);
  return chain.emplace_back(std::move(next));
}

branch grown(branch base, std::size_t length, int payments, std::uint32_t tag) {
  while (base.size() < length) {
    std::vector<transaction> transactions;
    transactions.reserve(payments);
    for (int index = 0; index < payments; ++index) {
      transactions.push_back(payment({coin(1'000'000 + base.size() * payments + index)}, tag));
    }
    grow(base, std::move(transactions), tag);
  }
  return base;
}

branch cut(const branch& chain, std::size_t length) {
  return {chain.begin(), chain.begin() + length};
}

chain_change follow(node_id node, const branch& chain, block_height fork) {
  chain_change change{node, fork};
  for (const test_block& each : std::span{chain}.subspan(fork + 1))
    change.hashes.push_back(each.hash);
  return change;
}

std::vector<prepared> blocks_of(const branch& chain, height_range heights) {
  std::vector<prepared> blocks;
  for (const test_block& each : chain) {
    if (heights.contains(each.height)) blocks.push_back(each.ready);
  }
  return blocks;
}

int settle(storage::writer& store, storage::writer::wall_time now) {
  int steps = 0;
  for (const auto later : {now, now + std::chrono::minutes{1}}) {
    while (store.upkeep(later)) ++steps;
  }
  return steps;
}

std::string rows(storage::database& connection, const std::string& sql) {
  std::string text;
  for (auto row = connection.prepare(sql); row.step();) {
    if (!text.empty()) text += ' ';
    for (int column = 0; column < row.column_count(); ++column) {
      text.append(column == 0 ? "" : "|").append(row.text(column));
    }
  }
  return text;
}

std::string answers(storage::database& connection) {
  const storage::read_transaction snapshot{connection};
  std::string text;
  for (const char* sql : {
           "SELECT internal_id, name, network, protocol_version FROM node",
           "SELECT node_internal_id, tip_height, hex(tip_hash), heads_from, pruned_below FROM "
           "node_chain",
           "SELECT * FROM saved_range",
           "SELECT internal_id, hex(hash) FROM block",
           "SELECT node_internal_id, block_internal_id FROM node_block",
           "SELECT node_internal_id, block_internal_id FROM node_block_history ORDER BY 1, 2",
           "SELECT node_internal_id, hex(transaction_hash) FROM node_transaction ORDER BY 1, 2",
           "SELECT node_internal_id, hex(transaction_hash), reason FROM node_transaction_history "
           "ORDER BY 1, 2, 3",
       }) {
    text.append(rows(connection, sql)).append("\n");
  }
  for (auto row = connection.query("SELECT * FROM block_extent ORDER BY 3"); row.step();) {
    text += fmt::format(
        "{} ",
        findable_transactions(
            connection, storage::block_place::of(row.integer(0), row.integer(1), row.integer(2))));
  }
  return text;
}

void flip_bit(const std::filesystem::path& file, std::int64_t bit) {
  std::fstream stream{file, std::ios::in | std::ios::out | std::ios::binary};
  const int byte = stream.seekg(bit / 8).get();
  stream.seekp(bit / 8).put(static_cast<char>(byte ^ 1 << bit % 8));
}

std::string damage(storage::database& connection) {
  return fmt::format("{}", fmt::join(storage::verify(connection).problems, "; "));
}

}  // namespace dovetail::test
