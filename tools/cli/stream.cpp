#include "tools/cli/stream.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "storage/follow/chain_cursor.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::cli {
namespace {

struct stream_options : reading_options {
  std::optional<std::int64_t> from;
  std::optional<std::int64_t> to;
  bool newest_first = false;
  bool follow = false;
};

query::chain_cursor::options walk_of(const stream_options& options) {
  if (options.follow && options.newest_first) {
    throw usage_error{"--follow runs forwards: leave out --newest-first"};
  }
  if (options.from.value_or(0) < 0 || options.to.value_or(0) < 0) {
    throw usage_error{"a height cannot be negative"};
  }
  if (options.from && options.to && *options.from > *options.to) {
    throw usage_error{"--from is the lower height and --to the higher, with --newest-first too"};
  }
  query::chain_cursor::options walk;
  const std::int64_t top = walk.heights.last;
  walk.heights = {static_cast<block_height>(std::min(options.from.value_or(0), top)),
                  static_cast<block_height>(std::min(options.to.value_or(top), top))};
  walk.way = options.newest_first ? query::direction::backwards : query::direction::forwards;
  walk.follow = options.follow;
  return walk;
}

void print_gap(height_range heights, const stream_options& options) {
  if (options.json) {
    print_json_line(
        {{"event", "gap"}, {"first_height", heights.first}, {"last_height", heights.last}});
  }
  print_notice(fmt::format("gap: blocks {} are not stored", to_string(heights)));
}

void print_removal(const block_ref& block, const stream_options& options) {
  if (!options.json)
    return print_line(fmt::format("removed block {} {}", block.height, block.hash.hex()));
  print_json_line({{"event", "removed"}, {"height", block.height}, {"hash", block.hash.hex()}});
}

void stream(const stream_options& options, const stream_format& format, query::reader& source,
            const query::context& asked) {
  const auto walk = walk_of(options);
  // Before the first read, so that no commit falls between the two.
  std::optional<storage::change_watch> commits;
  if (options.follow) commits.emplace(options.settings().database);
  const query::stored_node node = query::choose_node(source, asked.node);
  warn_unless_current(node);
  query::chain_cursor cursor{source, node.id, walk};
  if (!options.json) print_line(format.heading);
  std::vector<std::string> lines;
  for (std::size_t left = options.limit_or(query::context{}.list_max); left > 0;) {
    std::optional<query::chain_event> event;
    lines.clear();
    {
      const query::reader::snapshot current{source};
      event = cursor.next(std::chrono::steady_clock::now());
      if (const auto* block = event ? std::get_if<query::stored_block>(&*event) : nullptr) {
        format.add_lines(source, *block, walk.way, options, left, lines);
      }
    }
    if (!event) {
      constexpr int gap_rest_ms = 250;
      if (cursor.finished() || !commits) return;
      if (!rest_while_heard(*commits, cursor.waits_at_gap() ? gap_rest_ms : -1)) return;
    } else if (const auto* gap = std::get_if<query::chain_gap>(&*event)) {
      print_gap(gap->heights, options);
    } else if (const auto* removed = std::get_if<query::removed_block>(&*event)) {
      print_removal(removed->block, options);
    }
    for (const auto& line : lines) print_line(line);
    left -= lines.size();
  }
}

}  // namespace

bool rest_while_heard(storage::change_watch& commits, int rest_ms_max) {
  flush_output();
  while (!commits.take_news()) {
    std::array watched{pollfd{STDOUT_FILENO, 0, 0}, pollfd{commits.descriptor(), POLLIN, 0}};
    if (poll(watched.data(), watched.size(), rest_ms_max) == 0) break;
    if (watched[0].revents != 0) return false;
  }
  return true;
}

void warn_unless_current(const query::stored_node& node) {
  if (node.standing.current()) return;
  print_notice(fmt::format("{} is {}", node.name, to_string(node.standing)));
}

void declare_stream(command line, const std::string& noun, stream_format format) {
  const auto options = std::make_shared<stream_options>();
  line.option("--from", options->from, "HEIGHT", "The lowest height (default: 0)")
      .option("--to", options->to, "HEIGHT", "The highest height (default: the tip)")
      .flag("--newest-first", options->newest_first, "Go from the highest height down")
      .flag("--follow", options->follow, "Keep printing new blocks, and those that are removed")
      .option("--limit", options->limit, "N", "Stop after this many " + noun);
  options->declare_node(line);
  options->declare(line);
  options->declare_amounts(line);
  line.action([options, format] {
    return run_reading(*options, std::bind_front(stream, *options, format));
  });
}

}  // namespace dovetail::cli
