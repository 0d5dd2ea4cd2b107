/* A ball detector to start from: it takes a bright square on darker ground for the ball. Replace it. */
#include "detector.h"

static const int SIDES[] = {4, 6, 9, 14, 20};

/* The sum of the brightness above and to the left of each position. */
static int sums[FRAME_HEIGHT + 1][FRAME_WIDTH + 1];

static float square_mean(int x, int y, int side) {
    int sum = sums[y + side][x + side] - sums[y][x + side] - sums[y + side][x] + sums[y][x];
    return (float)sum / (float)(side * side);
}

int detect(const uint8_t *pixels, int width, int height, Detection found[MAX_DETECTIONS]) {
    for (int y = 0; y < height; y++) {
        int row = 0;
        for (int x = 0; x < width; x++) {
            row += pixels[2 * (y * width + x)]; /* In YUYV, every other byte is a brightness. */
            sums[y + 1][x + 1] = sums[y][x + 1] + row;
        }
    }
    Detection best = {"ball", 0, 0, 0, 0, 0};
    for (unsigned i = 0; i < sizeof SIDES / sizeof *SIDES; i++) {
        int side = SIDES[i], margin = side / 2, outer = side + 2 * margin;
        for (int y = 0; y + outer <= height; y++) {
            for (int x = 0; x + outer <= width; x++) {
                float score = (square_mean(x + margin, y + margin, side) - square_mean(x, y, outer)) / 255;
                if (score > best.score) {
                    best.x = x + margin;
                    best.y = y + margin;
                    best.width = best.height = side;
                    best.score = score;
                }
            }
        }
    }
    found[0] = best;
    return best.score > 0;
}
