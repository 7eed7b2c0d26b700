# shellcheck shell=bash
# Bash completion for gpupath. It reads the program's own help, so the two cannot differ.

_gpupath() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 command=${COMP_WORDS[1]} choices=
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$program" --help |
      awk 'found && /^  [a-z]/ {sub(/,$/, "", $1); print $1} tolower($0) ~ /^subcommands:/ {found = 1}')"
  elif [[ $word == -* ]]; then
    choices=$("$program" "$command" --help 2>/dev/null | grep -E '^ +-' |
      sed -E 's/^ +(-[a-zA-Z], *)?//; s/ .*//')
  elif [[ $previous == --* ]]; then
    choices=$("$program" "$command" --help 2>/dev/null |
      grep -oE -- "$previous +[a-z]+(\|[a-z]+)+" | awk '{gsub(/\|/, " ", $2); print $2}')
  elif ((COMP_CWORD == 2)) && [[ $command == @(run|plan|submit) && $word != */* ]]; then
    choices=$("$program" list | awk '!NF {exit} NR > 2 {print $1}')
    compopt -o filenames -o plusdirs 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word"; compgen -f -X '!*.y*ml' -- "$word")
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _gpupath gpupath
