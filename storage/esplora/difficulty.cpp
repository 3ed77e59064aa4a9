#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "storage/esplora/answers.hpp"
#include "storage/read/headers.hpp"

namespace dovetail::esplora {

double difficulty_of(std::uint32_t bits) {
  constexpr int easiest_exponent = 0x1d;
  constexpr double easiest_mantissa = 0xffff;
  // No valid block has a target of 0, but Dovetail does not check the work.
  const double mantissa = std::max(bits & 0xff'ffffU, 1U);
  const int shift = std::clamp(easiest_exponent - static_cast<int>(bits >> 24U), -100, 100);
  return std::ldexp(easiest_mantissa / mantissa, 8 * shift);
}

void write_difficulty_adjustment(answer& to) {
  constexpr block_height period = 2'016;
  const chain_family family = to.chain.terms().net.family;
  if (family == chain_family::bch)
    throw refusal{404, "Bitcoin Cash has no periods of difficulty: it adjusts with every block"};
  to.chain.need_headers();
  to.chain.need_synced_node();
  const auto header_at = [&](block_height height) {
    return query::headers_of(to.chain.source(), to.chain.terms().node, {height, height}).at(0);
  };
  const block_height tip = to.chain.state().tip.height;
  const block_height mined = tip % period;
  const block_header first = header_at(tip - mined);
  const block_header before = tip < period ? first : header_at(tip - mined - period);

  const double spacing = family == chain_family::ltc ? 150 : 600;
  const std::int64_t now = std::chrono::system_clock::to_time_t(to.now);
  const auto since_first = [&](std::int64_t time) {
    return static_cast<double>(std::max<std::int64_t>(time - first.timestamp, 1));
  };
  // Once the period's last block is there, its time decides.
  const double taken = since_first(mined == period - 1 ? header_at(tip).timestamp : now);
  const auto average_ms =
      static_cast<std::int64_t>(1'000 * (mined > 0 ? since_first(now) / mined : spacing));
  const std::int64_t remaining_ms = (period - mined) * average_ms;
  const auto as_percent_change = [](double factor) {
    return 100 * (std::clamp(factor, 0.25, 4.0) - 1);
  };
  const nlohmann::json report{
      {"progressPercent", 100.0 * mined / period},
      {"difficultyChange", as_percent_change(spacing * (mined + 1) / taken)},
      {"estimatedRetargetDate", 1'000 * now + remaining_ms},
      {"remainingBlocks", period - mined},
      {"remainingTime", remaining_ms},
      {"previousRetarget",
       as_percent_change(difficulty_of(first.bits) / difficulty_of(before.bits))},
      {"previousTime", first.timestamp},
      {"nextRetargetHeight", tip - mined + period},
      {"timeAvg", average_ms},
      {"timeOffset", 0},
      {"expectedBlocks", since_first(now) / spacing}};
  to.out << report.dump();
}

}  // namespace dovetail::esplora
