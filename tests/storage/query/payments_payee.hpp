#pragma once

#include "storage/payments/feed.hpp"
#include "tests/storage/query/fixture.hpp"

namespace dovetail::test::paying {

using told = std::vector<std::string>;

inline transaction payment_of(std::int64_t value, std::uint32_t coin = 0) {
  return spending({{hash256{{7}}, coin == 0 ? static_cast<std::uint32_t>(value) : coin}},
                  {{value, owner(1)}});
}

inline std::vector<payments::watched_text> owners(const std::vector<std::uint8_t>& numbers) {
  std::vector<payments::watched_text> list;
  for (const std::uint8_t number : numbers)
    list.push_back({to_hex(owner(number)), payments::watched_text::kind::script});
  return list;
}

inline transaction payment_to(std::uint8_t number, std::uint32_t value) {
  return spending({{hash256{{7}}, value}}, {{value, owner(number)}});
}

/// A feed of owner 1's payments, unless the request lists others.
struct payee {
  payee(query_fixture& store, payments::request asked, payments::feed_setting setting = {})
      : source{&store.source}, feed{watching(std::move(asked)), std::move(setting)} {}

  static payments::request watching(payments::request asked) {
    if (asked.watched.empty() && !asked.wallet) asked.watched = owners({1});
    return asked;
  }

  /// What is new, in short: "payment 5 at 2", "tip 2".
  told news() {
    told lines;
    for (auto then = payments::feed::state::working; then == payments::feed::state::working;) {
      const auto batch = feed.next(*source, {});
      then = batch.then;
      for (const json& event : batch.events) {
        std::string& line = lines.emplace_back(event.at("event"));
        if (line == "payment") line += " " + event.at("value_satoshis").dump() + " at";
        if (event.contains("height")) line += " " + event.at("height").dump();
        if (event.contains("reason")) line += " " + event.at("reason").get<std::string>();
        events.push_back(event);
      }
    }
    return lines;
  }
  payments::cursor cursor_of(std::size_t index) const {
    return payments::cursor::parse(events.at(index).at("cursor").get<std::string>());
  }
  payments::cursor last() const { return cursor_of(events.size() - 1); }

  query::reader* source;
  payments::feed feed;
  std::vector<json> events;
};

inline payments::cursor tip_cursor(query_fixture& store) {
  payee reading{store, {.from = 0}};
  reading.news();
  return reading.last();
}

/// The same blocks in any fixture.
inline void mine_payments(query_fixture& store, int count) {
  for (int i = 1; i <= count; ++i) store.mine({payment_of(i)});
}

}  // namespace dovetail::test::paying
