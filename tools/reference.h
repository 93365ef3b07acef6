// Writes what `--help` says of every subcommand as Markdown, from which the installation makes convoy(1).
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <string_view>

namespace convoy::tools {

inline std::string escaped_for_markdown(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("\\*_[]<>").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

inline std::string options_as_markdown(const CLI::App& command) {
  std::string text;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty()) continue;  // It is hidden.
    const std::string value = option->get_type_size() > 0 && option->nonpositional() ? option->get_type_name() : "";
    const std::string by_default = value.empty() ? "" : option->get_default_str();
    text += "**" + option->get_name(false, true) + "** " + escaped_for_markdown(value) + "\n: ";
    text +=
        escaped_for_markdown(option->get_description() + (by_default.empty() ? "" : " (default: " + by_default + ")"));
    text += "\n\n";
  }
  return text;
}

inline std::string reference_of(const CLI::App& app) {
  std::string text = "# DESCRIPTION\n\n" + escaped_for_markdown(app.get_description()) + "\n\n";
  text += "# OPTIONS\n\n" + options_as_markdown(app) + "# COMMANDS\n\n";
  for (const CLI::App* command : app.get_subcommands({})) {
    text += "## " + app.get_name() + " " + command->get_name() + "\n\n";
    text += escaped_for_markdown(command->get_description()) + ".\n\n" + options_as_markdown(*command);
    if (!command->get_footer().empty()) text += "```\n" + command->get_footer() + "\n```\n\n";
  }
  return text;
}

}  // namespace convoy::tools
