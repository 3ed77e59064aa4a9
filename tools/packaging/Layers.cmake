# Helpers that turn a folder into a target.

# Builds the one precompiled header that every target reuses.
function(dovetail_precompiled_headers)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
  add_library(dovetail_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(dovetail_precompiled PRIVATE fmt::fmt spdlog::spdlog)
  target_precompile_headers(dovetail_precompiled PRIVATE
    <algorithm> <array> <chrono> <deque> <filesystem> <fstream> <functional> <map> <memory>
    <mutex> <optional> <random> <set> <span> <sstream> <string> <thread> <unordered_map>
    <unordered_set> <variant> <vector> <fmt/format.h> <nlohmann/json.hpp> <spdlog/spdlog.h>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # Clang keeps the templates that the header instantiates, so no unit has to do that again.
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/common_templates.hpp CONTENT [[
      template <class Json>
      std::string use_json(const std::string& text) {
        Json value = nlohmann::json::parse(text);
        value[text] = Json::parse(text).at(0).at(text).template get<std::int64_t>();
        value.push_back({1, 1L, 1U, 1UL, 1.0, true, nullptr, "", text, std::string_view{text}});
        for (const auto& item : value.items()) value.update(item.value());
        value.erase(text);
        return value == Json::array() ? value.template get<std::string>() : value.dump();
      }
      inline std::string use_common_templates(std::span<const std::uint8_t> data) {
        std::vector<std::uint8_t> bytes{data.begin(), data.end()};
        bytes.insert(bytes.end(), data.begin(), data.end());
        std::vector<std::string> texts{std::string{bytes.begin(), bytes.end()}};
        texts.push_back(use_json<nlohmann::json>(texts[0]));
        return fmt::format("{} {} {}", use_json<nlohmann::ordered_json>(texts[1]), 1, 1.0);
      }
    ]])
    target_precompile_headers(dovetail_precompiled PRIVATE
      <atomic> <charconv> <condition_variable> <future> <list> <numeric> <ranges>
      <boost/describe.hpp> <boost/mp11.hpp> ${PROJECT_BINARY_DIR}/common_templates.hpp)
  endif()
endfunction()

# Gives `target` the sources under the current folder's `GLOB` patterns, less those matching
# `EXCLUDE`. With CMAKE_UNITY_BUILD each folder is compiled as one unit.
function(dovetail_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "GLOB;EXCLUDE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${arg_GLOB})
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCLUDE})
  endif()
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_sources(${target} PRIVATE ${sources} ${PROJECT_BINARY_DIR}/precompiled.cpp)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  target_link_libraries(${target} PRIVATE fmt::fmt spdlog::spdlog)
  target_precompile_headers(${target} REUSE_FROM dovetail_precompiled)
endfunction()

# Compiles the sources matching `pattern` as one unit in every kind of build: for many small files
# whose time goes on the headers that they share.
function(dovetail_merge_sources target unit pattern)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX ${pattern})
  file(RELATIVE_PATH folder ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set_source_files_properties(${sources} PROPERTIES HEADER_FILE_ONLY ON)
  list(TRANSFORM sources REPLACE "(.+)" "#include \"${folder}/\\1\"\n")
  string(JOIN "" text ${sources})
  file(CONFIGURE OUTPUT ${unit}.cpp CONTENT "${text}")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${unit}.cpp)
endfunction()

# Lets `target`, and whatever links it, include "`folder`/...". The source root is on no include
# path, so a folder cannot include one that it does not depend on.
function(dovetail_headers target folder)
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  get_filename_component(parent ${root}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()
