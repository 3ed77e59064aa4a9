#pragma once

namespace dovetail::cli {

/// Parses the arguments and runs the chosen subcommand, returning its exit status.
int run_command_line(int argc, char** argv);

}  // namespace dovetail::cli
