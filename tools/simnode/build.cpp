#include "tools/simnode/build.hpp"

#include "config/networks.hpp"
#include "messages/chain/merkle.hpp"
#include "messages/chain/script.hpp"
#include "tools/simnode/random.hpp"

namespace dovetail::simnode {
namespace {

constexpr std::uint32_t regtest_bits = 0x207fffff;
constexpr std::uint32_t regtest_genesis_time = 1296688602;
constexpr std::int64_t genesis_reward = 5'000'000'000;

template <std::size_t Size>
std::array<std::uint8_t, Size> address_hash(std::uint64_t number) {
  std::array<std::uint8_t, Size> hash{};
  random_source{number}.fill(hash);
  return hash;
}

bytes historic_genesis(std::string_view headline, std::string_view key_hex, std::uint32_t nonce) {
  bytes unlocking{0x04, 0xff, 0xff, 0x00, 0x1d, 0x01, 0x04};
  append_push(unlocking, as_byte_view(headline));
  bytes locking;
  append_push(locking, from_hex(key_hex).value());
  constexpr std::uint8_t op_checksig = 0xac;
  locking.push_back(op_checksig);

  block genesis{
      .header = {
          .version = 1, .timestamp = regtest_genesis_time, .bits = regtest_bits, .nonce = nonce}};
  genesis.transactions.push_back({.version = 1,
                                  .inputs = {{outpoint::null(), unlocking}},
                                  .outputs = {{genesis_reward, locking}}});
  genesis.update_merkle_root();
  return genesis.serialize();
}

}  // namespace

raw_transaction::raw_transaction(const transaction& built) : raw{built.serialize()} {
  // Without witnesses, the input count follows the version and the bytes hash as they are.
  txid = raw[sizeof built.version] != 0 ? sha256d(raw) : built.txid();
}

raw_transaction::raw_transaction(byte_view serialised)
    : raw{to_bytes(serialised)}, txid{transaction_view{serialised}.txid()} {}

transaction make_coinbase(block_height height, std::uint64_t tag,
                          std::vector<transaction_output> outputs) {
  bytes script;
  byte_writer{script}.u8(sizeof height).i32(height).u8(sizeof tag).u64(tag);
  return {.inputs = {{outpoint::null(), std::move(script)}}, .outputs = std::move(outputs)};
}

bytes address_script(std::uint64_t number) { return p2pkh_script(address_hash<20>(number)); }

bytes p2sh32_address_script(std::uint64_t number) { return p2sh_script(address_hash<32>(number)); }

bytes witness_address_script(std::uint64_t number) {
  return witness_script(0, address_hash<20>(number));
}

bytes op_return_script(const std::vector<bytes>& pushes) {
  bytes script{op_return};
  for (const auto& data : pushes) append_push(script, data);
  return script;
}

bytes make_block(const hash256& previous, std::uint32_t timestamp,
                 std::span<const raw_transaction> transactions) {
  std::vector<hash256> txids;
  std::size_t size = block_header_bytes + compact_size_bytes(transactions.size());
  for (const auto& each : transactions) {
    txids.push_back(each.txid);
    size += each.raw.size();
  }
  const block_header header{.version = 0x20000000,
                            .previous = previous,
                            .merkle_root = merkle_root(std::move(txids)),
                            .timestamp = timestamp,
                            .bits = regtest_bits};
  bytes raw;
  raw.reserve(size);
  byte_writer writer{raw};
  writer.raw(header.serialize()).compact_size(transactions.size());
  for (const auto& each : transactions) writer.raw(each.raw);
  return raw;
}

bytes regtest_genesis(std::string_view network_name) {
  if (network_name == "bch-regtest" || network_name == "btc-regtest") {
    return historic_genesis("The Times 03/Jan/2009 Chancellor on brink of second bailout for banks",
                            "04678afdb0fe5548271967f1a67130b7105cd6a828e03909a67962e0ea1f61deb6"
                            "49f6bc3f4cef38c4f35504e51ec112de5c384df7ba0b8d578a4c702b6bf11d5f",
                            2);
  }
  if (network_name == "ltc-regtest") {
    return historic_genesis(
        "NY Times 05/Oct/2011 Steve Jobs, Apple\xe2\x80\x99s Visionary, Dies at 56",
        "040184710fa689ad5023690c80f3a49c8f13f8d45b8c857fbcbc8bc4a8e4d3eb4b"
        "10f4d4604fa08dce601aaf0f470216fe1b51850b4acf21b179c45070ac7b03a9",
        0);
  }
  throw std::invalid_argument{std::string{network_name} + " is not a regtest network"};
}

bytes make_genesis(std::uint64_t seed) {
  const raw_transaction coinbase = make_coinbase(0, seed, {{genesis_reward, address_script(seed)}});
  return make_block({}, regtest_genesis_time, {&coinbase, 1});
}

const network& network_named(std::string_view name) {
  const auto* found = config::find_network(name);
  if (found == nullptr) throw std::invalid_argument{"no network is named " + std::string{name}};
  return *found;
}

}  // namespace dovetail::simnode
