#include "storage/core/node_reader.hpp"

#include <algorithm>

#include "storage/core/checksum.hpp"
#include "storage/core/database.hpp"
#include "storage/upgrade/opening/older_formats.hpp"

namespace dovetail::storage {
namespace {

/// By `chain_family`.
constexpr std::array<std::string_view, 3> family_names{"bch", "btc", "ltc"};

block_height height_column(const statement& row, int column) {
  return static_cast<block_height>(row.integer(column));
}

/// Returns whether the node has a row. Format 1 has no such table.
bool read_condition_row(database& connection, node_progress& progress) {
  if (connection.format() == 1) return false;
  enum { followed = 1, max_tip_age_hours, out_of_touch, catching_up, tip_time, has_caught_up };
  auto row =
      connection.query("SELECT * FROM node_condition WHERE node_internal_id = ?", progress.node);
  if (!row.step()) return false;
  progress.followed = row.integer(followed) != 0;
  progress.condition = {
      .max_tip_age_hours = static_cast<std::int32_t>(row.integer(max_tip_age_hours)),
      .out_of_touch = row.integer(out_of_touch) != 0,
      .catching_up = row.integer(catching_up) != 0};
  if (row.has_value(tip_time)) progress.condition.tip_time = row.integer(tip_time);
  progress.has_caught_up = row.has_value(has_caught_up) && row.integer(has_caught_up) != 0;
  return true;
}

byte_view page_hashes(database& connection, std::int64_t id, byte_view stored) {
  if (stored.size() % sizeof(hash256) == 0) {
    excuse_missing_checksum(connection, "a page of block hashes");
    return stored;
  }
  const auto hashes = unseal(stored, id);
  if (!hashes) connection.damaged("a page of block hashes fails its checksum");
  return *hashes;
}

}  // namespace

void read_condition(database& connection, node_progress& progress) {
  if (!read_condition_row(connection, progress)) {
    progress.condition = assumed_condition(connection, progress);
  }
  if (connection.format() < 3) {
    progress.has_caught_up = assumed_to_have_caught_up(connection, progress);
  }
}

void write_condition(database& connection, const node_progress& progress) {
  const node_condition& condition = progress.condition;
  auto row = connection.query("INSERT OR REPLACE INTO node_condition VALUES(?, ?, ?, ?, ?, ?, ?)",
                              progress.node, progress.followed, condition.max_tip_age_hours,
                              condition.out_of_touch, condition.catching_up, std::nullopt,
                              progress.has_caught_up);
  if (condition.tip_time) row.bind(6, *condition.tip_time);
  row.step();
}

std::int64_t stored_chain::right_checksum() const {
  bytes fields;
  byte_writer out{fields};
  out.i32(progress.tip.height).hash(progress.tip.hash).i32(progress.heads_from).i32(pruned_below);
  for (const height_range range : progress.saved.ranges()) out.i32(range.first).i32(range.last);
  return storage::checksum(fields, progress.node);
}

std::string read_network_name(database& connection, node_id node) {
  auto row = connection.query("SELECT network FROM node WHERE internal_id = ?", node);
  return row.step() ? std::string{row.text(0)} : std::string{};
}

std::vector<stored_chain> read_stored_chains(database& connection) {
  std::vector<stored_chain> chains;
  // Format 1 has the columns before `checksum`.
  enum { node, tip_height, tip_hash, heads_from, pruned_below, checksum };
  auto row = connection.query("SELECT * FROM node_chain ORDER BY 1");
  while (row.step()) {
    stored_chain& chain = chains.emplace_back();
    node_progress& progress = chain.progress;
    progress.node = static_cast<node_id>(row.integer(node));
    progress.tip = {height_column(row, tip_height), row.hash(tip_hash)};
    progress.heads_from = height_column(row, heads_from);
    chain.pruned_below = height_column(row, pruned_below);
    if (row.has_value(checksum)) chain.checksum = row.integer(checksum);
    auto range = connection.query(
        "SELECT first_height, last_height FROM saved_range WHERE node_internal_id = ? ORDER BY 1",
        progress.node);
    while (range.step()) progress.saved.insert({height_column(range, 0), height_column(range, 1)});
    const bool is_new = chain.right_checksum() == stored_chain{{progress.node}}.right_checksum();
    chain.is_sound = chain.checksum ? *chain.checksum == chain.right_checksum()
                                    : is_new || had_format1(connection);
  }
  return chains;
}

std::vector<node_progress> read_progress(database& connection) {
  const read_transaction snapshot{connection};
  std::vector<node_progress> nodes;
  for (stored_chain& chain : read_stored_chains(connection)) {
    if (!chain.is_sound) connection.damaged("a node's tip and saved heights fail their checksum");
    read_condition(connection, chain.progress);
    nodes.push_back(std::move(chain.progress));
  }
  return nodes;
}

std::vector<hash256> read_header_chain(database& connection, node_id node, height_range heights) {
  std::vector<hash256> hashes;
  heights.first = std::max(heights.first, 0);
  if (heights.empty()) return hashes;
  auto page =
      connection.query("SELECT id, hashes FROM header_page WHERE id BETWEEN ? AND ?",
                       header_page_id(node, heights.first), header_page_id(node, heights.last));
  std::int64_t next = heights.first;
  while (page.step()) {
    const std::int64_t base = (page.integer(0) - header_page_id(node, 0)) * header_page_hashes;
    if (base > next) chain_has_hole(connection);
    const byte_view packed = page_hashes(connection, page.integer(0), page.blob(1));
    const std::int64_t end = std::min<std::int64_t>(base + packed.size() / sizeof(hash256),
                                                    std::int64_t{heights.last} + 1);
    for (; next < end; ++next) {
      hashes.push_back(hash256::from_wire(packed.subspan((next - base) * sizeof(hash256))));
    }
  }
  return hashes;
}

std::vector<hash256> read_every_hash(database& connection, node_id node, height_range heights) {
  auto hashes = read_header_chain(connection, node, heights);
  if (std::ssize(hashes) != heights.size()) chain_has_hole(connection);
  return hashes;
}

void chain_has_hole(const database& connection) { connection.damaged("a header chain has a hole"); }

std::optional<block_id> linked_block(database& connection, node_id node, block_height height) {
  return connection.integer(
      "SELECT block_internal_id FROM node_block"
      " WHERE node_internal_id = ? AND block_internal_id BETWEEN ? AND ?",
      node, block_id_floor(height), block_id_floor(std::int64_t{height} + 1) - 1);
}

bool is_linked(database& connection, node_id node, block_id block) {
  return connection
      .query("SELECT 1 FROM node_block WHERE node_internal_id = ? AND block_internal_id = ?", node,
             block)
      .step();
}

std::optional<network> read_network(database& connection, const std::string& name) {
  auto row = connection.query(
      "SELECT family, magic, genesis_hash, p2pkh_version, p2sh_versions, address_prefix"
      " FROM network WHERE name = ?",
      name);
  if (!row.step()) return std::nullopt;
  network found;
  const auto family = std::ranges::find(family_names, row.text(0));
  if (family == family_names.end() || row.blob(1).size() != found.magic.size()) {
    connection.damaged("a network's parameters are malformed");
  }
  found.name = name;
  found.family = static_cast<chain_family>(family - family_names.begin());
  std::ranges::copy(row.blob(1), found.magic.begin());
  found.genesis = row.hash(2);
  found.p2pkh_version = row.integer(3);
  std::ranges::copy(row.blob(4), std::back_inserter(found.p2sh_versions));
  found.address_prefix = row.text(5);
  return found;
}

void write_network(database& connection, const network& parameters) {
  connection.run("INSERT OR REPLACE INTO network VALUES(?, ?, ?, ?, ?, ?, ?)", parameters.name,
                 family_names.at(static_cast<int>(parameters.family)), parameters.magic,
                 parameters.genesis, parameters.p2pkh_version, parameters.p2sh_versions,
                 parameters.address_prefix);
}

}  // namespace dovetail::storage
