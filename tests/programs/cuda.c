/* Drives the stand-in for CUDA. Its work is handed over within a call, on another thread, and at
 * the exit. Usage: cuda [taken | dropping | profiled-early | profiled-late] */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cupti_mock.h"

__attribute__((noinline)) static void step(mock_function last)
{
    mock_call(MOCK_UPLOAD);
    for (int i = 0; i < 4; i++)
        mock_call(MOCK_LAUNCH);
    mock_call(MOCK_PEER_COPY);
    mock_call(MOCK_FILL);
    mock_call(last);
    mock_call(MOCK_ADD_NODE);
}

int cuptiSubscribe(void **subscriber, void (*callback)(void), void *data);

static void profile(const char *scene, const char *moment)
{
    void *subscriber;
    if (strcmp(scene, moment) == 0)
        printf("subscribed: %d\n", cuptiSubscribe(&subscriber, abort, NULL));
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    profile(scene, "profiled-early");
    mock_start(strcmp(scene, "taken") == 0, strcmp(scene, "dropping") == 0 ? 17 : 0);
    step(MOCK_DOWNLOAD);
    step(MOCK_SYNCHRONISE);
    pthread_t thread;
    if (pthread_create(&thread, NULL, mock_flush, NULL) || pthread_join(thread, NULL))
        return 1;
    profile(scene, "profiled-late");
    step(MOCK_FREE);
    return puts("done") < 0;
}
