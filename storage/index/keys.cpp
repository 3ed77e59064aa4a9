#include "storage/index/keys.hpp"

#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "messages/chain/token.hpp"

namespace dovetail::storage {
namespace {

/// A script that is fixed but for one hash. These are nearly all outputs, and nobody searches
/// for part of a hash, so they get no prefix key.
struct address_shape {
  std::string_view head;
  std::size_t hash_bytes;
  std::string_view tail;

  std::size_t size() const { return head.size() + hash_bytes + tail.size(); }

  /// Whether a script of this shape can start with `prefix`.
  bool allows(byte_view prefix) const {
    if (prefix.size() > size()) return false;
    const std::string_view text{reinterpret_cast<const char*>(prefix.data()), prefix.size()};
    return head.starts_with(text.substr(0, head.size())) &&
           tail.starts_with(text.substr(std::min(text.size(), head.size() + hash_bytes)));
  }
};

constexpr std::array<address_shape, 5> address_shapes{{
    {"\x76\xa9\x14", 20, "\x88\xac"},
    {"\xa9\x14", 20, "\x87"},
    {{"\x00\x14", 2}, 20, ""},
    {{"\x00\x20", 2}, 32, ""},
    {{"\x51\x20", 2}, 32, ""},
}};

bool is_address_script(byte_view script) {
  return std::ranges::any_of(address_shapes, [&](const address_shape& shape) {
    const auto same = [](char fixed, std::uint8_t byte) {
      return fixed == static_cast<char>(byte);
    };
    return script.size() == shape.size() &&
           std::equal(shape.head.begin(), shape.head.end(), script.begin(), same) &&
           std::equal(shape.tail.rbegin(), shape.tail.rend(), script.rbegin(), same);
  });
}

std::uint64_t leading_bits(const hash256& hash) {
  return boost::endian::load_big_u64(hash.data.data());
}

/// It needs no salt: forging one false candidate costs far more than making a true one.
std::uint64_t subject(const hash256& hash) { return leading_bits(hash) & ~key_detail_mask; }

std::uint64_t spend_key(const outpoint& spent) {
  return subject(spent.hash) | std::uint64_t{spent.index & 0xffff} << 8;
}

std::uint64_t token_key(const hash256& category, byte_view commitment) {
  return subject(category) | leading_bits(sha256(commitment)) >> 40;
}

wide_key padded_prefix(byte_view script, std::uint8_t padding) {
  std::array<std::uint8_t, sizeof(wide_key)> padded;
  const std::uint8_t* start = script.data();
  if (script.size() < padded.size()) {
    padded.fill(padding);
    std::copy_n(script.data(), script.size(), padded.data());
    start = padded.data();
  }
  return wide_key{boost::endian::load_big_u64(start)} << 64 |
         boost::endian::load_big_u64(start + 8);
}

key_range whole_subject(key_kind kind, const hash256& hash) {
  return {kind, subject(hash), subject(hash) | key_detail_mask};
}

key_range single_key(key_kind kind, std::uint64_t key) { return {kind, key, key}; }

}  // namespace

std::uint64_t txid_key(const hash256& txid) { return leading_bits(txid) & ~std::uint64_t{0xffff}; }

std::uint64_t script_key(const hash256& script_hash, const hash256& txid) {
  return subject(script_hash) | txid_tag(txid);
}

key_range txid_keys(const hash256& txid) { return single_key(key_kind::txid, txid_key(txid)); }

key_range block_keys(const hash256& hash) { return single_key(key_kind::block, txid_key(hash)); }

key_range spend_keys(const outpoint& spent) {
  return single_key(key_kind::spend, spend_key(spent));
}

key_range spend_keys(const hash256& txid) { return whole_subject(key_kind::spend, txid); }

key_range script_keys(byte_view locking_bytecode) {
  return script_hash_keys(sha256(locking_bytecode));
}

key_range script_hash_keys(const hash256& script_hash) {
  return whole_subject(key_kind::script, script_hash);
}

key_range token_keys(const hash256& category) { return whole_subject(key_kind::token, category); }

key_range token_keys(const hash256& category, byte_view commitment) {
  return single_key(key_kind::token, token_key(category, commitment));
}

std::uint64_t key_mask(key_kind kind, int key_bits) {
  if (key_bits >= 40) return ~std::uint64_t{0};
  const std::uint64_t of_subject = ~(~std::uint64_t{0} >> key_bits);
  if (kind == key_kind::txid || kind == key_kind::block || kind == key_kind::prefix)
    return of_subject;
  const std::uint64_t of_detail = (std::uint64_t{1} << key_bits) - 1;
  return of_subject | (of_detail << (kind == key_kind::spend ? 8 : 0) & key_detail_mask);
}

wide_key prefix_key_mask(int key_bits) {
  return key_bits >= 40 ? ~wide_key{0} : wide_key{key_mask(key_kind::prefix, key_bits)} << 64;
}

std::optional<prefix_search> plan_prefix_search(byte_view prefix) {
  prefix_search search{padded_prefix(prefix, 0), padded_prefix(prefix, 0xff), {}};
  for (const address_shape& shape : address_shapes) {
    if (!shape.allows(prefix)) continue;
    const std::size_t determined = shape.size() - shape.tail.size();
    if (prefix.size() < determined) return std::nullopt;
    bytes script{prefix.begin(), prefix.begin() + determined};
    script.insert(script.end(), shape.tail.begin(), shape.tail.end());
    search.address_script = std::move(script);
  }
  return search;
}

void append_digests(const transaction_view& tx, const hash256& txid,
                    std::vector<std::uint64_t>& digests) {
  digests.push_back(txid_key(txid));
  for (const output_view& output : tx.outputs()) {
    digests.push_back(script_key(sha256(locking_bytecode_of(output.script)), txid));
  }
}

void key_lists::add(const transaction_view& tx, const hash256& txid, transaction_number number) {
  std::vector<std::uint64_t> digests;
  append_digests(tx, txid, digests);
  std::span<const std::uint64_t> all{digests};
  add(tx, all, number);
}

void key_lists::add(const transaction_view& tx, std::span<const std::uint64_t>& digests,
                    transaction_number number) {
  const std::uint64_t* digest = digests.data();
  digests = digests.subspan(1 + tx.outputs().size());
  of(key_kind::txid).push_back({*digest++, number});
  if (!tx.is_coinbase()) {
    for (const input_view& input : tx.inputs()) {
      of(key_kind::spend).push_back({spend_key(input.previous), number});
    }
  }
  for (const output_view& output : tx.outputs()) {
    of(key_kind::script).push_back({*digest++, number});
    byte_view script = output.script;
    if (may_have_token(script)) {
      const auto [token, rest] = split_token(script);
      if (token)
        of(key_kind::token).push_back({token_key(token->category, token->commitment), number});
      script = rest;
    }
    if (!is_address_script(script)) {
      prefixes.push_back(prefix_entry::of(padded_prefix(script, 0), number));
    }
  }
}

void key_lists::add_block(const hash256& hash, transaction_number first) {
  of(key_kind::block).push_back({txid_key(hash), first});
}

void key_lists::shorten(int key_bits) {
  if (key_bits == key_bits_full) return;
  for (int kind = 0; kind < narrow_kind_count; ++kind) {
    const std::uint64_t mask = key_mask(static_cast<key_kind>(kind), key_bits);
    for (index_entry& entry : narrow[kind]) entry.key &= mask;
  }
  const wide_key mask = prefix_key_mask(key_bits);
  for (prefix_entry& entry : prefixes)
    entry = prefix_entry::of(entry.whole_key() & mask, entry.number);
}

void key_lists::clear() {
  for (auto& entries : narrow) entries.clear();
  prefixes.clear();
}

std::size_t key_lists::size() const {
  std::size_t total = prefixes.size();
  for (const auto& entries : narrow) total += entries.size();
  return total;
}

}  // namespace dovetail::storage
