/* The model's side of the frame protocol. You should not need to change it. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "detector.h"

static void fail(const char *what) {
    perror(what);
    exit(1);
}

static const char *channel_file(const char *name) {
    static char path[4096];
    const char *folder = getenv("TORSOBENCH_CHANNEL");
    if (!folder) {
        fputs("Start this image with `torsobench run`.\n", stderr);
        exit(1);
    }
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static const uint8_t *map_frame(void) {
    struct stat status;
    int file = open(channel_file("frame"), O_RDONLY);
    if (file < 0 || fstat(file, &status) < 0) fail("frame");
    void *pixels = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, file, 0);
    if (pixels == MAP_FAILED) fail("mmap");
    return (const uint8_t *)pixels;
}

static void write_answer(FILE *answers, const Detection *found, int count) {
    fputs("{\"detections\":[", answers);
    for (int i = 0; i < count; i++) {
        const Detection *one = &found[i];
        fprintf(answers, "%s{\"class\":\"%s\",\"box\":[%.2f,%.2f,%.2f,%.2f],\"score\":%g}", i ? "," : "",
                one->class_name, one->x, one->y, one->width, one->height, one->score);
    }
    fputs("]}\n", answers);
    fflush(answers);
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that a crash loses none of the log */
    const uint8_t *pixels = map_frame();
    FILE *requests = fopen(channel_file("requests"), "r");
    FILE *answers = fopen(channel_file("answers"), "w");
    if (!requests || !answers) fail("pipes");

    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, requests) < 0) fail("setup");
    printf("Setup: %s", line);

    /* Load your networks before this line, which says that you are ready. */
    fprintf(answers, "{\"width\":%d,\"height\":%d,\"colour\":\"%s\"}\n", FRAME_WIDTH, FRAME_HEIGHT, FRAME_COLOUR);
    fflush(answers);

    while (getline(&line, &capacity, requests) > 0) {
        int width, height;
        if (sscanf(line, "{\"width\":%d,\"height\":%d,", &width, &height) != 2) fail("request");
        Detection found[MAX_DETECTIONS];
        write_answer(answers, found, detect(pixels, width, height, found));
    }
    return 0;
}
