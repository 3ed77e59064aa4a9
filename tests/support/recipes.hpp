#pragma once

#include <map>
#include <sstream>

#include "tests/support/file_contents.hpp"

namespace dovetail::test {

struct recipe {
  /// The heading of the part of the page that it is in.
  std::string subject;
  /// Each block of code, by its language.
  std::map<std::string, std::string> code;
};

/// Those of docs/guides/recipes.md, by their headings.
inline std::map<std::string, recipe> manual_recipes() {
  std::map<std::string, recipe> found;
  std::istringstream page{contents_of("docs/guides/recipes.md")};
  std::string subject;
  std::string heading;
  std::string language;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      language = line.substr(3);
    } else if (line.starts_with("## ")) {
      subject = line.substr(3);
    } else if (line.starts_with("### ")) {
      found[heading = line.substr(4)].subject = subject;
    } else if (!language.empty() && !heading.empty()) {
      found[heading].code[language].append(line).append("\n");
    }
  }
  return found;
}

}  // namespace dovetail::test
