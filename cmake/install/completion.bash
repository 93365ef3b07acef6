# Bash completion for convoy. It reads the subcommands and their options from --help.
# shellcheck shell=bash

_convoy() {
  local word=$2 subcommand="" choices index
  for ((index = 1; index < COMP_CWORD; index++)); do
    if [[ $subcommand == run && ${COMP_WORDS[index]} == -- ]]; then
      # The rest is another program's command line, which the bash-completion package can complete.
      if declare -F _command_offset >/dev/null; then _command_offset $((index + 1)); fi
      return 0
    fi
    [[ -n $subcommand || ${COMP_WORDS[index]} == -* ]] || subcommand=${COMP_WORDS[index]}
  done

  if [[ $word == -* ]]; then
    choices=$("$1" help ${subcommand:+"$subcommand"} 2>/dev/null | sed -nE 's/^ +(-\w, *)?(--[a-z-]+).*/\2/p')
  elif [[ -z $subcommand || $subcommand == help ]]; then
    choices=$("$1" help 2>/dev/null | sed -nE '/^subcommands:/I,/^$/s/^  ([a-z]+) .*/\1/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}

complete -o default -F _convoy convoy
