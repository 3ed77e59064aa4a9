#include "tools/cli/terminal/trace_listing.hpp"

#include <charconv>
#include <set>

#include "messages/chain/text.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {
namespace {

constexpr std::size_t summary_items_max = 3;
constexpr std::size_t summary_text_max = 80;

/// Fields on one line, with hashes cut to their last digits and long lists to their first items.
std::string summary_of(const nlohmann::json& value, int depth = 0) {
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    return hash256::parse(text) ? ".." + text.substr(56) : in_quotes(text, summary_text_max);
  }
  if (!value.is_structured()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& [key, item] : value.items()) {
    if (value.is_array() && parts.size() == summary_items_max) {
      parts.push_back(fmt::format("+{} more", value.size() - summary_items_max));
      break;
    }
    if (item.is_null()) continue;
    parts.push_back(value.is_array() ? summary_of(item, depth + 1)
                                     : fmt::format("{}={}", key, summary_of(item, depth + 1)));
  }
  std::string joined = fmt::to_string(fmt::join(parts, " "));
  if (depth == 0) return joined;
  return value.is_array() ? fmt::format("[{}]", joined) : fmt::format("{{{}}}", joined);
}

/// Follows blocks through a trace. Many messages carry a hash alone, so a height stands for every
/// hash seen with it.
class block_match {
public:
  explicit block_match(const std::vector<std::string>& blocks) {
    for (const auto& block : blocks) {
      const std::string_view text = trim(block);
      block_height height = 0;
      const auto number = std::from_chars(text.begin(), text.end(), height);
      if (const auto hash = hash256::parse(text)) {
        hashes_.insert(hash->hex());
      } else if (number.ec == std::errc{} && number.ptr == text.end()) {
        heights_.insert(height);
      } else {
        throw usage_error{
            fmt::format("--block {} is neither a hash nor a height", in_quotes(text))};
      }
    }
  }

  bool operator()(const nlohmann::json& value) {
    if (value.is_string()) return hashes_.contains(value.get_ref<const std::string&>());
    if (!value.is_structured()) return false;
    if (value.contains("hash") && heights_.contains(value.value("height", -1))) {
      hashes_.insert(value.at("hash").get<std::string>());
    }
    bool found = false;
    for (const auto& item : value) found |= (*this)(item);
    return found;
  }

private:
  std::set<std::string> hashes_;
  std::set<block_height> heights_;
};

class listing {
public:
  listing(const trace_filter& filter, trace_style style, const std::vector<std::string>& types)
      : filter_{filter}, style_{style}, blocks_{filter.blocks} {
    for (const auto& typed : filter.types) {
      const std::string type = to_lower(trim(typed));
      if (std::ranges::find(types, type) == types.end()) {
        throw usage_error{fmt::format("--type {} is not a type of message", in_quotes(typed))};
      }
      types_.insert(type);
    }
    if (style == trace_style::mermaid) print_line("sequenceDiagram");
  }

  void add(const trace::stored_record& record) {
    ++number_;
    names_.learn(record);
    if (!filter_.actors.empty() && !is_chosen(record.actor)) return;
    actor_found_ = true;
    show(record, record.from, record.actor, record.received);
    for (const auto& sent : record.sent) {
      if (!filter_.actors.empty() && !is_chosen(sent.to)) {
        show(record, record.actor, sent.to, sent.body);
      }
    }
  }

  std::int64_t finish() const {
    if (!actor_found_ && !filter_.actors.empty()) {
      throw std::runtime_error{
          fmt::format("the trace has no actor called {}", in_quotes(filter_.actors[0]))};
    }
    return shown_;
  }

private:
  bool is_chosen(actor_id who) const {
    const std::string name = names_(who);
    return std::ranges::any_of(filter_.actors,
                               [&](auto& typed) { return names_actor(typed, name); });
  }

  void show(const trace::stored_record& record, actor_id from, actor_id to,
            const trace::stored_message& body) {
    const bool wanted = (types_.empty() || types_.contains(body.type)) &&
                        record.time >= filter_.from && record.time <= filter_.to;
    if (!wanted && filter_.blocks.empty()) return;
    const nlohmann::json& fields = body.fields;
    if (!filter_.blocks.empty() && (!blocks_(fields) || !wanted)) return;
    ++shown_;
    const std::string& type = body.type;
    if (style_ == trace_style::mermaid) {
      const std::string sender = participant(from);
      const std::string receiver = participant(to);
      print_line(
          fmt::format("  {}->>{}: {:.3f} s {}", sender, receiver, in_seconds(record.time), type));
    } else if (style_ == trace_style::json_lines) {
      print_json_line({{"record", number_},
                       {"time_us", record.time.count()},
                       {"from", names_(from)},
                       {"to", names_(to)},
                       {"type", type},
                       {"fields", fields}});
    } else {
      print_line(printable(fmt::format("{:>6} {:>11.6f}  {} -> {}  {} {}", number_,
                                       in_seconds(record.time), names_(from), names_(to), type,
                                       summary_of(fields))));
    }
  }

  /// Declares the actor on first use. Its label keeps only what Mermaid cannot take for syntax.
  std::string participant(actor_id who) {
    const auto [at, is_new] = participants_.try_emplace(who, participants_.size() + 1);
    if (is_new) {
      std::string label = names_(who);
      std::ranges::replace_if(
          label, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '-'; }, ' ');
      print_line(fmt::format("  participant a{} as {}", at->second, label));
    }
    return fmt::format("a{}", at->second);
  }

  trace_filter filter_;
  trace_style style_;
  block_match blocks_;
  std::set<std::string> types_;
  trace_names names_;
  std::map<actor_id, std::size_t> participants_;
  std::int64_t number_ = 0;
  std::int64_t shown_ = 0;
  bool actor_found_ = false;
};

}  // namespace

std::int64_t list_trace(trace::reader& source, const trace_filter& filter, trace_style style) {
  listing lines{filter, style, source.types()};
  while (const auto record = source.next()) lines.add(*record);
  return lines.finish();
}

}  // namespace dovetail::cli
