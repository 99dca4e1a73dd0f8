// Settlers work, tire, sicken and sleep among crops that ripen. Settlers are one array with flags, and each passes
// through all its systems at once. Growing and ripe crops are two dense pools.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
enum { SETTLERS = 4000, CROPS = 6000, FRAMES = 20000 };
typedef struct { int x, y, serial, hunger, energy, job_x, job_y, since, sick; bool busy, asleep; } Settler;
typedef struct { int16_t x, y, size, rate; } Crop;
typedef struct { int16_t x, y; int since; } Ripe;
static Settler settlers[SETTLERS];
static Crop growing[CROPS];
static Ripe ripe[CROPS];
static int luck(int serial, int frame, int salt) {
  uint32_t x = serial * 31 + frame * 7919 + salt;
  x = (x ^ x >> 16) * 0x85EBCA6B;
  x = (x ^ x >> 13) * 0xC2B2AE35;
  return (x ^ x >> 16) >> 8;
}
static int sign(int n) { return (n > 0) - (n < 0); }
int main(void) {
  int count = 0, growing_count = 0, ripe_count = 0, food = 0, sown = 0, jobs = 0;
  uint32_t sum = 0;
  for (int i = 0; i < SETTLERS + CROPS; i++)
    if (i % 5 < 2) settlers[count++] = (Settler){luck(i, 0, 4) % 256, luck(i, 0, 5) % 256, i, .energy = 100 + luck(i, 0, 6) % 400};
  for (int frame = 0; frame < FRAMES; frame++) {
    for (; growing_count + ripe_count < CROPS; sown++)
      growing[growing_count++] = (Crop){luck(sown, frame, 1) % 256, luck(sown, frame, 2) % 256, 0, 1 + luck(sown, frame, 3) % 4};
    int left = frame % 192, sick = 0;
    for (Settler *s = settlers; s < settlers + SETTLERS; s++) {
      if (!s->busy && !s->asleep) s->busy = true, s->job_x = luck(s->serial, frame, 7) % 256, s->job_y = luck(s->serial, frame, 8) % 256;
      if (s->busy && !s->sick) {
        s->x += sign(s->job_x - s->x); s->y += sign(s->job_y - s->y);
        s->energy--; s->hunger++;
        if (s->x == s->job_x && s->y == s->job_y) jobs++, s->busy = false;
      }
      if (s->busy && s->energy <= 0) s->busy = false, s->asleep = true, s->since = frame;
      if (s->asleep && (s->energy += 3 + s->serial % 3) >= 500) sum += frame - s->since, s->asleep = false;
      if (s->hunger > 150) {
        s->hunger = 0; food--;
        if (luck(s->serial, frame, 9) % 10 == 0 && !s->sick) s->sick = 60;
      }
      if (s->sick) sick += --s->sick > 0;
      if (((unsigned)(s->x - left) < 64) & (s->y < 64)) sum += s->x + s->y;
    }
    for (int i = growing_count; i--;) {
      Crop *c = &growing[i];
      if ((c->size += c->rate) >= 600) ripe[ripe_count++] = (Ripe){c->x, c->y, frame}, *c = growing[--growing_count];
    }
    for (int i = ripe_count; i--;)
      if (ripe[i].x / 8 == frame % 32) food++, sum += ripe[i].y + frame - ripe[i].since, ripe[i] = ripe[--ripe_count];
    sum = sum * 31 + sick;
  }
  printf("%d %d %d %d\n", (int)sum, food, sown, jobs);
}
