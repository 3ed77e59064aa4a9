#include "tools/cli/terminal/status_view.hpp"

#include <fmt/format.h>

#include <boost/describe/enum_from_string.hpp>

#include "messages/chain/text.hpp"
#include "messages/figures.hpp"
#include "messages/status.hpp"
#include "tools/cli/reading.hpp"

namespace dovetail::cli {
namespace {

std::string megabytes(const nlohmann::json& size) {
  return fmt::format("{:.1f}", size.get<double>() / 1e6);
}

height_set heights_in(const nlohmann::json& ranges) {
  height_set heights;
  for (const auto& range : ranges) heights.insert({range.at("first"), range.at("last")});
  return heights;
}

std::string node_heading(const nlohmann::json& node) {
  std::string text = fmt::format("{} ({})", node.at("name").get<std::string>(),
                                 node.at("network").get<std::string>());
  if (node.contains("state")) text += "  " + node.at("state").get<std::string>();
  if (node.value("pruned", false)) text += ", pruned";
  if (node.value("stalled", false)) text += ", stalled";
  if (const block_height tip = node.at("tip_height"); tip >= 0) {
    text += "  tip " + with_separators(tip);
  }
  if (node.value("pending_downloads", 0) > 0) {
    text += fmt::format("  {} MB/s", megabytes(node.at("bytes_per_second")));
  }
  if (const std::int64_t waiting = node.value("mempool_transactions", 0); waiting > 0) {
    text += "  mempool " + with_separators(waiting);
  }
  return printable(text);
}

std::string node_progress_line(const nlohmann::json& node) {
  std::string text = fmt::format("  {} of {} saved", with_separators(node.at("blocks_saved")),
                                 counted(node.at("blocks_total"), "block"));
  if (node.at("history_complete").get<bool>()) {
    const block_height settled = node.value("settled_height", -1);
    if (const block_height floor = node.at("floor"); floor > 0) {
      text += ", complete from block " + with_separators(floor);
    } else {
      text += ", complete";
    }
    return text + (settled < 0 ? "" : "; ledger built to block " + with_separators(settled));
  }
  if (node.contains("seconds_left") && !node.at("seconds_left").is_null()) {
    const double rate = node.at("blocks_per_second");
    text +=
        fmt::format(", {}/s, {} left",
                    rate < 10 ? fmt::format("{:.1f}", rate) : with_separators(std::llround(rate)),
                    time_in_words(node.at("seconds_left")));
  }
  return text;
}

std::string chain_bar(const nlohmann::json& node, std::int64_t columns) {
  const height_range chain{node.at("floor"), node.at("tip_height")};
  const height_set saved = heights_in(node.at("saved"));
  const height_set gaps = heights_in(node.at("gaps"));
  const auto height_at = [&](std::int64_t column) {
    return static_cast<block_height>(chain.first + column * chain.size() / columns);
  };
  const bool scanning = !node.at("history_complete").get<bool>();
  const auto cursor = [&](const char* key) {
    const block_height height = node.at(key);
    return scanning && height >= 0 ? std::min(height, chain.last) : -1;
  };
  const block_height heads = cursor("heads_height");
  const block_height tails = cursor("tails_height");
  std::string bar = "  [";
  for (std::int64_t column = 0; column < columns; ++column) {
    const height_range span{height_at(column),
                            std::max(height_at(column), height_at(column + 1) - 1)};
    const bool owns_span = height_at(column + 1) > span.first;
    const std::int64_t count = saved.within(span).count();
    if (owns_span && (span.contains(heads) || span.contains(tails))) {
      bar += span.contains(heads) ? "H" : "T";
    } else if (count == span.size()) {
      bar += "█";
    } else if (!gaps.within(span).empty()) {
      bar += "x";
    } else {
      bar += count > 0 ? "▒" : "·";
    }
  }
  return bar + ']';
}

void add_problems(const nlohmann::json& node, std::vector<std::string>& lines) {
  constexpr std::size_t gaps_shown = 5;
  if (const node_standing standing = standing_in(node); !standing.current()) {
    lines.push_back("  " + to_string(standing));
  }
  if (const std::int64_t silence = node.value("silent_seconds", 0); silence > 0) {
    lines.push_back("  it has not answered for " + time_in_words(silence));
  }
  if (const block_height floor = node.at("floor"); floor > 0) {
    lines.push_back(fmt::format(
        "  blocks under {} are not fetched: lower start_height or raise keep_blocks for them",
        with_separators(floor)));
  }
  const nlohmann::json gaps = node.value("gaps", nlohmann::json::array());
  for (std::size_t i = 0; i < std::min(gaps.size(), gaps_shown); ++i) {
    gap hole{gaps[i].at("first"), gaps[i].at("last")};
    boost::describe::enum_from_string(gaps[i].at("reason").get<std::string>().c_str(), hole.reason);
    lines.push_back("  gap: " + to_string(hole));
  }
  if (gaps.size() > gaps_shown) {
    lines.push_back("  and " + counted(std::ssize(gaps) - std::int64_t{gaps_shown}, "more gap"));
  }
  for (const char* key : {"problem", "mempool_advice"}) {
    if (const std::string text = node.value(key, ""); !text.empty()) {
      lines.push_back("  " + printable(text));
    }
  }
}

void add_pruning(const nlohmann::json& pruning, std::vector<std::string>& lines) {
  if (const block_height checked = pruning.at("checked_height"); checked >= 0) {
    const block_height pruned = pruning.at("pruned_height");
    lines.push_back(fmt::format(
        "  prune_behind: checked up to block {}; the node has deleted {}, and its blocks take {}",
        with_separators(checked), pruned < 0 ? "none yet" : "up to " + with_separators(pruned),
        size_in_words(pruning.at("node_bytes"))));
  }
  if (const std::string problem = pruning.at("problem"); !problem.empty())
    lines.push_back("  prune_behind: " + printable(problem));
}

void add_background_work(const nlohmann::json& status, const char* name,
                         std::vector<std::string>& lines) {
  const nlohmann::json work = status.value(name, nlohmann::json::object());
  if (const std::string doing = work.value("doing", ""); !doing.empty()) {
    lines.push_back(
        printable(fmt::format("{}: {}% done, {}", name, work.value("percent", 0), doing)));
  }
  if (const std::string problem = work.value("problem", ""); !problem.empty()) {
    lines.push_back(fmt::format("{}: {}", name, printable(problem)));
  }
}

void add_failures(const nlohmann::json& follower, std::vector<std::string>& lines) {
  const std::string problem = follower.value("problem", "");
  const std::string last = follower.at("last_error");
  if (!problem.empty()) lines.push_back("  " + printable(problem));
  if (!last.empty() && last != problem) lines.push_back("  last error: " + printable(last));
}

void add_feed(const nlohmann::json& feed, std::vector<std::string>& lines) {
  const std::string server = feed.at("server");
  std::string text = fmt::format("postgres{}{}  {}", server.empty() ? "" : " ", server,
                                 feed.at("state").get<std::string>());
  if (const auto& behind = feed.at("blocks_behind"); behind.is_number() && behind > 0)
    text += "  lacks " + counted(behind, "block");
  if (const std::int64_t lag = feed.at("lag_seconds"); lag > 0)
    text += "  lag " + time_in_words(lag);
  lines.push_back(printable(text));
  if (const std::string doing = feed.at("doing"); !doing.empty())
    lines.push_back(printable(fmt::format("  {}% done, {}", feed.value("percent", 0), doing)));
  add_failures(feed, lines);
}

}  // namespace

std::vector<std::string> webhook_lines(const nlohmann::json& status) {
  std::vector<std::string> lines;
  for (const auto& hook : status.value("webhooks", nlohmann::json::array())) {
    std::string text = fmt::format("webhook {} {}  {} delivered", hook.value("name", ""),
                                   hook.value("server", ""), with_separators(hook.at("delivered")));
    if (const block_height height = hook.at("height"); height >= 0)
      text += "  at block " + with_separators(height);
    if (const auto& behind = hook.at("blocks_behind"); behind.is_number() && behind > 0)
      text += "  lacks " + counted(behind, "block");
    if (const std::int64_t waiting = hook.at("waiting"); waiting > 0) {
      text += fmt::format("  {} waiting  lag {}", with_separators(waiting),
                          time_in_words(hook.at("lag_seconds")));
    }
    lines.push_back(printable(text));
    add_failures(hook, lines);
  }
  return lines;
}

std::vector<std::string> status_lines(const nlohmann::json& status,
                                      std::optional<std::size_t> width) {
  std::vector<std::string> lines;
  for (const auto& node : status.at("nodes")) {
    lines.push_back(node_heading(node));
    if (node.at("blocks_total") > 0) {
      if (width) {
        lines.push_back(
            chain_bar(node, std::clamp<std::int64_t>(std::int64_t(*width) - 5, 10, 100)));
      }
      lines.push_back(node_progress_line(node));
      if (!width) lines.push_back("  saved heights: " + to_string(heights_in(node.at("saved"))));
    }
    if (const auto pruning = node.value("prune_behind", nlohmann::json{}); !pruning.is_null())
      add_pruning(pruning, lines);
    add_problems(node, lines);
  }
  for (const char* name : {"ledger", "upgrade", "disk"}) add_background_work(status, name, lines);
  if (const auto feed = status.value("postgres", nlohmann::json{}); !feed.is_null())
    add_feed(feed, lines);
  std::ranges::move(webhook_lines(status), std::back_inserter(lines));
  if (!status.contains("buffer")) return lines;
  const nlohmann::json& buffer = status.at("buffer");
  lines.push_back(fmt::format(
      "block buffer: {} MB held and {} reserved, of {}; {} MB saved since the start {} ago{}",
      megabytes(buffer.at("held_bytes")), megabytes(buffer.at("reserved_bytes")),
      megabytes(buffer.at("target_bytes")), megabytes(status.at("bytes_written")),
      time_in_words(status.at("uptime_seconds")),
      status.at("paused").get<bool>() ? "; PAUSED" : ""));
  return lines;
}

}  // namespace dovetail::cli
