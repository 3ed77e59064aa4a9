#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <iostream>

#include "config/error.hpp"
#include "storage/core/database.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/command_line.hpp"

namespace {

int report(const std::exception& problem, int status, std::string_view advice = {}) {
  std::cerr << "dovetail: " << problem.what() << advice << '\n';
  return status;
}

std::string_view advice_for(dovetail::storage::fault kind) {
  using enum dovetail::storage::fault;
  if (kind == absent) return ": name a database with --db, or create one with 'dovetail run'";
  return kind == foreign || kind == locked ? "; --db names another file" : remedy_for(kind);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace dovetail;
  spdlog::set_default_logger(spdlog::stderr_color_mt("dovetail"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S %^%l%$ %v");
  storage::stop_counting_memory();
  try {
    return cli::run_command_line(argc, argv);
  } catch (const cli::usage_error& problem) {
    return report(problem, cli::bad_usage);
  } catch (const config::error& problem) {
    return report(problem, cli::bad_usage);
  } catch (const storage::error& problem) {
    const bool misconfigured = problem.kind() == storage::fault::conflict;
    return report(problem, misconfigured ? cli::bad_usage : cli::failure,
                  advice_for(problem.kind()));
  } catch (const std::bad_alloc&) {
    std::cerr << "dovetail: out of memory\n";
    return cli::failure;
  } catch (const std::exception& problem) {
    return report(problem, cli::failure);
  }
}
