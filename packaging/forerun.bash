# shellcheck shell=bash
# Bash completion for forerun. Commands and options come from its own help.
_forerun() {
    local word=${COMP_WORDS[COMP_CWORD]} choices i
    for ((i = 2; i < COMP_CWORD; i++)); do
        [ "${COMP_WORDS[i]}" = -- ] || continue
        if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); fi
        return
    done
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n 's/^  \([a-z]*\)  *[A-Z].*/\1/p')
    elif [[ $word == -* ]]; then
        choices="--help $("$1" help "${COMP_WORDS[1]}" 2>/dev/null | sed -n 's/^ \{2,6\}\(-., \)\?\(--[a-z-]*\).*/\2/p')"
    elif [ "${COMP_WORDS[1]}" = synth ] && ((COMP_CWORD == 2)); then
        choices="halo2d halo3d alltoall allreduce pencil-fft wavefront"
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}
complete -o default -F _forerun forerun
