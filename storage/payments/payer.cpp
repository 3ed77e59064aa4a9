#include "storage/payments/payer.hpp"

#include "messages/chain/token.hpp"

namespace dovetail::payments {
namespace {

std::map<hash256, std::uint64_t> amounts_in(const transaction_view& parsed,
                                            const watch_list& watched) {
  std::map<hash256, std::uint64_t> amounts;
  for (const output_view& output : parsed.outputs()) {
    if (!watched.is_paid_by(output)) continue;
    const auto [token, script] = split_output(output);
    bytes key;
    byte_writer extend{key};
    extend.sized_bytes(script);
    amounts[sha256(key)] += static_cast<std::uint64_t>(output.value);
    if (!token) continue;
    extend.hash(token->category);
    if (token->amount > 0) amounts[sha256(key)] += static_cast<std::uint64_t>(token->amount);
    if (!token->capability) continue;
    extend.u8(static_cast<std::uint8_t>(*token->capability)).raw(token->commitment);
    ++amounts[sha256(key)];
  }
  return amounts;
}

}  // namespace

void payer::read(const transaction_view& parsed, const watch_list& watched) {
  inputs.resize(parsed.inputs().size());
  std::ranges::transform(parsed.inputs(), inputs.begin(), &input_view::previous);
  const auto paid = amounts_in(parsed, watched);
  amounts.assign(paid.begin(), paid.end());
}

bool payer::is_matched_by(const transaction_view& other, const watch_list& watched) const {
  const auto paid = amounts_in(other, watched);
  return !amounts.empty() && std::ranges::all_of(amounts, [&](const auto& due) {
    const auto found = paid.find(due.first);
    return found != paid.end() && found->second >= due.second;
  });
}

// Stores keep this layout, so it changes only with their format.
bytes payer::state() const {
  bytes data;
  if (!is_announced && !voided_at) return data;
  byte_writer out{data};
  out.u8(is_announced ? 1 : 0).u8(proof_is_reported ? 1 : 0).i32(holder);
  out.u8(voided_at ? 1 : 0).i32(voided_at.value_or(0));
  out.compact_size(inputs.size());
  for (const outpoint& each : inputs) out.hash(each.hash).u32(each.index);
  out.compact_size(amounts.size());
  for (const auto& [key, amount] : amounts) out.hash(key).u64(amount);
  out.compact_size(reported.size());
  for (const std::uint32_t part : reported) out.u32(part);
  return data;
}

payer payer::of_state(byte_view state) {
  byte_reader in{state};
  payer known{.is_restored = true};
  known.is_announced = in.u8() != 0;
  known.proof_is_reported = in.u8() != 0;
  known.holder = in.i32();
  const bool is_voided = in.u8() != 0;
  if (const block_height height = in.i32(); is_voided) known.voided_at = height;
  known.inputs.resize(in.count(sizeof(hash256)));
  for (outpoint& each : known.inputs) each = {in.hash(), in.u32()};
  known.amounts.resize(in.count(sizeof(hash256)));
  for (auto& each : known.amounts) each = {in.hash(), in.u64()};
  known.reported.resize(in.count(sizeof(std::uint32_t)));
  for (std::uint32_t& part : known.reported) part = in.u32();
  in.expect_end("an unconfirmed payment's state");
  return known;
}

std::size_t payer::size_bytes() const {
  constexpr std::size_t allocation_bytes = 16;
  return sizeof(payer) + 3 * allocation_bytes + sizeof(outpoint) * inputs.capacity() +
         sizeof(amounts.front()) * amounts.capacity() + sizeof(std::uint32_t) * reported.capacity();
}

}  // namespace dovetail::payments
