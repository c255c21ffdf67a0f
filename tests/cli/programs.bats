#!/usr/bin/env bats
# Real programs end with the same status and print the same, with `record` and without.
# shellcheck disable=SC2016

load ../support/common

needs() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# same STATUS COMMAND...: with either sampler. A job that succeeds also leaves a whole run, unless
# $unrecorded is set.
same() {
    local expected=$1 plain=0 recorded
    shift
    "$@" >plain.out 2>plain.err </dev/null || plain=$?
    [ $plain = "$expected" ] || { cat plain.out plain.err && false; }
    for sampler in auto timer; do
        recorded=0
        timeout -k 5 120 forerun record --force -o job.run --sample $sampler -- "$@" \
            >recorded.out 2>recorded.err </dev/null || recorded=$?
        [ $recorded = $plain ] || { cat recorded.err && false; }
        diff plain.out recorded.out
        diff <(tr -d 0-9 <plain.err) <(grep -v '^forerun: ' recorded.err | tr -d 0-9)
        if [ $plain = 0 ] && [ -z "${unrecorded:-}" ]; then is .complete true; fi
    done
}

# Threads, exceptions, streams and a fork, on any allocator.
workers() {
    cat >workers.cpp <<'END'
#include <fstream>
#include <iostream>
#include <map>
#include <mutex>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>
static std::ofstream early("early.txt");
int main() {
    std::mutex lock;
    std::map<std::string, long> sums;
    std::vector<std::thread> threads;
    for (int t = 0; t < 4; t++)
        threads.emplace_back([&] {
            for (int i = 0; i < 20000; i++) {
                std::lock_guard<std::mutex> held(lock);
                try {
                    sums[std::string(40, 'a' + i % 3)] += i;
                    if (i % 100 == 0) throw i;
                } catch (int) { early << i << std::endl; }
            }
        });
    for (auto &thread : threads) thread.join();
    if (!fork()) _exit(!std::ifstream("early.txt").get());
    wait(nullptr);
    for (auto &[key, sum] : sums) std::cout << key << sum << '\n';
}
END
    "$@" -std=c++17 -O1 -g workers.cpp -o workers -pthread
}

@test "allocators, linked and preloaded" {
    for name in jemalloc.so.2 tcmalloc_minimal.so.4 mimalloc.so.2 tbbmalloc_proxy.so.2; do
        workers g++ -Wl,--no-as-needed "-l:lib$name"
        same 0 ./workers
        same 0 env LD_PRELOAD="lib$name" sort --parallel=2 "$ROOT/README.md"
    done
    MALLOC_CONF=background_thread:true same 0 env LD_PRELOAD=libjemalloc.so.2 python3 -c 'print(sum(range(10**6)))'
}

@test "the sanitizers of GCC and Clang" {
    for compiler in g++ clang++; do
        for sanitizer in address thread undefined leak; do
            workers $compiler -fsanitize=$sanitizer
            # ThreadSanitizer needs the addresses that older kernels gave.
            same 0 setarch -R ./workers
        done
    done
}

@test "a sanitizer still finds its fault" {
    gcc -fsanitize=address -x c -o faulty - <<<'#include <stdlib.h>
        int main(void) { char *volatile p = malloc(1); free(p); return *p; }'
    run -1 forerun record -o job.run -- ./faulty
    has "$output" heap-use-after-free
}

@test "compilers, make and a debugger" {
    printf 'int main(void) { return 3; }\n' >a.c
    printf 'print *, 6 * 7\nend\n' >b.f90
    printf 'all: a b c\n\t./b\n\tcksum a c\na:\n\tgcc -O2 -flto a.c -o a\nb:\n\tgfortran b.f90 -o b\nc:\n\tclang a.c -o c\n' >Makefile
    same 0 make -B -s -j3
    same 1 gcc -x c -Dmain=1 a.c
    same 3 strace -o calls ./a
    needs gdb
    same 0 sh -c 'gdb -nx -batch -ex "break main" -ex run -ex "call (int)getuid()" -ex kill ./a | grep "^\\$"'
}

@test "shells, with pipes, traps, descriptors and jobs" {
    cat >script <<'END'
trap 'echo caught' USR1
kill -USR1 $$
exec 3>three 9>nine
echo a >&3; echo b >&9
seq 100000 | sort -rn | head -2
(sleep 0.1; echo late) & wait
cat three nine; echo "$(ls /nowhere)"; umask; ulimit -n
exit "$1"
END
    for shell in dash bash zsh ksh "busybox sh"; do
        # shellcheck disable=SC2086
        same 0 $shell script 0
    done
    same 5 bash script 5
    same 0 tcsh -fc 'foreach i (1 2)
        seq $i | tac
    end'
}

@test "a program that crashes or is killed" {
    gcc -w -x c -o crash - <<<'int deep(void) { return deep() + 1; }
        int main(int n) { puts("last"); fflush(0); return n > 1 ? deep() : *(int *)8; }'
    ulimit -c 0
    same 139 ./crash
    same 139 ./crash overflow
    same 134 python3 -c 'import os; os.abort()'
}

@test "Python, with threads, processes, signals and ctypes" {
    cat >script.py <<'END'
import asyncio, concurrent.futures, ctypes, faulthandler, multiprocessing, os, signal, subprocess
async def later():
    child = await asyncio.create_subprocess_exec("cat", "/etc/shells")
    return await child.wait()
if __name__ == "__main__":
    faulthandler.enable()
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(pool.map(sum, [range(300000)] * 3), flush=True)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        print(list(pool.map(os.path.getsize, ["/etc/shells"] * 4)), flush=True)
    signal.signal(signal.SIGALRM, lambda *_: print("alarm", flush=True))
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    signal.pause()
    print(asyncio.run(later()), subprocess.check_output(["/bin/echo", "bare"], env={}))
    print(hasattr(ctypes.CDLL(None), "MPI_Init"), os.open("/etc/shells", os.O_RDONLY))
END
    same 0 python3 script.py
}

@test "Perl, awk, tar, xz and git" {
    same 0 perl -e 'open F, "sort /etc/shells |"; print <F>; if (fork) { wait } else { exit }'
    same 0 sh -c 'tar -C /etc -cf - shells services | xz -T2 | xz -d | tar -xOf - | awk "END { print NR }"'
    same 0 sh -c 'rm -rf repo; git init -q -b main repo; cp "$0" repo; cd repo; git add .; git write-tree' "$ROOT/README.md"
}

@test "Java" {
    needs javac
    cat >Main.java <<'END'
public class Main {
    static int deep(int n) { return deep(n + 1) + 1; }
    public static void main(String[] words) throws Exception {
        System.out.println(java.util.stream.LongStream.range(0, 50000000).parallel().map(i -> i % 7).sum());
        try { deep(0); } catch (StackOverflowError e) { System.out.println("overflow"); }
        try { words = null; System.out.println(words.length); } catch (NullPointerException e) { System.gc(); }
        new ProcessBuilder("cat", "/etc/shells").inheritIO().start().waitFor();
    }
}
END
    same 0 java Main.java
}

@test "Node" {
    needs node
    same 0 node -e '
        const { Worker } = require("worker_threads");
        new Worker("let s = 0; for (let i = 0; i < 1e8; i++) s += i % 7; console.log(s)", { eval: true })
            .on("exit", () => require("fs").promises.readFile("/etc/shells", "utf8").then(console.log));
        console.log(String(require("child_process").execSync("seq 3")));'
}

@test "Go, with the C library and without" {
    needs go
    cat >main.go <<'END'
package main
import ("fmt"; "os"; "os/exec"; "os/signal"; "os/user"; "sync"; "syscall")
func deep(n int) int { if n == 0 { return 0 }; return deep(n-1) + n%7 }
func main() {
    signals := make(chan os.Signal, 64)
    signal.Notify(signals)
    var group sync.WaitGroup
    for i := 0; i < 200; i++ { group.Add(1); go func() { deep(50000); group.Done() }() }
    group.Wait()
    me, _ := user.Current()
    out, _ := exec.Command("cat", "/etc/shells").Output()
    fmt.Println(me.Uid, string(out), syscall.Setgid(os.Getgid()))
    for len(signals) > 0 { if s := <-signals; s != syscall.SIGURG && s != syscall.SIGCHLD { fmt.Println(s) } }
}
END
    export GOCACHE=$PWD/cache GOFLAGS=-buildvcs=false GOPROXY=off GOTOOLCHAIN=local
    CGO_ENABLED=1 go build -o dynamic main.go
    CGO_ENABLED=0 go build -o static main.go
    same 0 ./dynamic
    unrecorded=1 same 0 ./static
}

@test "Julia" {
    needs julia
    same 0 julia --startup-file=no -t 2 -e '
        tasks = [Threads.@spawn sum(i % 7 for i in 1:10^7) for _ in 1:4]
        println(fetch.(tasks), read(`cat /etc/shells`, String))
        GC.gc(); println(sum(ones(200, 200) * ones(200, 200)))'
}

@test "a program on another C library" {
    needs musl-gcc
    musl-gcc -D_GNU_SOURCE -O1 "$ROOT/tests/programs/guest/resources.c" -o musl -w
    unrecorded=1 same 0 prlimit --nofile=32 ./musl descriptors
}
