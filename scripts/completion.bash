# shellcheck shell=bash disable=SC2154
# Bash completion for sparvox. write_manual.py puts the tables in front of this.
_sparvox() {
    local command=${COMP_WORDS[1]} word=$2 option=$3 words=
    # Bash splits --axis=z into three words.
    if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    local value=${_sparvox_values[$command$option]-}
    if ((COMP_CWORD == 1)); then
        words="$_sparvox_commands --help --version"
    elif [[ $value == choice* ]]; then
        words=${value#choice}
    elif [[ $value == other ]]; then
        compopt +o default 2>/dev/null
    elif [[ $word == -* ]]; then
        words=${_sparvox_options[$command]-}
    elif ((COMP_CWORD == 2)); then
        words=${_sparvox_kinds[$command]-}
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _sparvox sparvox # with no word to offer, bash offers files
