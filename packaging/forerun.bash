# shellcheck shell=bash
# Bash completion for forerun and its task programs. Commands and options come from their own help.

# _forerun_values COMMAND OPTION: its values, if they are few.
_forerun_values() {
    case "$1 $2" in
    "export --format") echo otf2 perfetto folded csv ;;
    "report --profile") echo function line site rank path library ;;
    "fit --scaling") echo strong weak ;;
    "queue --policy") echo easy fcfs conservative wfp ;;
    "queue --placement") echo strict relaxed insensitive wait-then-relax ;;
    "study --programs") echo stencil cholesky uts ;;
    "synth synth") echo halo2d halo3d alltoall allreduce pencil-fft wavefront ;;
    *" --sample") echo auto perf timer off ;;
    *" --model" | *" --models") echo bulk static dynamic ;;
    *" --policy") echo stealing fifo lifo priority locality ;;
    *" --placement") echo cost device ;;
    *" --transport") echo mpi ucx none ;;
    *" --device") echo opencl cuda ;;
    *" --binding") echo auto none ;;
    *" --ordering") echo metis amd natural ;;
    esac
}

_forerun() {
    local program=${1/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]} command=() choices i
    for ((i = 2; i < COMP_CWORD; i++)); do
        [ "${COMP_WORDS[i]}" = -- ] || continue
        if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); fi
        return
    done
    if [ "${program##*/}" = forerun ]; then command=("${COMP_WORDS[1]}"); fi
    if ((${#command[@]})) && [[ $COMP_CWORD == 1 || ${command[0]} == help ]]; then
        choices=$("$program" --help | sed -n 's/^  \([a-z]*\)  *[A-Z].*/\1/p')
    elif [[ $word == -* ]]; then
        choices="--help $("$program" "${command[@]}" --help 2>/dev/null |
            sed -n 's/^ \{2,6\}\(-., \)\?\(--[a-z-]*\).*/\2/p')"
    else
        choices=$(_forerun_values "${command[*]}" "${COMP_WORDS[COMP_CWORD - 1]}")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _forerun forerun forerun-stencil forerun-cholesky forerun-uts
