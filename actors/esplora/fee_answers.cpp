#include "actors/esplora/fee_answers.hpp"

#include <algorithm>
#include <numeric>

#include "messages/json_text.hpp"

namespace dovetail::esplora {
namespace {

decimal per_vbyte(std::int64_t rate) { return {rate, 3}; }

/// A rate that is good for a short wait is good for a longer one.
std::int64_t rate_within(const fee_table& table, std::int32_t blocks) {
  std::int64_t lowest = table.estimates.at(blocks);
  for (const auto& [target, rate] : table.estimates) {
    if (target < blocks) lowest = std::min(lowest, rate);
  }
  return std::max(lowest, table.minimum);
}

fee_bin sum_of(std::span<const fee_bin> bins) {
  fee_bin sum;
  for (const fee_bin& bin : bins) {
    sum = {0, sum.vbytes + bin.vbytes, sum.transactions + bin.transactions, sum.fees + bin.fees,
           sum.bytes + bin.bytes};
  }
  return sum;
}

/// Takes as many average transactions out of `bin` as fit into `room`.
fee_bin take_from(fee_bin& bin, std::int64_t room) {
  const std::int64_t count =
      bin.vbytes <= room ? bin.transactions : bin.transactions * room / bin.vbytes;
  const auto share = [count, of = bin.transactions](std::int64_t& whole) {
    const std::int64_t part = whole / of * count + whole % of * count / of;
    whole -= part;
    return part;
  };
  return {bin.rate, share(bin.vbytes), share(bin.transactions), share(bin.fees), share(bin.bytes)};
}

void write_projected_block(std::span<const fee_bin> bins, json_text& out) {
  const fee_bin sum = sum_of(bins);
  // The rate that this share of the block's virtual bytes pays at most.
  const auto rate_at = [&](int percent) {
    std::int64_t above = sum.vbytes * (100 - percent) / 100;
    for (const fee_bin& bin : bins) {
      above -= bin.vbytes;
      if (above < 0) return per_vbyte(bin.rate);
    }
    return per_vbyte(bins.back().rate);
  };
  out.next_item() << R"({"blockSize":)" << sum.bytes << R"(,"blockVSize":)" << sum.vbytes
                  << R"(,"nTx":)" << sum.transactions << R"(,"totalFees":)" << sum.fees
                  << R"(,"medianFee":)" << rate_at(50) << R"(,"feeRange":)";
  out.list(std::array{0, 10, 25, 50, 75, 90, 100}, [&](int percent) { out << rate_at(percent); })
      << "}";
}

}  // namespace

std::vector<std::int32_t> fee_targets() {
  std::vector<std::int32_t> targets(25);
  std::iota(targets.begin(), targets.end(), 1);
  targets.insert(targets.end(), {144, 504, 1'008});
  return targets;
}

std::string fee_estimates_text(const fee_table& table) {
  json_text out;
  out << "{";
  for (const std::int32_t blocks : fee_targets())
    out.next_item() << "\"" << blocks << "\":" << per_vbyte(rate_within(table, blocks));
  return (out << "}").take();
}

std::string recommended_fees_text(const fee_table& table, bool in_whole_satoshis) {
  const auto shown = [&](std::int64_t rate) {
    return in_whole_satoshis ? decimal{(rate + 999) / 1'000} : per_vbyte(rate);
  };
  const auto within = [&](std::int32_t blocks) { return shown(rate_within(table, blocks)); };
  json_text out;
  out << R"({"fastestFee":)" << within(1) << R"(,"halfHourFee":)" << within(3) << R"(,"hourFee":)"
      << within(6) << R"(,"economyFee":)" << within(144) << R"(,"minimumFee":)"
      << (table.minimum > 0 ? shown(table.minimum) : within(1'008)) << "}";
  return out.take();
}

std::string mempool_text(const mempool_rates& rates) {
  const fee_bin sum = sum_of(rates.bins);
  json_text out;
  out << R"({"count":)" << sum.transactions + rates.unpriced_transactions << R"(,"vsize":)"
      << sum.vbytes + rates.unpriced_vbytes << R"(,"total_fee":)" << sum.fees
      << R"(,"fee_histogram":)";
  out.list(electrum_histogram(rates), [&](const fee_bin& bin) {
    out << "[" << per_vbyte(bin.rate) << "," << bin.vbytes << "]";
  });
  return (out << "}").take();
}

std::string projected_blocks_text(const mempool_rates& rates, std::int64_t capacity) {
  // The last takes all that is left.
  constexpr int blocks_max = 8;
  std::vector<fee_bin> left{rates.bins.rbegin(), rates.bins.rend()};
  json_text out;
  out << "[";
  for (int number = 1; !left.empty(); ++number) {
    std::vector<fee_bin> block;
    // There is always room for one transaction, however large.
    std::int64_t room = number == blocks_max
                            ? INT64_MAX
                            : std::max(capacity, left.back().vbytes / left.back().transactions + 1);
    while (!left.empty()) {
      const fee_bin part = take_from(left.back(), room);
      room -= part.vbytes;
      if (part.transactions > 0) block.push_back(part);
      if (left.back().transactions > 0) break;
      left.pop_back();
    }
    write_projected_block(block, out);
  }
  return (out << "]").take();
}

}  // namespace dovetail::esplora
