#include "tools/cli/command.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <map>
#include <optional>

#include "tools/cli/command_line.hpp"
#include "tools/cli/manual_page.hpp"
#include "tools/cli/terminal/output.hpp"
#include "tools/cli/typed_words.hpp"
#include "tools/cli/version.hpp"

namespace dovetail::cli {
namespace {

std::multimap<int, void (*)(command)>& declarations() {
  static std::multimap<int, void (*)(command)> all;
  return all;
}

std::string examples_text(const std::vector<std::string>& examples) {
  std::string text = examples.empty() ? "" : "Examples:";
  for (const auto& example : examples) text += "\n  " + example;
  return text;
}

/// The build makes the manual page with `--manual`, and shells ask `--complete WORD...`.
bool answers_for_packaging(const command_outline& program, std::span<const std::string> words) {
  if (words.empty() || (words[0] != "--manual" && words[0] != "--complete")) return false;
  if (words[0] == "--manual") {
    print_line(manual_page(program));
  } else {
    for (const std::string& offer : completions(program, words.subspan(1))) print_line(offer);
  }
  flush_output();
  return true;
}

}  // namespace

registration::registration(int position, void (*declare)(command)) {
  declarations().emplace(position, declare);
}

command command::subcommand(const std::string& name, const std::string& summary,
                            const std::vector<std::string>& examples) {
  outline_->commands.push_back({name, summary, examples});
  return {*app_->add_subcommand(name, summary)->footer(examples_text(examples)),
          outline_->commands.back(), *chosen_};
}

command& command::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
  outline_->options.push_back({name, "", help});
  return *this;
}

template <class T>
command& command::option(const std::string& name, T& target, const std::string& value_name,
                         const std::string& help) {
  const bool takes_the_rest = std::same_as<T, std::vector<std::string>> && !name.starts_with('-');
  app_->add_option(name, target, help)->type_name(value_name)->allow_extra_args(takes_the_rest);
  outline_->options.push_back({name, value_name, help});
  return *this;
}

using text = const std::string&;
template command& command::option(text, std::string&, text, text);
template command& command::option(text, std::int64_t&, text, text);
template command& command::option(text, std::optional<std::string>&, text, text);
template command& command::option(text, std::optional<std::int64_t>&, text, text);
template command& command::option(text, std::vector<std::string>&, text, text);

command& command::required(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->required()->type_name("");
  outline_->options.push_back({name, "", help, true});
  return *this;
}

void command::action(std::function<int()> run) {
  app_->callback([chosen = chosen_, run = std::move(run)] { *chosen = run; });
}

int run_command_line(int argc, char** argv) {
  command_outline program{
      "dovetail",
      "Follows Bitcoin-family nodes and keeps their blocks and mempools in SQLite.",
      {"dovetail demo", "dovetail doctor --node home:127.0.0.1:8333:bch-mainnet",
       "dovetail run --node home:127.0.0.1:8333:bch-mainnet", "dovetail block 170 --json",
       "dovetail run --help"}};
  CLI::App app{program.summary, program.name};
  app.set_version_flag("--version", version_text());
  app.require_subcommand(0, 1);
  app.footer(examples_text(program.examples));
  std::function<int()> chosen;
  for (const auto& [position, declare] : declarations()) declare(command{app, program, chosen});

  const std::vector<std::string> words(argv + 1, argv + argc);
  if (answers_for_packaging(program, words)) return success;
  const std::vector<std::string> ordered = in_parsing_order(program, words);
  try {
    app.parse(std::vector<std::string>{ordered.rbegin(), ordered.rend()});
  } catch (const CLI::ExtrasError&) {
    throw usage_error{complaint_about(app.remaining(true).at(0), program, ordered)};
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? success : bad_usage;
  }
  if (chosen) return chosen();
  std::cerr << app.help();
  return bad_usage;
}

}  // namespace dovetail::cli
