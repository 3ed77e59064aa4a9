#include "tools/bench/litecoin_chain.hpp"

#include <openssl/evp.h>

#include <fstream>

#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

constexpr block_height coinbase_maturity = 100;
/// The transaction that passes this must still fit under the limit of 1,000,000.
constexpr std::int64_t full_block_bytes = 985'000;

/// Claims nothing, so that no subsidy need be worked out. From height 500 litecoind wants the
/// height at the start of the script, in the fewest bytes.
transaction empty_coinbase(block_height height) {
  bytes script{0};
  for (block_height rest = height; rest > 0 || script.back() >= 0x80; rest >>= 8) {
    script.push_back(rest & 0xff);
    ++script.front();
  }
  return {.inputs = {{outpoint::null(), script}}, .outputs = {{0, simnode::op_return_script({})}}};
}

/// Regtest's target is just under half of all scrypt hashes.
bool has_enough_work(byte_view header) {
  hash256 work;
  if (EVP_PBE_scrypt(as_text(header).data(), header.size(), header.data(), header.size(), 1024, 1,
                     1, 0, work.data.data(), work.data.size()) != 1) {
    throw std::runtime_error{"OpenSSL has no scrypt"};
  }
  return work.data.back() < 0x7f;
}

void find_nonce(bytes& block) {
  auto header = block_header::parse(block);
  while (!has_enough_work(header.serialize())) ++header.nonce;
  std::ranges::copy(header.serialize(), block.begin());
}

}  // namespace

void write_litecoin_chain(const std::filesystem::path& path, std::int64_t transactions) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  simnode::economy economy{1, {.valid_unsigned = true}};
  auto block = simnode::regtest_genesis("ltc-regtest");
  simnode::write_block_record(file, block);
  for (block_height height = 1; transactions > 0; ++height) {
    auto contents =
        economy.next_block(height, {.bytes = height > coinbase_maturity ? full_block_bytes : 0});
    if (height > 1) contents.front() = empty_coinbase(height);
    contents.resize(std::min(std::ssize(contents), transactions));
    transactions -= std::ssize(contents);
    block = simnode::make_block(block_hash(block), simnode::timestamp_at(height), contents);
    find_nonce(block);
    simnode::write_block_record(file, block);
  }
  file.close();
}

}  // namespace dovetail::bench
