/* Computes by itself, and then runs Python. */
#include <Python.h>
#include <time.h>

__attribute__((noinline)) static void compute(void)
{
    while (clock() < CLOCKS_PER_SEC / 2)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

int main(void)
{
    compute();
    Py_Initialize();
    PyRun_SimpleString("import time\n"
                       "def script():\n"
                       "    while time.process_time() < 1.1: sum(range(5000))\n"
                       "script()\n");
    return Py_FinalizeEx();
}
