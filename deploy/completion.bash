# Bash completion for trawl and its daemons. All that it offers is read from their --help-all.
# shellcheck shell=bash

# Prints the words that may follow the word $1, given the help on stdin.
_trawl_words() {
    awk -v previous="$1" '
        /^[A-Z][a-z]*:$/ { section = $0; next }
        !section || !/^  [^ ]/ { next }
        section == "Commands:" { words = words " " $1; next }
        {
            sub(/^  /, ""); sub(/  .*/, "")
            letter = /^-., / ? substr($0, 1, 2) : ""
            sub(/^-., /, "")
            match($0, /^[a-z0-9-]+/)
            name = substr($0, 1, RLENGTH)
            value = substr($0, RLENGTH + 2)
            words = words " " name (/^-/ ? "" : "=")
            if (value != "" && (previous == name || (letter != "" && previous == letter))) {
                wanted = value
            }
        }
        END {
            if (wanted == "") {
                print words
            } else if (wanted ~ /^[a-z]+(\|[a-z]+)+$/) {
                gsub(/\|/, " ", wanted)
                print wanted
            }
        }'
}

_trawl() {
    local program=("${1/#\~\//$HOME/}") current=$2 previous=$3 words
    if [[ ${1##*/} == trawl ]] && ((COMP_CWORD > 1)); then
        program+=("${COMP_WORDS[1]}")
    fi
    # Bash splits NAME=VALUE into three words.
    if [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    words=$("${program[@]}" --help-all 2>/dev/null | _trawl_words "$previous")
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    if [[ ${COMPREPLY[0]:-} == *= ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}

complete -o default -F _trawl trawl trawl-fetcher trawl-parser trawl-updater trawl-renderer
