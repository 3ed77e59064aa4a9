#include "storage/write/chain_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "storage/core/checksum.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/core/span_roots.hpp"
#include "storage/write/header_writer.hpp"

namespace dovetail::storage {
namespace {

block_height header_page_start(block_height height) { return height - height % header_page_hashes; }

}  // namespace

void write_header_page(database& connection, node_id node, block_height start,
                       std::span<const hash256> hashes) {
  const std::int64_t id = header_page_id(node, start);
  bytes page;
  page.reserve(hashes.size_bytes() + checksum_bytes);
  byte_writer{page}.raw(
      {reinterpret_cast<const std::uint8_t*>(hashes.data()), hashes.size_bytes()});
  seal(page, id);
  auto insert = connection.query("INSERT OR REPLACE INTO header_page VALUES(?, ?)", id);
  insert.bind_borrowed(2, page);
  insert.step();
}

void seal_unsealed_chains(database& connection) {
  for (const stored_chain& chain : read_stored_chains(connection)) {
    if (chain.checksum) continue;
    connection.run("UPDATE node_chain SET checksum = ? WHERE node_internal_id = ?",
                   chain.right_checksum(), chain.progress.node);
  }
}

hash256 cut_header_chain(database& connection, node_id node, block_height top) {
  const block_height start = header_page_start(std::max(top, 0));
  const auto kept = read_every_hash(connection, node, {start, top});
  cut_span_roots(connection, node, top);
  connection.run(
      "UPDATE node_chain SET whole_below = max(min(whole_below, ?), 1) WHERE node_internal_id = ?",
      top + 1, node);
  connection.run("DELETE FROM header_page WHERE id >= ? AND id < ?", header_page_id(node, start),
                 header_page_id(node + 1, 0));
  if (kept.empty()) return {};
  write_header_page(connection, node, start, kept);
  return kept.back();
}

row_inserter link_inserter(database& connection) {
  return {connection, "INSERT OR REPLACE INTO node_block", 3};
}

chain_writer::chain_writer(database& connection, summary_builder& summary, node_progress stored)
    : connection_{&connection},
      summary_{&summary},
      progress_{std::move(stored)},
      pruned_below_{static_cast<block_height>(
          connection
              .integer("SELECT pruned_below FROM node_chain WHERE node_internal_id = ?", node())
              .value_or(0))},
      stored_ranges_{progress_.saved.ranges()} {
  progress_.header_wanted = header_wanted(connection, node());
}

std::vector<block_place> chain_writer::apply(const chain_change& change, std::string_view now) {
  if (change.fork_height < -1 || change.fork_height > progress_.tip.height) {
    throw error{fault::other,
                fmt::format("node {} has no stored header at height {} to continue from", node(),
                            change.fork_height)};
  }
  changed_ = true;

  // Hashes that repeat the stored chain leave it, and its links, as they are.
  std::span<const hash256> hashes{change.hashes};
  const auto replaced = read_header_chain(
      *connection_, node(),
      {change.fork_height + 1, change.fork_height + static_cast<block_height>(hashes.size())});
  const auto same = std::ranges::mismatch(replaced, hashes).in1 - replaced.begin();
  const block_height fork = change.fork_height + static_cast<block_height>(same);
  hashes = hashes.subspan(same);

  if (fork < progress_.tip.height || !hashes.empty()) summary_->of(node()).headers_changed = true;
  if (fork < progress_.tip.height) truncate(fork, now);
  append(hashes);
  write_span_roots(*connection_, node(), {fork + 1, progress_.tip.height});
  keep_whole_headers(change);
  if (progress_.heads_from < 0) progress_.heads_from = std::max(change.heads_from, -1);

  page_.clear();
  return link_stored({fork + 1, progress_.tip.height}, now);
}

void chain_writer::keep_whole_headers(const chain_change& change) {
  // Work in proportion to the change, so that a tip is never held up. Upkeep does the rest.
  std::int64_t heights = std::ssize(change.hashes);
  if (change.headers.value) {
    for (const header_run& run : *change.headers.value) {
      keep_headers(*connection_, run.first_height, *run.headers);
      heights += std::ssize(*run.headers);
    }
  }
  raise_whole_below(*connection_, node(), heights);
  progress_.header_wanted = header_wanted(*connection_, node());
}

std::vector<block_place> chain_writer::link_stored(height_range heights, std::string_view now) {
  std::vector<block_place> linked;
  row_inserter links = link_inserter(*connection_);
  auto row = connection_->query(
      "SELECT first_transaction, transaction_count, internal_id, hash FROM block"
      " WHERE internal_id > ? AND internal_id < ?",
      block_id_floor(heights.first), block_id_floor(heights.last + 1));
  while (row.step()) {
    const auto block = block_place::of(row.integer(0), row.integer(1), row.integer(2));
    if (!offer(block.id, row.hash(3), now, links)) continue;
    summary_->touch_block(block.id);
    linked.push_back(block);
  }
  links.flush();
  return linked;
}

std::vector<block_place> chain_writer::lower_floor(block_height floor, std::string_view now) {
  if (floor >= pruned_below_) return {};
  changed_ = true;
  const block_height old_floor = std::exchange(pruned_below_, floor);
  return link_stored({floor, old_floor - 1}, now);
}

void chain_writer::truncate(block_height fork, std::string_view now) {
  const block_id above = block_id_floor(fork + 1);
  for (auto row = connection_->query("SELECT block_internal_id FROM node_block WHERE "
                                     "node_internal_id = ? AND block_internal_id > ?",
                                     node(), above);
       row.step();) {
    summary_->of(node()).unlinked.insert({height_of(row.integer(0)), height_of(row.integer(0))});
    summary_->touch_block(row.integer(0));
  }
  connection_->run(
      "INSERT INTO node_block_history SELECT NULL, node_internal_id, block_internal_id,"
      " accepted_at, ? FROM node_block WHERE node_internal_id = ? AND block_internal_id > ?",
      now, node(), above);
  connection_->run("DELETE FROM node_block WHERE node_internal_id = ? AND block_internal_id > ?",
                   node(), above);
  progress_.saved.erase({fork + 1, progress_.tip.height});
  progress_.heads_from = std::min(progress_.heads_from, fork + 1);
  pruned_below_ = std::min(pruned_below_, fork + 1);
  progress_.tip = {fork, cut_header_chain(*connection_, node(), fork)};
}

void chain_writer::append(std::span<const hash256> hashes) {
  while (!hashes.empty()) {
    const block_height start = header_page_start(progress_.tip.height + 1);
    auto page = read_every_hash(*connection_, node(), {start, progress_.tip.height});
    const auto taken = hashes.first(std::min(hashes.size(), header_page_hashes - page.size()));
    page.insert(page.end(), taken.begin(), taken.end());
    write_header_page(*connection_, node(), start, page);
    progress_.tip = {start + static_cast<block_height>(page.size()) - 1, page.back()};
    hashes = hashes.subspan(taken.size());
  }
}

bool chain_writer::offer(block_id block, const hash256& hash, std::string_view now,
                         row_inserter& links) {
  const block_height height = height_of(block);
  if (height > progress_.tip.height || height < pruned_below_ || progress_.saved.contains(height)) {
    return false;
  }
  if (page_.empty() || page_start_ != header_page_start(height)) {
    page_start_ = header_page_start(height);
    page_ = read_header_chain(*connection_, node(),
                              {page_start_, page_start_ + header_page_hashes - 1});
  }
  if (height - page_start_ >= std::ssize(page_)) chain_has_hole(*connection_);
  if (page_[height - page_start_] != hash) return false;
  link(block, now, links);
  return true;
}

void chain_writer::link(block_id block, std::string_view now, row_inserter& links) {
  links.add(node(), block, now);
  progress_.saved.insert({height_of(block), height_of(block)});
  summary_->of(node()).linked.insert({height_of(block), height_of(block)});
  changed_ = true;
}

void chain_writer::forget(block_id block) {
  if (connection_->run(
          "DELETE FROM node_block WHERE node_internal_id = ? AND block_internal_id = ?", node(),
          block) == 0) {
    return;
  }
  progress_.saved.erase({height_of(block), height_of(block)});
  summary_->of(node()).pruned.insert({height_of(block), height_of(block)});
  changed_ = true;
}

void chain_writer::pruned_to(block_height floor) {
  pruned_below_ = std::max(pruned_below_, floor);
  progress_.saved.erase({0, floor - 1});
  if (progress_.heads_from >= 0) progress_.heads_from = std::max(progress_.heads_from, floor);
  changed_ = true;
}

void chain_writer::set_condition(const node_condition& condition) {
  node_condition but_for_the_tip = progress_.condition;
  but_for_the_tip.tip_time = condition.tip_time;
  if (condition != but_for_the_tip) summary_->of(node()).condition_changed = true;
  progress_.condition = condition;
  write_condition(*connection_, progress_);
}

void chain_writer::judge_first_sync(wall_time now) {
  // Until the heads scanner has its start, the stored headers may be only the first of the node's.
  if (progress_.has_caught_up || progress_.heads_from < 0) return;
  if (!looks_caught_up(progress_.condition, now)) return;
  progress_.has_caught_up = true;
  summary_->of(node()).condition_changed = true;
  write_condition(*connection_, progress_);
}

void chain_writer::set_followed(bool followed) {
  progress_.followed = followed;
  summary_->of(node()).condition_changed = true;
  write_condition(*connection_, progress_);
}

void chain_writer::clear() {
  progress_.tip = {-1, cut_header_chain(*connection_, node(), -1)};
  progress_.heads_from = -1;
  progress_.header_wanted.reset();
  pruned_below_ = 0;
  page_.clear();
  changed_ = true;
  progress_.has_caught_up = false;
  set_condition({});
}

void chain_writer::finish() {
  if (!std::exchange(changed_, false)) return;
  if (const auto done = progress_.saved.range_of(progress_.heads_from)) {
    progress_.heads_from = done->last + 1;
  }
  const auto& ranges = progress_.saved.ranges();
  connection_->run(
      "UPDATE node_chain SET tip_height = ?, tip_hash = ?, heads_from = ?,"
      " pruned_below = ?, checksum = ? WHERE node_internal_id = ?",
      progress_.tip.height, progress_.tip.hash, progress_.heads_from, pruned_below_,
      stored_chain{progress_, pruned_below_}.right_checksum(), node());

  const auto order = [](height_range a, height_range b) {
    return std::pair{a.first, a.last} < std::pair{b.first, b.last};
  };
  for (const height_range range : stored_ranges_) {
    if (std::ranges::binary_search(ranges, range, order)) continue;
    connection_->run("DELETE FROM saved_range WHERE node_internal_id = ? AND first_height = ?",
                     node(), range.first);
  }
  for (const height_range range : ranges) {
    if (std::ranges::binary_search(stored_ranges_, range, order)) continue;
    connection_->run("INSERT OR REPLACE INTO saved_range VALUES(?, ?, ?)", node(), range.first,
                     range.last);
  }
  stored_ranges_ = ranges;
}

}  // namespace dovetail::storage
