#!/usr/bin/env bats
# Jobs that crash, abort, hang or are killed.

load ../support/common

@test "the rank that crashed, aborted or exited is named, and the others wait for it" {
    verbs=("was ended by SIGSEGV" "aborted the job" "exited without MPI_Finalize")
    for mpi in $MPIS; do
        for way in 0 1 2; do
            run ! record "$mpi" 2 "$(build "$mpi" scenes.c)" failure $way
            eventually collectors_are_gone
            is '[.complete, .messages.count, .deadlock]' '[false,200,[]]'
            is '.blocked[0] | [.rank, .call, .waits_for]' '[0,"MPI_Barrier",[1]]'
            text=$(forerun report job.run)
            # Hydra kills the others at once, so nothing tells a crash from a kill of all.
            [ "$mpi$way" = mpich0 ] || has "$text" "Rank 1 went first: it ${verbs[way]}"
        done
    done
}

@test "a deadlock is named while the job hangs, and after SIGKILL of everything" {
    for mpi in $MPIS; do
        # It blocks, spins, or naps between its polls.
        for way in 0:Wait 1:Test 2:Test; do
            call=${way#*:}
            record "$mpi" 2 "$(build "$mpi" scenes.c)" hang "${way%:*}" >out 3>&- &
            eventually are_ready 2
            eventually is '[.deadlock, .blocked[0].function]' '[[0,1],"hang"]'
            kill -KILL "$(collectors)" "$(pid_of 0)" "$(pid_of 1)" || true
            wait $! || true
            is '[.complete, .messages.count, .deadlock]' '[false,200,[0,1]]'
            is '[.blocked[] | [.call, .function, .waits_for]]' "[[\"MPI_$call\",\"hang\",[1]],[\"MPI_Barrier\",\"hang\",[0]]]"
            has "$(forerun report job.run)" "Deadlock: ranks 0-1 wait for each other"
            rm -r job.run out
        done
    done
}

@test "ranks in different collectives are a deadlock, and an interrupt blames none of them" {
    forerun record -o job.run -- mpiexec.openmpi -n 2 "$(build openmpi scenes.c)" mismatch >out 3>&- &
    eventually is '[.deadlock, .waits.other_s > 0.9]' '[[0,1],true]'
    kill -KILL "$(pid_of 0)" "$(pid_of 1)"
    wait $! || true
    run ! grep "went first" <(forerun report job.run)
}
