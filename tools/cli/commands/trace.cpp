#include <charconv>

#include "messages/chain/text.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/terminal/output.hpp"
#include "tools/cli/terminal/state_view.hpp"
#include "tools/cli/terminal/trace_listing.hpp"

namespace dovetail::cli {
namespace {

struct trace_arguments {
  std::string file;
  bool json = false;
  bool mermaid = false;
  trace_filter filter;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::int64_t> until;
};

int with_trace(const std::string& path, const std::function<int(trace::reader&)>& use) {
  end_quietly_on_closed_pipe();
  std::ifstream file{path, std::ios::binary};
  if (!file) throw std::system_error{errno, std::generic_category(), "cannot open " + path};
  std::optional<trace::reader> source;
  try {
    source.emplace(file);
  } catch (const std::runtime_error& problem) {
    throw std::runtime_error{fmt::format("{}: {}", path, problem.what())};
  }
  const int status = use(*source);
  if (!source->ending().empty()) {
    print_notice(
        fmt::format("{} was read up to its last whole record: {}", path, source->ending()));
  }
  return status;
}

instant seconds_from(const std::optional<std::string>& typed, instant otherwise) {
  if (!typed) return otherwise;
  const std::string_view text = trim(*typed);
  double seconds = 0;
  const auto number = std::from_chars(text.begin(), text.end(), seconds);
  if (number.ec != std::errc{} || number.ptr != text.end() || !(seconds >= 0 && seconds < 1e10)) {
    throw usage_error{fmt::format("{} is not a number of seconds", in_quotes(text))};
  }
  return std::chrono::round<instant>(std::chrono::duration<double>{seconds});
}

int show_trace(const trace_arguments& arguments) {
  if (arguments.json && arguments.mermaid) throw usage_error{"give --json or --mermaid, not both"};
  trace_filter filter = arguments.filter;
  filter.from = seconds_from(arguments.from, filter.from);
  filter.to = seconds_from(arguments.to, filter.to);
  trace_style style = arguments.json ? trace_style::json_lines : trace_style::text;
  if (arguments.mermaid) style = trace_style::mermaid;
  return with_trace(arguments.file, [&](trace::reader& source) {
    if (style == trace_style::text) {
      print_notice("recorded with " + field_text(source.configuration()));
    }
    if (list_trace(source, filter, style) == 0) print_notice("no message matches");
    return success;
  });
}

void print_replay(const nlohmann::json& result) {
  if (result.contains("states")) {
    for (const auto& [name, state] : result.at("states").items()) {
      print_line(printable(name));
      print_state(state, "  ");
      print_line();
    }
  }
  const auto& difference = result.at("difference");
  if (difference.is_null()) {
    print_line(fmt::format("identical: {} records read, {} of them replayed",
                           result.at("records").dump(), result.at("replayed").dump()));
    return;
  }
  print_line(
      printable(fmt::format("first difference: record {}, in {}", difference.at("record").dump(),
                            field_text(difference.at("actor")))));
  for (const char* part : {"received", "recorded", "replayed"}) {
    constexpr std::size_t shown_max = 2'000;
    const auto& value = difference.at(part);
    const std::string text = value.is_null() ? "sends nothing more" : field_text(value);
    print_line(fmt::format("  {}  {}{}", part, text.substr(0, shown_max),
                           text.size() > shown_max ? "... (--json has the rest)" : ""));
  }
}

int replay_trace(const trace_arguments& arguments) {
  if (arguments.until && *arguments.until < 1) throw usage_error{"--until must be at least 1"};
  return with_trace(arguments.file, [&](trace::reader& source) {
    replay actors{source.configuration().is_null() ? run_plan{}
                                                   : plan_from_json(source.configuration())};
    std::optional<replay_difference> difference;
    while (!difference && actors.records() != arguments.until) {
      const auto record = source.next();
      if (!record) break;
      difference = actors.step(*record);
    }
    nlohmann::json result{{"records", actors.records()},
                          {"replayed", actors.replayed()},
                          {"ends_early", source.ending()},
                          {"difference", nullptr}};
    if (arguments.until) result["states"] = actors.states();
    if (difference) {
      result["difference"] = {
          {"record", difference->record},     {"time_us", difference->time.count()},
          {"actor", difference->actor},       {"received", difference->received},
          {"recorded", difference->recorded}, {"replayed", difference->replayed}};
    }
    arguments.json ? print_json(result) : print_replay(result);
    return difference ? failure : success;
  });
}

void declare_trace(command root) {
  const auto arguments = std::make_shared<trace_arguments>();
  command trace = root.subcommand("trace", "Read or replay what `run --record` wrote",
                                  {"dovetail trace show sync.trace --actor scheduler --to 0.5",
                                   "dovetail trace show sync.trace --block 170 --mermaid",
                                   "dovetail trace replay sync.trace --until 400"});
  trace.subcommand("show", "Print the messages")
      .required("FILE", arguments->file, "The trace")
      .option("--actor", arguments->filter.actors, "NAME", "Only to or from this actor; repeatable")
      .option("--type", arguments->filter.types, "TYPE", "Only this type of message; repeatable")
      .option("--block", arguments->filter.blocks, "HASH|HEIGHT",
              "Only about this block; repeatable")
      .option("--from", arguments->from, "SECONDS", "Only from this time into the run")
      .option("--to", arguments->to, "SECONDS", "Only up to this time")
      .flag("--mermaid", arguments->mermaid, "Print a Mermaid sequence diagram")
      .flag("--json", arguments->json, "Print one JSON object a line, with every field in full")
      .action([arguments] { return show_trace(*arguments); });
  trace.subcommand("replay", "Run the deciding actors on it again, and compare what they send")
      .required("FILE", arguments->file, "The trace")
      .option("--until", arguments->until, "N", "Stop after record N and print each actor's state")
      .flag("--json", arguments->json, "Print JSON")
      .action([arguments] { return replay_trace(*arguments); });
}

const registration trace_command{30, declare_trace};

}  // namespace
}  // namespace dovetail::cli
