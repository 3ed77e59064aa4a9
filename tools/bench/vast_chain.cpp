// Each generated transaction has two inputs and pays two scripts. The first input spends the first
// output of the transaction at the same position in the block before. The second spends the second
// output at that position further back, by a distance that belongs to the position. So no output is
// spent twice, and any block can be made from the txids below it.

#include "tools/bench/vast_chain.hpp"

#include "messages/chain/hash_batch.hpp"
#include "messages/chain/merkle.hpp"
#include "tools/bench/planted_chain.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

constexpr std::int64_t generated_per_block = 2500;
constexpr std::int64_t transactions_per_empty_block = 400;
constexpr std::int64_t positions_per_giant_payment = 12;
constexpr std::uint64_t giant_number = simnode::economy::reused_addresses + 100;
constexpr std::uint32_t final_sequence = 0xffff'ffff;

void write_noise(bytes& out, simnode::random_source& random, std::size_t size) {
  out.resize(out.size() + size);
  random.fill(std::span{out}.last(size));
}

/// P2PKH, as `economy` chooses it, but without hashing.
void write_recipient(bytes& out, simnode::random_source& random) {
  const std::uint64_t reused = simnode::economy::reused_addresses;
  simnode::random_source address{random.percent(30) ? random.below(reused >> random.below(17))
                                                    : random.next()};
  byte_writer{out}.u8(25).u8(0x76).u8(0xa9).u8(20);
  write_noise(out, address, 20);
  byte_writer{out}.u8(0x88).u8(0xac);
}

}  // namespace

bytes vast_chain::giant_script() { return simnode::address_script(giant_number); }

std::int64_t vast_chain::giant_entries() const {
  return full_blocks_ * ((generated_per_block - 1) / positions_per_giant_payment + 1);
}

void vast_chain::write_transaction(bytes& out, std::int64_t block, std::int64_t position) const {
  constexpr std::size_t signature_and_key_bytes = 107;
  static const bytes giant = giant_script();
  static const bytes memo_start = to_bytes(as_byte_view("\x6a\x28one protocol's marker"));
  simnode::random_source random{static_cast<std::uint64_t>(block * generated_per_block + position)
                                << 20};
  simnode::random_source of_position{static_cast<std::uint64_t>(position)};
  const auto distance = 1 + std::int64_t(of_position.below(4096 >> of_position.below(12)));
  byte_writer writer{out};
  writer.i32(2).u8(2);
  for (const std::uint32_t output : {0, 1}) {
    const std::int64_t source = block - (output == 0 ? 1 : distance);
    if (source >= 0) {
      writer.hash(txids_[source * generated_per_block + position]);
    } else {
      write_noise(out, random, sizeof(hash256));
    }
    writer.u32(output).u8(signature_and_key_bytes);
    write_noise(out, random, signature_and_key_bytes);
    writer.u32(final_sequence);
  }
  // Two in nine makes a tenth of all outputs.
  const bool has_memo = random.below(9) < 2;
  writer.u8(has_memo ? 3 : 2);
  for (const int output : {0, 1}) {
    writer.u64(546 + random.below(100'000'000));
    if (output == 0 && block >= 0 && position % positions_per_giant_payment == 0) {
      writer.sized_bytes(giant);
    } else {
      write_recipient(out, random);
    }
  }
  if (has_memo) {
    constexpr std::size_t memo_bytes = 42;
    writer.u64(0).u8(memo_bytes).raw(memo_start);
    write_noise(out, random, memo_bytes - memo_start.size());
  }
  writer.u32(0);
}

bytes vast_chain::body_at(block_height height, std::vector<std::size_t>& ends) const {
  const std::int64_t block = height - std::ssize(early_counts_) - 1;
  const std::int64_t generated = block < 0 ? early_counts_[height - 1] : generated_per_block;
  const std::size_t count = 1 + generated + (block < 0 ? 0 : planted_[block].size());
  bytes raw(block_header_bytes);
  raw.reserve(count * 420);
  byte_writer writer{raw};
  writer.compact_size(count);
  ends = {raw.size()};
  simnode::make_coinbase(height, 0, {{5'000'000'000, simnode::address_script(~0ULL - height)}})
      .write(writer);
  ends.push_back(raw.size());
  for (std::int64_t position = 0; position < generated; ++position) {
    write_transaction(raw, block, position);
    ends.push_back(raw.size());
  }
  if (block < 0) return raw;
  for (const simnode::raw_transaction& each : planted_[block]) {
    writer.raw(each.raw);
    ends.push_back(raw.size());
  }
  return raw;
}

vast_chain::vast_chain(std::int64_t transactions)
    : full_blocks_{transactions / generated_per_block},
      early_counts_(transactions / transactions_per_empty_block),
      tree_{std::make_shared<simnode::block_tree>(simnode::regtest_genesis("bch-regtest"))},
      checksums_(1) {
  // Blocks that jumped to full size would outgrow their reservations, and be fetched twice.
  const std::int64_t per_doubling = std::min<std::int64_t>(transactions / 80, 120'000);
  for (std::int64_t count = 4; count < generated_per_block; count *= 2)
    early_counts_.insert(early_counts_.end(), per_doubling / std::max<std::int64_t>(count, 8),
                         count);
  chain_recipe planter = planted_chain(transactions);
  for (block_height block = 1; block <= full_blocks_; ++block)
    planted_.push_back(planter.extras(block));
  txids_.reserve(full_blocks_ * generated_per_block);
  hash_batcher hasher;
  std::vector<std::size_t> ends;
  for (block_height height = 1; height <= std::ssize(early_counts_) + full_blocks_; ++height) {
    bytes raw = body_at(height, ends);
    std::vector<hash_job> jobs;
    for (std::size_t at = 1; at < ends.size(); ++at)
      jobs.push_back({byte_view{raw}.subspan(ends[at - 1], ends[at] - ends[at - 1]), true});
    hasher.run(jobs);
    std::vector<hash256> txids;
    for (const hash_job& job : jobs) txids.push_back(job.result);
    if (height > std::ssize(early_counts_))
      txids_.insert(txids_.end(), txids.begin() + 1, txids.begin() + 1 + generated_per_block);
    bytes header = to_bytes(block_header{.version = 0x20000000,
                                         .previous = (*tree_)[tree_->newest()].hash,
                                         .merkle_root = merkle_root(std::move(txids)),
                                         .timestamp = simnode::timestamp_at(height)}
                                .serialize());
    std::ranges::copy(header, raw.begin());
    checksums_.push_back(p2p::checksum(raw));
    tree_->add(std::move(header));
  }
}

simnode::server vast_chain::serve() const {
  simnode::behaviour acts;
  acts.makes_block = [this](block_height height) {
    const byte_view header = (*tree_)[height].raw;
    const network_magic magic = simnode::network_named("bch-regtest").magic;
    if (height == 0) return p2p::encode_frame(magic, "block", header);
    std::vector<std::size_t> ends;
    bytes raw = body_at(height, ends);
    std::ranges::copy(header, raw.begin());
    const auto size = static_cast<std::uint32_t>(raw.size());
    const auto frame = p2p::encode_frame_header({magic, "block", size, checksums_[height]});
    raw.insert(raw.begin(), frame.begin(), frame.end());
    return raw;
  };
  return bench::serve(tree_, std::move(acts));
}

}  // namespace dovetail::bench
