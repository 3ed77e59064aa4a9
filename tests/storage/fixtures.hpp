#pragma once

#include <random>

#include "messages/chain/block.hpp"
#include "storage/core/database.hpp"
#include "storage/write/writer.hpp"
#include "tests/support/scale.hpp"

namespace dovetail::test {

using prepared = std::shared_ptr<const storage::prepared_block>;

inline const storage::writer::wall_time noon{std::chrono::seconds{1'800'000'000}};

/// Options under which a handful of blocks collide, merge in many steps and fill the log.
storage::writer_options cramped_options();

/// Spends `spent` to two outputs. Different tags make rivals.
transaction payment(const std::vector<outpoint>& spent, std::uint32_t tag = 0);
/// An output of a transaction that is stored nowhere.
outpoint coin(std::uint32_t number);
mempool_transaction offer(const transaction& tx);

struct test_block {
  block contents;
  block_height height = 0;
  hash256 hash;
  prepared ready;
};
using branch = std::vector<test_block>;

/// Appends a block of a coinbase and `transactions`. Different tags make rivals.
const test_block& grow(branch& chain, std::vector<transaction> transactions = {},
                       std::uint32_t tag = 0);
/// `base` and then blocks of `payments` unrelated payments each, up to `length` blocks.
branch grown(branch base, std::size_t length, int payments = 2, std::uint32_t tag = 0);
branch cut(const branch& chain, std::size_t length);

/// Moves a node to `chain`, which it shares with its stored one up to `fork`.
chain_change follow(node_id node, const branch& chain, block_height fork = -1);
std::vector<prepared> blocks_of(const branch& chain, height_range heights = {0, INT32_MAX});

/// Does all the upkeep that a quiet store would, and returns the number of steps.
int settle(storage::writer& store, storage::writer::wall_time now = noon);

/// Rows as "a|b", joined by spaces. Blobs need `hex()`.
std::string rows(storage::database& connection, const std::string& sql);
/// Everything that a reader can learn, but for times and the layout of the index.
std::string answers(storage::database& connection);
/// Flips one bit of a file that nothing has open.
void flip_bit(const std::filesystem::path& file, std::int64_t bit);
/// Empty if `verify` finds nothing.
std::string damage(storage::database& connection);

/// The kind of `error` that `action` throws.
template <class Action>
std::optional<storage::fault> fault_of(Action action) {
  try {
    action();
  } catch (const storage::error& problem) {
    return problem.kind();
  }
  return std::nullopt;
}

}  // namespace dovetail::test
