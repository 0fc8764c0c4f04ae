# bash completion for perfmgrd, perfmgr-query, perfmgr-map and perfmgr-ctl.
#
# Commands, options and their choices come from --help, and names from the database. A name is
# chosen by whoever is root on a host, so none is ever expanded: compgen -W would run it.

# A program's or command's help, with options indented alike whichever version of CLI11 wrote it.
_perfmgr_help() {
  "$@" --help 2>/dev/null | sed -E 's/^ {2,12}(-h, *)?--/  --/'
}

# The lines of one section of a help text.
_perfmgr_section() {
  sed -n "/^$1:\$/,/^\$/p" <<<"$2"
}

# The choices that the help lists for an option, as "(a, b, c)", "a, b or c" or "a, b or a counter".
_perfmgr_choices() {
  local word='[a-z][a-z_-]+'
  awk -v option="$1" '/^  [^ ]|^$/ { chosen = $1 == option } chosen { $1 = $1; printf "%s ", $0 }' <<<"$2" |
    sed -E 's/[(;] ?default: .*/;/; s/,? (or|and) /, /g; s/, a .*/;/' |
    grep -oE "(\($word|$word, $word)(, $word)+ ?([;)]|\$)" | grep -oE "$word"
}

# Node names, or once there is a colon, port names too. The arguments are the typed words.
_perfmgr_names() {
  local program=$1 current=${*: -1} sources=()
  while (($# > 1)); do
    case $1 in
      --db | --node-name-map) sources+=("$1" "${2/#\~\//$HOME/}") ;;
      --db=* | --node-name-map=*) sources+=("$1") ;;
    esac
    shift
  done
  "${program%perfmgr*}perfmgr-query" "${sources[@]}" ports --format csv 2>/dev/null |
    awk -F , -v ports="${current//[^:]/}" '
      NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
      { name = $column["name"] }
      name ~ /^["\047]/ { next }
      !seen[name]++ { print name }
      ports { print name ":" $column["port"] }'
}

# What could stand at the last of the typed words. Fails if that is a file.
_perfmgr_candidates() {
  local program=$1 previous=${*: -2:1} current=${*: -1} help commands command='' word
  help=$(_perfmgr_help "$program")
  commands=$(_perfmgr_section Commands "$help" | awk '/^  [a-z]/ { print $1 }')
  for word in "${@:2:$#-2}"; do
    [[ -z $command && -n $word ]] && grep -qxF -- "$word" <<<"$commands" && command=$word
  done
  [[ -z $command ]] || help=$(_perfmgr_help "$program" "$command")

  local value usage
  usage=$(grep -F '[OPTIONS]' <<<"$help")
  value=$(awk -v option="$previous" '/^  --/ && $1 == option && /^  [^ ]+ [^ ]/ { print $2 }' <<<"$help")
  if [[ $value == *FILE* || $value == FABRIC ]]; then
    return 1
  elif [[ $previous == --ca || $previous == --discovery-ca ]]; then
    ls /sys/class/infiniband 2>/dev/null || true
  elif [[ $value == *SELECTOR* || $previous == --*hosts ]]; then
    _perfmgr_names "$@"
  elif [[ -n $value ]]; then
    _perfmgr_choices "$previous" "$help" || true
  elif [[ $current == -* || -z $commands ]]; then
    sed -nE 's/^  (--[a-z0-9-]+).*/\1/p' <<<"$help"
  elif [[ -z $command ]]; then
    echo "$commands"
  elif [[ $usage == *SELECTOR* || $command == route ]]; then
    _perfmgr_names "$@"
  else
    [[ $usage != *FILE* ]]
  fi
}

_perfmgr() {
  local words candidates candidate quoted='' kept=''
  COMPREPLY=()
  # Split the line here, since bash would also split names at their colons.
  # shellcheck disable=SC2162  # backslashes escape the spaces in names
  read -a words <<<"${COMP_LINE:0:COMP_POINT}."
  words[0]=${words[0]/#\~\//$HOME/}
  words[-1]=${words[-1]%.}
  if [[ ${words[-1]} == --*=* ]]; then
    words=("${words[@]:0:${#words[@]}-1}" "${words[-1]%%=*}" "${words[-1]#*=}")
  fi
  if [[ ${COMP_WORDS[COMP_CWORD]} == [\'\"]* ]]; then
    quoted=yes words[-1]=$2
  elif [[ ${words[-1]} == *:* && $COMP_WORDBREAKS == *:* ]]; then
    kept=${words[-1]%:*}:
  fi
  if ! candidates=$(_perfmgr_candidates "${words[@]}"); then
    compopt -o default 2>/dev/null
    return
  fi
  while IFS= read -r candidate; do
    candidate=${candidate#"$kept"}
    if [[ -z $quoted ]]; then
      printf -v candidate %q "$candidate"
    elif [[ $candidate == *[\'\"\$\`\\!]* ]]; then
      continue
    fi
    COMPREPLY+=("$candidate")
  done < <(typed=${words[-1]} awk 'NF && index("^" $0, "^" ENVIRON["typed"]) == 1' <<<"$candidates")
}

complete -F _perfmgr perfmgrd perfmgr-query perfmgr-map perfmgr-ctl
