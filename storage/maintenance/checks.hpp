#pragma once

// The stages of `verify`, in the order that they run.

#include "config/disk_settings.hpp"
#include "storage/core/block_reader.hpp"
#include "storage/index/keys.hpp"
#include "storage/maintenance/damage.hpp"

namespace dovetail::storage {

/// The index is compared with the blocks without a look-up or a sort: each block adds up a
/// fingerprint of every entry that it should have, and each entry found is taken off again.
struct key_balance {
  block_place block;
  std::uint64_t sum = 0;
};

std::uint64_t fingerprint(key_kind kind, wide_key key, transaction_number number);

/// Returns the sound blocks, in order of number.
std::vector<key_balance> check_blocks(database& connection, damage_report& report,
                                      const progress_callback& progress);
void check_index(database& connection, std::span<key_balance> blocks, damage_report& report,
                 const progress_callback& progress);
void check_chains(database& connection, damage_report& report);
void check_mempool(database& connection, damage_report& report);
void check_ledger(database& connection, damage_report& report, const progress_callback& progress,
                  const config::disk_settings& disk);

/// Notes a `fault::damaged` as beyond repair, and throws any other error again.
void note_broken_file(damage_report& report, const error& problem);

// Parts of `repair`, inside its transaction.
/// Drops damaged pages, and works the rows of the runs out from the rest.
void mend_index(database& connection);
/// Saves again each block whose rows or keys are wrong, and deletes those whose own bytes are.
/// Fills in `report.outcome`.
void mend_blocks_and_chains(database& connection, damage_report& report,
                            const progress_callback& progress, const config::disk_settings& disk);
/// Once the blocks are sound: works every node's chain, links and saved ranges out again.
void mend_chains(database& connection);
void clear_mempools(database& connection);

/// The numbers below `store.next_transaction` that no block has, as `deleted_range` should list
/// them.
std::vector<std::pair<transaction_number, transaction_number>> unused_numbers(database& connection);
/// The first transaction numbers of pieces that belong to no block and are not marked as debris.
std::vector<transaction_number> orphan_bodies(database& connection);
/// One above all numbers that the blocks' rows and the index have.
transaction_number first_unused_number(database& connection);
height_set linked_heights(database& connection, node_id node);
/// A node's header chain, with zeros in place of the pages that are lost or damaged.
std::vector<hash256> readable_hashes(database& connection, node_id node);

}  // namespace dovetail::storage
