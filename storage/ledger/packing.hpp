#pragma once

// The ledger's records as bytes. Each is written as its distance from the one before.

#include "messages/chain/codec.hpp"
#include "storage/ledger/records.hpp"

namespace dovetail::ledger {

/// Seven bits to a byte, lowest first.
template <class Unsigned>
void pack_number(bytes& out, Unsigned value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<std::uint8_t>(value) | 0x80);
  out.push_back(static_cast<std::uint8_t>(value));
}

template <class Unsigned = std::uint64_t>
Unsigned unpack_number(byte_reader& in) {
  Unsigned value = 0;
  for (std::size_t shift = 0; shift < 8 * sizeof value; shift += 7) {
    const std::uint8_t part = in.u8();
    value |= Unsigned{part & 0x7fU} << shift;
    if (part < 0x80) break;
  }
  return value;
}

void pack(bytes& out, const place& at, const place& before);
void pack(bytes& out, const account_entry& item, const account_entry& before);
void pack(bytes& out, const coin& item, const coin& before);
void pack(bytes& out, const spent_coin& item, const spent_coin& before);
void pack(bytes& out, const totals& sums);

/// Each of these changes the item before into the next one.
void unpack(byte_reader& in, place& at);
void unpack(byte_reader& in, account_entry& item);
void unpack(byte_reader& in, coin& item);
void unpack(byte_reader& in, spent_coin& item);
void unpack(byte_reader& in, totals& sums);

}  // namespace dovetail::ledger
