#include "storage/ledger/packing.hpp"

namespace dovetail::ledger {
namespace {

__extension__ using wide_bits = unsigned __int128;

constexpr std::uint8_t coin_is_spendable = 1;
constexpr std::uint8_t coin_has_txid = 2;
constexpr std::uint8_t coin_has_detail = 4;

/// The sign goes in the lowest bit.
void pack_signed(bytes& out, wide_amount value) {
  pack_number(out, static_cast<wide_bits>(value) << 1 ^ static_cast<wide_bits>(value >> 127));
}

wide_amount unpack_signed(byte_reader& in) {
  const auto bits = unpack_number<wide_bits>(in);
  return static_cast<wide_amount>(bits >> 1 ^ -(bits & 1));
}

void pack_transaction(bytes& out, const place& at, const place& before) {
  pack_number(out, static_cast<std::uint32_t>(at.height - before.height));
  pack_number(out, at.transaction - (at.height == before.height ? before.transaction : 0));
}

void unpack_transaction(byte_reader& in, place& at) {
  const auto blocks = unpack_number<std::uint32_t>(in);
  at.height += static_cast<block_height>(blocks);
  at.transaction = unpack_number<std::uint32_t>(in) + (blocks == 0 ? at.transaction : 0);
}

}  // namespace

void pack(bytes& out, const place& at, const place& before) {
  pack_transaction(out, at, before);
  pack_number(out, at.output);
}

void unpack(byte_reader& in, place& at) {
  unpack_transaction(in, at);
  at.output = unpack_number<std::uint32_t>(in);
}

void pack(bytes& out, const account_entry& item, const account_entry& before) {
  pack_transaction(out, item.at, before.at);
  byte_writer{out}.hash(item.txid);
  pack_signed(out, item.received);
  pack_signed(out, item.sent);
}

void unpack(byte_reader& in, account_entry& item) {
  unpack_transaction(in, item.at);
  item.txid = in.hash();
  item.received = unpack_signed(in);
  item.sent = unpack_signed(in);
}

void pack(bytes& out, const coin& item, const coin& before) {
  const bool has_txid = item.txid != before.txid;
  pack(out, item.at, before.at);
  out.push_back((item.spendable ? coin_is_spendable : 0) | (has_txid ? coin_has_txid : 0) |
                (item.detail.empty() ? 0 : coin_has_detail));
  pack_number(out, static_cast<std::uint64_t>(item.value));
  if (has_txid) byte_writer{out}.hash(item.txid);
  if (!item.detail.empty()) byte_writer{out}.sized_bytes(item.detail);
}

void unpack(byte_reader& in, coin& item) {
  unpack(in, item.at);
  const std::uint8_t flags = in.u8();
  item.spendable = (flags & coin_is_spendable) != 0;
  item.value = static_cast<std::int64_t>(unpack_number(in));
  if ((flags & coin_has_txid) != 0) item.txid = in.hash();
  item.detail = (flags & coin_has_detail) != 0 ? in.sized_bytes() : byte_view{};
}

void pack(bytes& out, const spent_coin& item, const spent_coin& before) {
  pack(out, item.at, before.at);
}

void unpack(byte_reader& in, spent_coin& item) { unpack(in, item.at); }

void pack(bytes& out, const totals& sums) {
  for (const wide_amount each : {sums.received, sums.balance, sums.token_balance})
    pack_signed(out, each);
  for (const std::int64_t each : {sums.entries, sums.coins, sums.token_coins})
    pack_signed(out, each);
}

void unpack(byte_reader& in, totals& sums) {
  for (wide_amount* each : {&sums.received, &sums.balance, &sums.token_balance})
    *each = unpack_signed(in);
  for (std::int64_t* each : {&sums.entries, &sums.coins, &sums.token_coins})
    *each = static_cast<std::int64_t>(unpack_signed(in));
}

}  // namespace dovetail::ledger
