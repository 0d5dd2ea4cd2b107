#pragma once
#include <stdint.h>

/* The frames that the detector asks for. */
#define FRAME_WIDTH 160
#define FRAME_HEIGHT 120
#define FRAME_COLOUR "yuyv"

#define MAX_DETECTIONS 100

typedef struct {
    const char *class_name;
    float x, y, width, height; /* from the top left corner, in the frame's pixels */
    float score;
} Detection;

/* Fills `found` and returns how many it has filled. */
int detect(const uint8_t *pixels, int width, int height, Detection found[MAX_DETECTIONS]);
