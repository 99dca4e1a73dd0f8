// Guards run behaviour trees. The nodes are in one pool, and a name became a slot of the blackboard when its tree was made.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
enum { GUARDS = 500, BRAINS = 12, FRAMES = 5000 };
enum { HEALTH, AMMO, ALARM, FATIGUE, ENEMY_DISTANCE, MORALE, NOISE, PATROL_STEP, FACTS };
enum { NUMBER, FACT, SUM, GAP, LEAST, FIRST, EVERY, UNLESS, BELOW, LEARN, WALK, SHOOT, CALL };
enum { MOVE, FIRE, WARN };
typedef struct { int16_t kind, a, b, next; } Node;  // `a` and `b` are numbers or nodes; `next` is a sibling, or 0
typedef struct { int kind, id, a, b; } Order;
typedef struct { int id, x, y, brain, board[FACTS]; } Guard;
static Node nodes[8192];
static Guard guards[GUARDS];
static Order orders[GUARDS];
static int node_count = 1, order_count;
static uint32_t rng = 1;
static int roll(int n) { rng = rng * 214013 + 2531011; return (rng >> 8) % n; }
static int node(int kind, int a, int b) { nodes[node_count] = (Node){kind, a, b, 0}; return node_count++; }
static int make_expr(int depth) {
  int kind = roll(7);
  if (kind == 0) return node(NUMBER, roll(100), 0);
  if (depth == 0 || kind < 4) return node(FACT, roll(FACTS), 0);
  int a = make_expr(depth - 1);
  return node(SUM + kind - 4, a, make_expr(depth - 1));
}
static int make_test(void) {
  int a = make_expr(2), test = node(BELOW, a, node(NUMBER, 20 + roll(50), 0));
  return roll(4) == 0 ? node(UNLESS, test, 0) : test;
}
static int make_deed(void) {
  int kind = roll(5);
  if (kind >= 3) return kind == 3 ? node(SHOOT, make_expr(1), 0) : node(CALL, 0, 0);
  int dx = roll(5) - 2;
  return node(WALK, dx, roll(5) - 2);
}
static int then(int before, int after) { return nodes[before].next = after; }
static int make_brain(int depth) {
  int first = 0, last = 0;
  for (int i = 0; i < 4; i++) {
    int test = make_test();
    if (depth > 0) {
      then(test, make_brain(depth - 1));
    } else {
      int second = then(test, make_test()), fact = roll(FACTS), learn = then(second, node(LEARN, fact, make_expr(2)));
      then(learn, make_deed());
    }
    int option = node(EVERY, test, 0);
    last = last ? then(last, option) : (first = option);
  }
  return node(FIRST, first, 0);
}
static int evaluate(int at, const int *board) {
  const Node *n = &nodes[at];
  if (n->kind <= FACT) return n->kind == NUMBER ? n->a : board[n->a];
  int a = evaluate(n->a, board), b = evaluate(n->b, board);
  return n->kind == SUM ? a + b : n->kind == GAP ? abs(a - b) : a < b ? a : b;
}
static bool think(int at, Guard *g) {
  const Node *n = &nodes[at];
  switch (n->kind) {
    case FIRST: for (int k = n->a; k; k = nodes[k].next) if (think(k, g)) return true; return false;
    case EVERY: for (int k = n->a; k; k = nodes[k].next) if (!think(k, g)) return false; break;
    case UNLESS: return !think(n->a, g);
    case BELOW: return evaluate(n->a, g->board) < evaluate(n->b, g->board);
    case LEARN: g->board[n->a] = evaluate(n->b, g->board) % 100; break;
    case WALK: orders[order_count++] = (Order){MOVE, g->id, n->a, n->b}; break;
    case SHOOT: orders[order_count++] = (Order){FIRE, g->id, evaluate(n->a, g->board), 0}; break;
    case CALL: orders[order_count++] = (Order){WARN, (g->id + 1) % GUARDS, ALARM, 0};
  }
  return true;
}
static int obey(const Order *o) {
  Guard *g = &guards[o->id];
  switch (o->kind) {
    case MOVE: g->x = (g->x + o->a) & 255; g->y = (g->y + o->b) & 255; return g->x + g->y;
    case FIRE: g->board[AMMO] = (g->board[AMMO] + 99) % 100; return o->a;
    default: g->board[o->a] = 99; return o->id;
  }
}
int main(void) {
  int brains[BRAINS];
  for (int i = 0; i < BRAINS; i++) brains[i] = make_brain(1);
  for (Guard *g = guards; g < guards + GUARDS; g++) {
    g->id = g - guards; g->x = roll(256); g->y = roll(256); g->brain = brains[roll(BRAINS)];
    for (int i = 0; i < FACTS; i++) g->board[i] = roll(100);
  }
  uint32_t sum = 0;
  for (int frame = 0; frame < FRAMES; frame++) {
    order_count = 0;
    for (Guard *g = guards; g < guards + GUARDS; g++) {
      int sensed = roll(FACTS);
      g->board[sensed] = roll(100);
      g->board[ENEMY_DISTANCE] = (abs(g->x - frame % 256) + abs(g->y - 128)) / 4;
      think(g->brain, g);
    }
    for (int i = 0; i < order_count; i++) sum = sum * 31 + obey(&orders[i]);
  }
  printf("%d\n", (int)sum);
}
