// Writes 1,000 lines of 5 bytes through a C++ stream, flushing each, and reads them back.
#include <fstream>
#include <string>

static void write_log()
{
    std::ofstream log("log");
    for (int i = 0; i < 1000; i++)
        log << 1000 + i << std::endl; // flushes
}

int main()
{
    write_log();
    std::ifstream log("log");
    int lines = 0;
    for (std::string line; std::getline(log, line);)
        lines++;
    return lines != 1000;
}
