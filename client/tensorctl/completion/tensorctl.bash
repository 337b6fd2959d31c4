# shellcheck shell=bash
# Completion of tensorctl in bash. The program itself knows what may come next.

_tensorctl() {
  local -a answer
  local line stem
  mapfile -t answer < <("${1/#\~/$HOME}" completion bash --line "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
  COMPREPLY=()
  if [[ ${answer[0]-} == files$'\t'* ]]; then
    compopt -o default
    return
  fi
  stem=${answer[0]#*$'\t'}
  for line in "${answer[@]:1}"; do
    COMPREPLY+=("${2%"$stem"}${line%%$'\t'*}")
  done
  if [[ ${answer[0]-} == parts$'\t'* ]]; then compopt -o nospace; fi
}

complete -F _tensorctl tensorctl
