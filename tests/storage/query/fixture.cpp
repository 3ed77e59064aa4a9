#include "tests/storage/query/fixture.hpp"

#include "config/networks.hpp"
#include "messages/chain/script.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/sql/install.hpp"

namespace dovetail::test {

std::vector<std::string> rows_of(storage::database& connection, const std::string& sql) {
  std::vector<std::string> rows;
  for (auto row = connection.prepare(sql); row.step();) {
    std::string& line = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(row.handle()); ++column) {
      const int type = sqlite3_column_type(row.handle(), column);
      if (column > 0) line += '|';
      if (type == SQLITE_BLOB) {
        line += to_hex(row.blob(column));
      } else {
        line += type == SQLITE_NULL ? "NULL" : row.text(column);
      }
    }
  }
  return rows;
}

std::string literal(byte_view data) { return "x'" + to_hex(data) + "'"; }
std::string literal(const hash256& hash) { return literal(hash.display()); }

bytes owner(std::uint8_t number) { return p2pkh_script(bytes(20, number)); }

transaction_output token_output(const token_view& token, byte_view locking_bytecode) {
  return {800, encode_token_output(token, locking_bytecode)};
}

transaction spending(const std::vector<outpoint>& points, std::vector<transaction_output> outputs) {
  transaction made{.outputs = std::move(outputs)};
  for (const auto& point : points) made.inputs.push_back({point, {0x51}});
  return made;
}

transaction coinbase(std::uint32_t tag, std::vector<transaction_output> outputs) {
  transaction made = spending({outpoint::null()}, std::move(outputs));
  byte_writer{made.inputs[0].unlocking_bytecode}.u32(tag);
  return made;
}

query_fixture::query_fixture(int node_count, const storage::writer_options& options,
                             const std::filesystem::path& file)
    : writer{file, options}, source{writer.connection()}, chains_(node_count) {
  query::install_sql(
      writer.connection().handle(), [this](const std::string& text) { notices.push_back(text); },
      config::builtin_networks(), query::partial_answers::announced);
  make(-1);
  for (node_id node = 1; node <= node_count; ++node) {
    writer.register_node(name_of(node), *config::find_network("bch-regtest"));
    follow(node, genesis);
  }
  save(genesis);
}

int query_fixture::make(int parent, std::vector<transaction> transactions) {
  const auto number = static_cast<std::uint32_t>(blocks.size());
  if (transactions.empty() || !transactions[0].inputs[0].previous.is_null()) {
    transactions.insert(transactions.begin(), coinbase(1'000'000 + number, {{50, owner(255)}}));
  }
  made_block made{.content = {.transactions = std::move(transactions)}, .parent = parent};
  if (parent >= 0) {
    made.content.header.previous = blocks[parent].hash;
    made.height = blocks[parent].height + 1;
  }
  made.content.header.timestamp = 1'700'000'000 + number;
  made.content.update_merkle_root();
  made.hash = made.content.hash();
  blocks.push_back(std::move(made));
  return static_cast<int>(number);
}

std::vector<int> query_fixture::branch(int tip) const {
  std::vector<int> indexes(blocks[tip].height + 1);
  for (int at = tip; at >= 0; at = blocks[at].parent) indexes[blocks[at].height] = at;
  return indexes;
}

void query_fixture::follow(node_id node, int tip) {
  const auto wanted = branch(tip);
  auto& held = chains_.at(node - 1);
  auto first_new = std::ranges::mismatch(wanted, held).in1;
  chain_change change{node, static_cast<block_height>(first_new - wanted.begin()) - 1};
  for (; first_new != wanted.end(); ++first_new) change.hashes.push_back(blocks[*first_new].hash);
  commit({.chains = {change}});
  held = wanted;
}

void query_fixture::save(int index) {
  const auto raw = std::make_shared<const bytes>(blocks[index].content.serialize());
  commit({.blocks = {storage::prepare_block(raw, blocks[index].height)}});
}

int query_fixture::mine(std::vector<transaction> transactions, node_id node) {
  const int index = make(chain(node).back(), std::move(transactions));
  follow(node, index);
  save(index);
  return index;
}

void query_fixture::add_to_mempool(const transaction& added, node_id node) {
  const auto raw = std::make_shared<const bytes>(added.serialize());
  commit({.mempools = {{node, {{added.txid(), raw}}, {}}}});
}

void query_fixture::commit(const storage::write_batch& batch) {
  writer.commit(batch, now_ += std::chrono::seconds{1});
}

bool query_fixture::upkeep() { return writer.upkeep(now_ += std::chrono::seconds{1}); }

query::context query_fixture::view_of(node_id node) const {
  return {name_of(node), config::builtin_networks()};
}

std::vector<std::string> query_fixture::sql(const std::string& text) {
  notices.clear();
  return rows_of(writer.connection(), text);
}

}  // namespace dovetail::test
