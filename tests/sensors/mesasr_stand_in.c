/* A stand-in for libMesaSR, with the signatures of Mesa's header. It sees a wall 1.5 m away.
 * The tests script its faults and watch its state through the globals below. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 144, COLS = 176, PIXELS = ROWS * COLS, CONFIDENCE_MODE = 0x100 };

#ifdef PACKED
#pragma pack(push, 4)
#endif
typedef struct { int imgType, dataType; void *data; uint16_t width, height; } ImgEntry;
#ifdef PACKED
#pragma pack(pop)
#endif

typedef struct {
    int mode, frequency, frames;
    uint8_t exposure;
    uint16_t *pixels;
    ImgEntry list[4];
} Camera;

int cameras_open, timeout_ms, frames_until_lost = -1, refuse_frequency;

static int open_camera(Camera **cam, int found, int failure) {
    if (!found || cameras_open) return failure;
    *cam = calloc(1, sizeof(Camera));
    **cam = (Camera){.frequency = 1, .exposure = 30, .pixels = calloc(3 * PIXELS, 2)};
    return ++cameras_open;
}

int SR_OpenUSB(Camera **cam, unsigned serial) {
    return open_camera(cam, serial == 0 || serial == 0x8D00033E, 0);
}

int SR_OpenETH(Camera **cam, const char *address) {
    return open_camera(cam, strcmp(address, "127.0.0.1") == 0, -1);
}

int SR_Close(Camera *cam) {
    free(cam->pixels);
    free(cam);
    cameras_open--;
    return frames_until_lost == 0 ? -3 : 0;
}

int SR_SetMode(Camera *cam, int mode) {
    uint16_t *moved = calloc(3 * PIXELS, 2); /* the real buffers move with the settings too */
    free(cam->pixels);
    cam->pixels = moved;
    cam->mode = mode;
    return 0;
}

int SR_SetModulationFrequency(Camera *cam, int code) {
    if (refuse_frequency) return -1;
    cam->frequency = code;
    return 0;
}

void *SR_SetCallback(void *callback) { return NULL; }
void SR_SetTimeout(Camera *cam, int ms) { timeout_ms = ms; }
int SR_GetMode(Camera *cam) { return cam->mode; }
int SR_GetModulationFrequency(Camera *cam) { return cam->frequency; }
int SR_SetIntegrationTime(Camera *cam, uint8_t n) { cam->exposure = n; return 0; }
uint8_t SR_GetIntegrationTime(Camera *cam) { return cam->exposure; }
unsigned SR_GetRows(Camera *cam) { return ROWS; }
unsigned SR_GetCols(Camera *cam) { return COLS; }
unsigned SR_ReadSerial(Camera *cam) { return 0x8D00033E; }

/* Mesa's axes: x left, y up, z forward. A block 10 cm proud of the wall stands in the middle. */
static void point_at(int k, float *x, float *y, float *z) {
    int row = k / COLS, col = k % COLS;
    *z = abs(row - 72) < 15 && abs(col - 88) < 20 ? 1.4f : 1.5f;
    *x = -(col - 87.5f) / 251 * *z;
    *y = -(row - 71.5f) / 251 * *z;
}

int SR_Acquire(Camera *cam) {
    if (frames_until_lost == 0) return -1;
    if (frames_until_lost > 0) frames_until_lost--;
    float full_scale = cam->frequency == 6 ? 10 : 5, x, y, z;
    cam->frames++;
    for (int k = 0; k < PIXELS; k++) {
        point_at(k, &x, &y, &z);
        cam->pixels[k] = (uint16_t)(sqrtf(x * x + y * y + z * z) / full_scale * 65536) & 0xFFFC;
        cam->pixels[PIXELS + k] = 1000 + 10 * cam->exposure + cam->frames;
        cam->pixels[2 * PIXELS + k] = 60000;
    }
    cam->pixels[0] = 0;                                       /* no return */
    cam->pixels[1] = 0xFFFC, cam->pixels[PIXELS + 1] = 0xFFFD; /* saturated */
    return 4 * PIXELS;
}

int SR_GetImageList(Camera *cam, ImgEntry **list) {
    cam->list[0] = (ImgEntry){0, 3, cam->pixels, COLS, ROWS};
    cam->list[1] = (ImgEntry){1, 3, cam->pixels + PIXELS, COLS, ROWS};
    cam->list[2] = (ImgEntry){9, 0, NULL, COLS, ROWS};
    cam->list[3] = (ImgEntry){8, 3, cam->pixels + 2 * PIXELS, COLS, ROWS};
    *list = cam->list;
    return cam->mode & CONFIDENCE_MODE ? 4 : 2;
}

int SR_CoordTrfFlt(Camera *cam, char *x, char *y, char *z, int x_step, int y_step, int z_step) {
    for (int k = 0; k < PIXELS; k++, x += x_step, y += y_step, z += z_step)
        point_at(k, (float *)x, (float *)y, (float *)z);
    return 0;
}
