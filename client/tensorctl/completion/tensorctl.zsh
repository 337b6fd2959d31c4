#compdef tensorctl
# Completion of tensorctl in zsh. The program itself knows what may come next.

_tensorctl() {
  local -a answer candidates
  local line stem
  answer=("${(@f)$(${(Q)~words[1]} completion zsh --line "${words[1,CURRENT-1]} $QIPREFIX$IPREFIX$PREFIX" 2>/dev/null)}")
  stem=${answer[1]#*$'\t'}
  if [[ $answer[1] == files$'\t'* ]]; then
    compset -P '*='
    _files
    return
  fi
  for line in "${(@)answer[2,-1]}"; do
    candidates+=("${${line%%$'\t'*}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
  done
  compset -p $((${#PREFIX} - ${#stem}))
  if [[ $answer[1] == parts$'\t'* ]]; then
    _describe tensorctl candidates -S ''
  else
    _describe tensorctl candidates
  fi
}

if [[ $funcstack[1] == _tensorctl ]]; then
  _tensorctl "$@"
else
  compdef _tensorctl tensorctl
fi
