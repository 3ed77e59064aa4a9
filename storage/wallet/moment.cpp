#include "storage/wallet/moment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "messages/chain/text.hpp"
#include "messages/wallet/key_expression.hpp"
#include "storage/answers/typed.hpp"
#include "storage/read/headers.hpp"

namespace dovetail::wallet {
namespace {

/// A block's timestamp is later than the median of this many before it.
constexpr block_height median_blocks = 11;

std::optional<std::chrono::sys_days> read_date(std::string_view text) {
  // The year comes first, since 01/02/2026 is two different days.
  const auto parts = split_at(text, text.find('/') == text.npos ? '-' : '/');
  if (parts.size() != 3 || parts[0].size() != 4 || parts[1].size() > 2 || parts[2].size() > 2) {
    return {};
  }
  const std::chrono::year_month_day date{
      std::chrono::year{static_cast<int>(whole_number(parts[0]).value_or(0))},
      std::chrono::month{whole_number(parts[1]).value_or(0)},
      std::chrono::day{whole_number(parts[2]).value_or(0)}};
  return date.ok() ? std::optional{std::chrono::sys_days{date}} : std::nullopt;
}

block_height last_block_before(query::node_view& view, std::int64_t end) {
  const auto is_in_time = [end](const block_header& header) { return header.timestamp < end; };
  const auto headers_up_to = [&](block_height height, block_height count) {
    return query::headers_of(view.source(), view.node().id, {height - count + 1, height});
  };
  // Timestamps may go back, but their median never does. Once it is late, so is every later block.
  block_height low = 0;
  for (block_height high = view.node().chain.tip.height; low < high;) {
    const block_height middle = low + (high - low) / 2;
    const auto headers = headers_up_to(middle, median_blocks);
    if (2 * std::ranges::count_if(headers, is_in_time) > std::ssize(headers)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const auto headers = headers_up_to(low, median_blocks + 1);
  const auto last = std::find_if(headers.rbegin(), headers.rend(), is_in_time);
  if (last == headers.rend()) throw query::bad_question{"that date is before the chain began"};
  return low - static_cast<block_height>(last - headers.rbegin());
}

}  // namespace

moment parse_moment(std::string_view text) {
  if (const auto height = query::read_height(text)) return *height;
  if (const auto date = read_date(text)) return *date;
  throw query::bad_question{"`at` is a height, or a date of the calendar written as YYYY-MM-DD"};
}

block_height height_at(query::node_view& view, const moment& asked) {
  if (const auto* day = std::get_if<std::chrono::sys_days>(&asked)) {
    const std::chrono::sys_seconds end = *day + std::chrono::days{1};
    return last_block_before(view, end.time_since_epoch().count());
  }
  const block_height height = std::get<block_height>(asked);
  if (height <= view.node().chain.tip.height) return height;
  throw query::bad_question{fmt::format("there is no block {} yet: the tip of {} is at {}", height,
                                        printable(view.node().name), view.node().chain.tip.height)};
}

}  // namespace dovetail::wallet
