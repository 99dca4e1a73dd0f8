// A thousand fighters trade blows. Events are plain calls, names are enums, and actions wait in one array.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
enum { FIGHTERS = 1000, TEAMS = 8, FRAMES = 20000 };
enum { BLADE, VENOM, FLAME, FROST, POISONING, PROMOTION, NAMES };
enum { POISON, MEND, WARD };
enum { REWARD, PROMOTE, FEAT };
typedef struct { uint8_t kind, amount; int16_t from; int until; } Effect;
typedef struct { int hp, level, xp, wait, school, count; Effect effects[4]; } Fighter;
typedef struct { int kind, who, amount; } Action;
static Fighter fighters[FIGHTERS];
static Action actions[FIGHTERS * 32];
static int queued, frame, blocked, gold[TEAMS], feats[NAMES];
static uint32_t rng = 1, sum;
static int roll(int n) { rng = rng * 214013 + 2531011; return (rng >> 8) % n; }
static void dispatch(int kind, int who, int amount) { actions[queued++] = (Action){kind, who, amount}; }
static bool stopped(const Fighter *foe) {
  bool dodged = roll(10) == 0;
  for (int k = 0; k < foe->count; k++) if (foe->effects[k].kind == WARD) return blocked++, true;
  return dodged;
}
static inline void hurt(int from, int to, int amount, int school) {
  Fighter *f = &fighters[to];
  if ((f->hp -= amount) <= 0) {
    dispatch(REWARD, from, 5 + f->level);
    f->hp = 100; f->level -= f->level > 1; f->count = 1;
    f->effects[0] = (Effect){WARD, 0, 0, frame + 5};
    dispatch(FEAT, school, 0);
  }
  if (f->count < 4) {
    if (school == VENOM) f->effects[f->count++] = (Effect){POISON, 1 + amount / 8, from, frame + 6};
    else if (school == FROST && roll(4) == 0) f->effects[f->count++] = (Effect){MEND, 2, 0, frame + 4};
  }
  sum = sum * 31 + amount + to;
  if (amount > 20) dispatch(REWARD, from, 1);
}
static void drain(void) {
  for (int i = 0; i < queued; i++) {
    Action a = actions[i];
    Fighter *f = &fighters[a.who];
    switch (a.kind) {
      case REWARD:
        gold[a.who % TEAMS] += a.amount;
        if ((f->xp += a.amount) >= 4 * f->level * f->level) f->xp = 0, dispatch(PROMOTE, a.who, 0);
        break;
      case PROMOTE: f->level++; dispatch(FEAT, PROMOTION, 0); break;
      case FEAT: feats[a.who]++;
    }
  }
  queued = 0;
}
int main(void) {
  for (Fighter *f = fighters; f < fighters + FIGHTERS; f++) f->hp = 100, f->level = 1, f->wait = roll(6), f->school = roll(4);
  for (frame = 0; frame < FRAMES; frame++) {
    for (int i = 0; i < FIGHTERS; i++) {
      Fighter *f = &fighters[i];
      if (f->wait > 0) { f->wait--; continue; }
      f->wait = 1 + roll(4);
      int foe = roll(FIGHTERS);
      if (!stopped(&fighters[foe])) hurt(i, foe, 4 + roll(20) + f->level, f->school);
    }
    drain();
    for (int i = 0; i < FIGHTERS; i++) {
      Fighter *f = &fighters[i];
      for (int k = 0; k < f->count;) {
        Effect e = f->effects[k];
        if (e.kind == MEND) f->hp = f->hp + e.amount < 100 ? f->hp + e.amount : 100;
        if (e.until > frame) k++;
        else { f->count--; for (int j = k; j < f->count; j++) f->effects[j] = f->effects[j + 1]; }
        if (e.kind == POISON) hurt(e.from, i, e.amount, POISONING);
      }
    }
    drain();
  }
  printf("%d %d %d %d\n%d %d %d\n", (int)sum, blocked, gold[0], gold[TEAMS - 1], feats[BLADE], feats[POISONING], feats[PROMOTION]);
}
