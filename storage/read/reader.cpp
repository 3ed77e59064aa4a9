#include "storage/read/reader.hpp"

#include <algorithm>

#include "config/networks.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/read/reader_state.hpp"

namespace dovetail::query {
namespace {

std::optional<stored_block> block_with_id(storage::database& connection,
                                          std::optional<std::int64_t> id) {
  if (!id) return {};
  auto row = connection.query(
      "SELECT internal_id, height, first_transaction, transaction_count, hash, version,"
      " previous_block_hash, merkle_root, timestamp, bits, nonce, size_bytes"
      " FROM block WHERE internal_id = ?",
      *id);
  if (!row.step()) return {};
  const auto word = [&](int column) { return static_cast<std::uint32_t>(row.integer(column)); };
  return stored_block{
      {row.integer(0), static_cast<block_height>(row.integer(1)), row.integer(2), row.integer(3)},
      row.hash(4),
      {static_cast<std::int32_t>(row.integer(5)), row.hash(6), row.hash(7), word(8), word(9),
       word(10)},
      row.integer(11)};
}

transaction_copy copy_from(reader& source, transaction_id id, byte_view raw) {
  transaction_copy copy{.id = id, .raw = std::make_shared<const bytes>(raw.begin(), raw.end())};
  copy.view.parse(*copy.raw);
  copy.hash = copy.view.txid();
  source.rule_out_false_tokens(id, copy.view);
  return copy;
}

using copy_visitor = std::function<bool(transaction_id, byte_view)>;

std::optional<storage::block_place> at_or_before(storage::database& connection,
                                                 storage::block_reader& blocks, transaction_id id) {
  if (auto holder = blocks.locate(id)) return holder;
  const auto first = connection.integer(
      "SELECT max(first_transaction) FROM block_extent WHERE first_transaction <= ?", id);
  return first ? blocks.locate(*first) : std::nullopt;
}

/// These two return whether the visitor wants more.
bool scan_mined(storage::database& connection, storage::block_reader& blocks, transaction_range ids,
                direction way, const copy_visitor& visit) {
  const bool up = way == direction::forwards;
  while (ids.first <= ids.last) {
    const auto block =
        up ? blocks.at_or_after(ids.first) : at_or_before(connection, blocks, ids.last);
    if (!block) break;
    const transaction_range part{std::max(ids.first, block->first_transaction),
                                 std::min(ids.last, block->last_transaction())};
    for (transaction_id step = 0; step <= part.last - part.first; ++step) {
      const transaction_id id = up ? part.first + step : part.last - step;
      if (!visit(id, blocks.transaction(*block, id))) return false;
    }
    ids = up ? transaction_range{block->last_transaction() + 1, ids.last}
             : transaction_range{ids.first, block->first_transaction - 1};
  }
  return true;
}

bool scan_mempool(storage::database& connection, transaction_range ids, direction way,
                  const copy_visitor& visit) {
  if (ids.last < first_mempool_id) return true;
  auto row = connection.query(
      way == direction::forwards
          ? "SELECT id, raw FROM mempool_transaction WHERE id BETWEEN ? AND ? ORDER BY id"
          : "SELECT id, raw FROM mempool_transaction WHERE id BETWEEN ? AND ? ORDER BY id DESC",
      std::max(ids.first, first_mempool_id) - first_mempool_id, ids.last - first_mempool_id);
  while (row.step()) {
    if (!visit(first_mempool_id + row.integer(0), row.blob(1))) return false;
  }
  return true;
}

}  // namespace

reader::reader(const std::filesystem::path& file) : state_{std::make_unique<state>(file)} {}
reader::reader(storage::database& connection) : state_{std::make_unique<state>(connection)} {}
reader::~reader() = default;

storage::database& reader::connection() { return state_->connection; }

reader::snapshot::snapshot(reader& source) : source_{source} {
  state& shared = *source_.state_;
  if (shared.snapshots == 0) shared.open.emplace(shared.connection);
  ++shared.snapshots;
}

reader::snapshot::~snapshot() {
  if (--source_.state_->snapshots == 0) source_.state_->open.reset();
}

bool reader::state::has_mempool() {
  auto& known = now().has_mempool;
  if (!known) known = connection.integer("SELECT 1 FROM mempool_transaction").has_value();
  return *known;
}

void reader::limit_candidates(std::size_t most) {
  state_->now().candidates_allowed = std::min(most, candidates_max);
  state_->now().index.limit(state_->now().candidates_allowed);
}

interest& reader::looked_at() { return state_->now().looked_at; }

const std::vector<stored_node>& reader::state::nodes() {
  auto& known = now().nodes;
  if (known) return *known;
  std::vector<stored_node> all;
  std::vector<node_facts> facts;
  for (node_progress& chain : storage::read_progress(connection)) {
    auto row = connection.query("SELECT name, network FROM node WHERE internal_id = ?", chain.node);
    if (!row.step()) continue;
    facts.push_back({std::string{row.text(1)}, chain.tip.height, chain.followed, chain.condition});
    auto& node = all.emplace_back(
        stored_node{chain.node, std::string{row.text(0)}, facts.back().network, std::move(chain)});
    if (const auto net = storage::read_network(connection, node.network)) {
      node.first_token_height = config::first_token_height(*net);
    }
  }
  const wall_time time = std::chrono::system_clock::now();
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i].standing = judge_standing(facts[i], facts, time);
  return known.emplace(std::move(all));
}

std::vector<stored_node> reader::nodes() {
  const snapshot current{*this};
  return state_->nodes();
}

// A block belongs to no network, so in a store of several the nodes that hold it decide.
void reader::rule_out_false_tokens(transaction_id id, transaction_view& transaction) {
  const auto has_prefix = [](const output_view& output) { return may_have_token(output.script); };
  if (std::ranges::none_of(transaction.outputs(), has_prefix)) return;
  const auto block = place_of(id);
  const auto has_tokens = [&](const stored_node& node) {
    return node.first_token_height && (!block || block->height >= *node.first_token_height);
  };
  const auto& all = state_->nodes();
  if (std::ranges::all_of(all, has_tokens)) return;
  bool ruled_out = std::ranges::none_of(all, has_tokens);
  for (const stored_node& node : all) {
    if (!(block ? accepts_block(node.id, block->id) : in_mempool(node.id, transaction.txid())))
      continue;
    if (has_tokens(node)) return;
    ruled_out = true;
  }
  if (ruled_out) transaction.rule_out_tokens();
}

std::optional<network> reader::network_named(const std::string& name,
                                             std::span<const network> known) {
  if (auto stored = storage::read_network(connection(), name)) return stored;
  const auto found = std::ranges::find(known, name, &network::name);
  return found == known.end() ? std::nullopt : std::optional{*found};
}

node_progress reader::progress(node_id node) {
  const auto& all = state_->nodes();
  const auto found = std::ranges::find(all, node, &stored_node::id);
  return found == all.end() ? node_progress{node} : found->chain;
}

std::optional<hash256> reader::header_hash(node_id node, block_height height) {
  const auto hashes = storage::read_header_chain(connection(), node, {height, height});
  return hashes.empty() ? std::nullopt : std::optional{hashes.front()};
}

bool reader::accepts_block(node_id node, std::int64_t block_id) {
  return storage::is_linked(connection(), node, block_id);
}

bool reader::in_mempool(node_id node, const hash256& txid) {
  return connection()
      .query("SELECT 1 FROM node_transaction WHERE node_internal_id = ? AND transaction_hash = ?",
             node, txid)
      .step();
}

std::vector<hash256> reader::mempool(node_id node) {
  std::vector<hash256> txids;
  auto row = connection().query(
      "SELECT transaction_hash FROM node_transaction WHERE node_internal_id = ?", node);
  while (row.step()) txids.push_back(row.hash(0));
  return txids;
}

std::optional<stored_block> reader::block(std::int64_t id) {
  looked_at().add(key_of_height(storage::height_of(id)));
  return block_with_id(connection(), id);
}

std::optional<stored_block> reader::block(const hash256& hash) {
  looked_at().add(key_of_hash(hash));
  return block_with_id(connection(), storage::find_block(connection(), hash));
}

std::optional<stored_block> reader::first_block_in(transaction_range block_ids) {
  return block_with_id(
      connection(),
      connection().integer("SELECT min(internal_id) FROM block WHERE internal_id BETWEEN ? AND ?",
                           block_ids.first, block_ids.last));
}

std::optional<stored_block> reader::nearest_block(node_id node, block_height from, direction way) {
  const auto id = way == direction::forwards
                      ? connection().integer(
                            "SELECT min(block_internal_id) FROM node_block"
                            " WHERE node_internal_id = ? AND block_internal_id >= ?",
                            node, storage::block_id_floor(from))
                      : connection().integer(
                            "SELECT max(block_internal_id) FROM node_block"
                            " WHERE node_internal_id = ? AND block_internal_id < ?",
                            node, storage::block_id_floor(std::int64_t{from} + 1));
  return block_with_id(connection(), id);
}

std::optional<block_place> reader::place_of(transaction_id id) {
  if (id >= first_mempool_id) return {};
  return state_->now().blocks.locate(id);
}

bytes reader::raw_block(const stored_block& saved) { return state_->now().blocks.raw(saved); }

std::optional<transaction_copy> reader::load(transaction_id id) {
  if (id >= first_mempool_id) return first_in({id, id}, direction::forwards);
  auto& blocks = state_->now().blocks;
  const auto holder = blocks.locate(id);
  if (!holder) return {};
  return copy_from(*this, id, blocks.transaction(*holder, id));
}

std::optional<transaction_copy> reader::first_in(transaction_range ids, direction way) {
  std::optional<transaction_copy> found;
  scan(ids, way, [&](transaction_id id, byte_view raw) {
    found = copy_from(*this, id, raw);
    return false;
  });
  return found;
}

void reader::scan(transaction_range ids, direction way, const copy_visitor& visit) {
  const transaction_range mined{ids.first, std::min(ids.last, first_mempool_id - 1)};
  auto& blocks = state_->now().scanned_blocks;
  if (way == direction::backwards && !scan_mempool(connection(), ids, way, visit)) return;
  if (!scan_mined(connection(), blocks, mined, way, visit)) return;
  if (way == direction::forwards) scan_mempool(connection(), ids, way, visit);
}

}  // namespace dovetail::query
