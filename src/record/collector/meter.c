#include "record/collector/meter.h"

#include <pthread.h>

#include "base/system/clock.h"
#include "record/collector/topology.h"
#include "record/sensors/sensors.h"

#define READ_EVERY_NS (100 * FR_MS)
#define LONGEST_STOP_NS (2 * FR_SECOND)

struct fr_meter {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    fr_bytes ready;
    int samples_per_age;
    unsigned nodes;
    bool started, stopping;
};

static void move_bytes(fr_bytes *to, fr_bytes *from)
{
    FR_PUSH_ALL(*to, from->at, from->count);
    from->count = 0;
}

static struct timespec in(int64_t ns)
{
    int64_t then_ns = fr_clock_ns(CLOCK_REALTIME) + ns;
    return (struct timespec){then_ns / FR_SECOND, then_ns % FR_SECOND};
}

/* Hands over the records, and waits. Returns whether to stop. */
static bool hand_over(fr_meter *meter, fr_bytes *records, unsigned nodes, int64_t wait_ns)
{
    struct timespec until = in(wait_ns);
    pthread_mutex_lock(&meter->lock);
    move_bytes(&meter->ready, records);
    meter->nodes = nodes;
    if (!meter->stopping)
        pthread_cond_timedwait(&meter->changed, &meter->lock, &until);
    bool stopping = meter->stopping;
    pthread_mutex_unlock(&meter->lock);
    return stopping;
}

static void *measure(void *argument)
{
    fr_meter *meter = argument;
    FR_AUTO fr_bytes records = {0};
    fr_sensors *sensors = fr_sensors_find(NULL);
    bool exist = fr_sensors_exist(sensors);
    unsigned nodes = 0;
    FR_AUTO char *told = NULL;
    int64_t first_ns = fr_now_ns(), due_ns = 0;
    for (bool last = false, first = true;; first = false) {
        int64_t now_ns = fr_now_ns();
        uint64_t numbers[1 + FR_ENERGY_COUNT] = {(uint64_t)now_ns};
        fr_sensors_read(sensors, now_ns, numbers + 1);
        if (!told || strcmp(told, fr_sensors_describe(sensors)) != 0) {
            free(told);
            told = fr_copy_text(fr_sensors_describe(sensors));
            fr_record_put(&records, FR_RECORD_SENSORS, FR_NUMBERS(fr_sensors_kinds(sensors)),
                          FR_TEXTS(told));
        }
        if (exist && (last || now_ns >= due_ns)) {
            fr_record_put(&records, FR_RECORD_ENERGY, numbers, FR_COUNT(numbers), FR_NOTHING);
            due_ns = now_ns + (now_ns - first_ns) / meter->samples_per_age;
        }
        nodes = first ? fr_put_topology(&records, NULL) : nodes;
        bool stopping = hand_over(meter, &records, nodes, exist ? READ_EVERY_NS : 0);
        if (last || !exist)
            break;
        last = stopping;
    }
    fr_sensors_free(sensors);
    return NULL;
}

fr_meter *fr_meter_start(int samples_per_age)
{
    fr_meter *meter = FR_NEW(fr_meter, 1);
    pthread_mutex_init(&meter->lock, NULL);
    pthread_cond_init(&meter->changed, NULL);
    meter->samples_per_age = samples_per_age;
    meter->started = pthread_create(&meter->thread, NULL, measure, meter) == 0;
    return meter;
}

unsigned fr_meter_take(fr_meter *meter, fr_bytes *records)
{
    pthread_mutex_lock(&meter->lock);
    move_bytes(records, &meter->ready);
    unsigned nodes = meter->nodes;
    pthread_mutex_unlock(&meter->lock);
    return nodes;
}

void fr_meter_stop(fr_meter *meter, fr_bytes *records)
{
    pthread_mutex_lock(&meter->lock);
    meter->stopping = true;
    pthread_cond_signal(&meter->changed);
    pthread_mutex_unlock(&meter->lock);
    /* A sensor that hangs is left to hang. */
    struct timespec until = in(LONGEST_STOP_NS);
    bool ended = !meter->started || pthread_timedjoin_np(meter->thread, NULL, &until) == 0;
    fr_meter_take(meter, records);
    if (!ended)
        return;
    FR_FREE(meter->ready.at, meter);
}
