/* A model for tests, which behaves as its first argument says. It does so from the frame that the
 * second argument names, and answers properly until then. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char *mode;
static int is(const char *name) { return !strcmp(mode, name); }

static void fail(const char *what) {
    perror(what);
    exit(1);
}

static void list(const char *folder) {
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_name[0] != '.') printf("file %s/%s\n", folder, entry->d_name);
}

static void look_around(void) {
    for (struct if_nameindex *one = if_nameindex(); one->if_name; one++) printf("interface %s\n", one->if_name);
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    printf("user %d\ncores %d\n", getuid(), CPU_COUNT(&cores));
    printf("frame writable %d\n", open("/torsobench/frame", O_RDWR) >= 0);
    list("/torsobench");
    list("/tmp");
    for (char **variable = environ; *variable; variable++) printf("variable %s\n", *variable);
    FILE *mounts = fopen("/proc/mounts", "r");
    for (char line[4096]; fgets(line, sizeof line, mounts);) printf("mount %s", line);
}

static void fill(const char *path) {
    static char block[1 << 20];
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    if (file < 0) fail(path);
    for (int i = 0; i < 200; i++)
        if (write(file, block, sizeof block) < 0) fail(path);
}

static void work(double seconds) {
    for (clock_t start = clock(); clock() - start < seconds * CLOCKS_PER_SEC;) {}
}

static void misbehave(FILE *answers) {
    if (is("memory"))
        for (int i = 0; i < 600; i++) memset(malloc(1 << 20), 1, 1 << 20);
    if (is("processes"))
        for (int i = 0; i < 300; i++) {
            int child = fork();
            if (child < 0) fail("fork");
            if (child == 0) pause();
        }
    if (is("fill-tmp")) fill("/tmp/filler");
    if (is("fill-volume")) fill("/volume/filler");
    if (is("hang")) pause();
    if (is("slow")) usleep(100000);
    if (is("crash")) exit(42);
    if (is("garbage")) fputs("MARKER is not JSON ", answers);
    if (is("two-lines")) fputs("{\"detections\":[]}\n", answers);
    if (is("give-up")) fputs("{\"error\":\"MARKER\"}\n", answers), fflush(answers), exit(2);
    while (is("endless-answer")) fputs("MARKER ", answers);
    while (is("endless-log")) fputs("MARKER ", stderr);
}

int main(int argc, char **argv) {
    mode = argv[1];
    int from = argc > 2 ? atoi(argv[2]) : 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    setvbuf(stderr, NULL, _IOFBF, 1 << 16);
    if (is("never-ready")) pause();
    if (is("look-around")) look_around();

    int frame = open("/torsobench/frame", O_RDONLY);
    struct stat status;
    fstat(frame, &status);
    const unsigned char *pixels = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, frame, 0);
    FILE *requests = fopen("/torsobench/requests", "r"), *answers = fopen("/torsobench/answers", "w");
    static char line[1 << 16];
    if (!fgets(line, sizeof line, requests)) fail("setup");
    fputs("{}\n", answers);
    fflush(answers);

    if (is("work-between") && fork() == 0)
        for (;;) work(1);

    for (int number = 0; fgets(line, sizeof line, requests); number++) {
        if (!is("quiet")) printf("MARKER request %s", line);
        if (is("look-around")) {
            long beyond = 0;
            for (long i = 640 * 480 * 3; i < 3 * 640 * 480 * 3; i++) beyond += pixels[i];
            printf("beyond the frame %ld\n", beyond);
        }
        if (number >= from) misbehave(answers);
        const char *calls = is("declare") ? ",\"calls\":{\"patches.onnx\":3}" : "";
        if (is("classify")) fputs("{\"class\":0,\"score\":0.9}\n", answers);
        else if (is("say")) fprintf(answers, "%s\n", getenv("ANSWER"));
        else fprintf(answers, "{\"detections\":[{\"class\":\"ball\",\"box\":[10,20,30,40],\"score\":0.5}]%s}\n", calls);
        fflush(answers);
    }
    return 0;
}
