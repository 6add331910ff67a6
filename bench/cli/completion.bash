# bash completion for peakmark. The program itself says what may come next.
# shellcheck shell=bash

_peakmark() {
  local program=${1/#\~\//$HOME/} fragment=$2 answer
  mapfile -t answer < <("$program" complete-line "${COMP_LINE:0:COMP_POINT}" "$fragment" 2>/dev/null)
  COMPREPLY=("${answer[@]:1}")
  case ${answer[0]-} in
    files)
      # Where nothing else matches, bash lists the files itself, with its own care for quoting.
      compopt -o default -o filenames 2>/dev/null
      ((${#COMPREPLY[@]} == 0)) || mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$fragment")
      ;;
    commands)
      compopt -o default -o filenames 2>/dev/null
      [[ $fragment == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$fragment")
      ;;
  esac
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
}

complete -F _peakmark peakmark
