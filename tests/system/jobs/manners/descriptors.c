#include "manners.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LIMIT = 1000,
};

// As ssh and daemons do. It then fills every number with a file that must stay empty.
void closes_every_descriptor(void) {
    gpu_open();
    work_for(300);
    for (int descriptor = 3; descriptor < LIMIT; descriptor++)
        close(descriptor);
    FILE *own = tmpfile();
    REQUIRE(own && fileno(own) == 3);
    for (int descriptor = 4; descriptor < LIMIT; descriptor++)
        REQUIRE(dup(3) == descriptor);
    work_for(500);
    struct stat file;
    for (int descriptor = 4; descriptor < LIMIT; descriptor++) {
        REQUIRE(fstat(descriptor, &file) == 0 && file.st_size == 0);
        close(descriptor);
    }
    fclose(own);
}

void expects_the_lowest_descriptor(void) {
    gpu_open();
    int lowest = open("/dev/null", O_RDONLY);
    close(lowest);
    for (int round = 0; round < 200000; round++) {
        REQUIRE(open("/dev/null", O_RDONLY) == lowest);
        close(lowest);
    }
    work_for(10);
}

// It would wait for ever if the recorder kept a copy of the writing end.
void waits_for_end_of_pipe(void) {
    int ends[2];
    char byte;
    OK(pipe(ends));
    gpu_open();
    work_for(10);
    close(ends[1]);
    REQUIRE(read(ends[0], &byte, 1) == 0);
}
