// A text game's server. A typed word is hashed once, where it stands in the line, and is a number from then on.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
enum { ROOMS = 400, PLAYERS = 200, LINES = 4000, TICKS = 28000, ITEMS = 80, SLOTS = 1024 };
enum { GO, TAKE, DROP, GIVE, LOOK, SAY };
typedef struct { const char *at; int len; } Text;
typedef struct { char at[44]; int len; } Line;
typedef struct { Text key; int value; } Slot;
typedef struct { int kinds, count[ITEMS]; } Pile;
typedef struct { Line title; int exits[6]; Pile floor; } Room;
typedef struct { Line name; int room; Pile bag; } Player;
static const char *LOOKS[] = {"rusty", "golden", "cracked", "heavy", "enchanted", "small", "wet", "ancient"};
static const char *THINGS[] = {"key", "lantern", "sword", "coin", "scroll", "apple", "helmet", "rope", "gem", "bone"};
static const char *WAYS[] = {"north", "south", "east", "west", "up", "down"};
static const char *SPELLINGS[] = {"go", "walk", "take", "get", "drop", "leave", "give", "hand", "look", "examine", "say", "shout"};
static Slot verbs[SLOTS], ways[SLOTS], items[SLOTS], who[SLOTS];
static Room rooms[ROOMS];
static Player players[PLAYERS];
static Line lines[LINES], item_names[ITEMS];
static uint32_t rng = 1;
static int roll(int n) { rng = rng * 214013 + 2531011; return (rng >> 8) % n; }
#define FORMAT(line, ...) ((line).len = snprintf((line).at, sizeof (line).at, __VA_ARGS__))
#define TEXT(line) ((Text){(line).at, (line).len})
#define LIT(s) ((Text){s, sizeof s - 1})
static Slot *find(Slot *table, Text key) {
  uint32_t h = 2166136261u;
  for (int i = 0; i < key.len; i++) h = (h ^ key.at[i]) * 16777619;
  for (;; h++) {
    Slot *slot = &table[h % SLOTS];
    if (!slot->key.at || (slot->key.len == key.len && !memcmp(slot->key.at, key.at, key.len))) return slot;
  }
}
static void define(Slot *table, const char *word, int value) { Text key = {word, strlen(word)}; *find(table, key) = (Slot){key, value}; }
static int lookup(Slot *table, Text key) { Slot *slot = find(table, key); return slot->key.at ? slot->value : -1; }
static void type_line(Line *line) {
  int verb = roll(13);
  const char *item = item_names[roll(ITEMS)].at, *word = verb < 12 ? SPELLINGS[verb] : "polish";
  int n = roll(600);
  switch (verb / 2) {
    case GO: FORMAT(*line, "%s %s", word, WAYS[n % 6]); break;
    case TAKE: FORMAT(*line, "%s %d %s", word, 1 + n % 4, item); break;
    case GIVE: FORMAT(*line, "%s %s to guest%d", word, item, n % 240); break;
    case LOOK: FORMAT(*line, "%s", word); break;
    case SAY: FORMAT(*line, "%s who has seen my %s", word, item); break;
    default: FORMAT(*line, "%s the %s", word, item);
  }
}
static void add(Pile *pile, int item, int count) { pile->kinds += !pile->count[item]; pile->count[item] += count; }
static int transfer(Pile *from, Pile *to, Text name, int wanted) {
  int item = lookup(items, name), have = item < 0 ? 0 : from->count[item], count = have < wanted ? have : wanted;
  if (!count) return 0;
  from->kinds -= !(from->count[item] -= count);
  add(to, item, count);
  return count;
}
static inline char *put(char *out, Text text) { return (char *)memcpy(out, text.at, text.len) + text.len; }
static inline char *put3(char *out, Text a, Text b, Text c) { return put(put(put(out, a), b), c); }
static char *put_number(char *out, int n) { if (n > 9) out = put_number(out, n / 10); *out = '0' + n % 10; return out + 1; }
static Text span(Text first, Text last) { return (Text){first.at, last.at + last.len - first.at}; }
static int amount(Text word) {
  int n = 0;
  for (int i = 0; i < word.len && word.at[i] >= '0' && word.at[i] <= '9'; i++) n = n * 10 + word.at[i] - '0';
  return n ? n : 1;
}
static char *answer(char *out, Player *player, const Line *line) {
  Text parts[16];
  int n = 0, from = 0;
  for (int i = 0; i < line->len; i++)
    if (line->at[i] == ' ') parts[n++] = (Text){line->at + from, i - from}, from = i + 1;
  parts[n++] = (Text){line->at + from, line->len - from};
  Room *room = &rooms[player->room];
  switch (lookup(verbs, parts[0])) {
    case GO: {
      int way = lookup(ways, parts[1]);
      if (way < 0 || room->exits[way] < 0) return put3(out, LIT("There is no way "), parts[1], LIT("."));
      player->room = room->exits[way];
      return put3(out, LIT("You enter "), TEXT(rooms[player->room].title), LIT("."));
    }
    case TAKE: {
      Text item = span(parts[n - 2], parts[n - 1]);
      int count = transfer(&room->floor, &player->bag, item, amount(parts[1]));
      if (!count) return put3(out, LIT("You see no "), item, LIT("."));
      return put3(put_number(put(out, LIT("You take ")), count), LIT(" "), item, LIT("."));
    }
    case DROP: {
      Text item = span(parts[n - 2], parts[n - 1]);
      if (!transfer(&player->bag, &room->floor, item, amount(parts[1]))) return put3(out, LIT("You have no "), item, LIT("."));
      return put3(out, LIT("You drop the "), item, LIT("."));
    }
    case GIVE: {
      Text item = span(parts[1], parts[2]), name = parts[n - 1];
      int other = lookup(who, name);
      if (other < 0) return put3(out, LIT("Nobody is called "), name, LIT("."));
      if (!transfer(&player->bag, &players[other].bag, item, 1)) return put3(out, LIT("You have no "), item, LIT("."));
      return put3(put(out, name), LIT(" takes the "), item, LIT("."));
    }
    case LOOK:
      return put(put_number(put3(out, LIT("In "), TEXT(room->title), LIT(" lie ")), room->floor.kinds), LIT(" kinds of thing."));
    case SAY: return put3(out, TEXT(player->name), LIT(" says: "), span(parts[1], parts[n - 1]));
    default: return put3(out, LIT("You cannot "), parts[0], LIT(" here."));
  }
}
int main(void) {
  for (int i = 0; i < 12; i++) define(verbs, SPELLINGS[i], i / 2);
  for (int i = 0; i < 6; i++) define(ways, WAYS[i], i);
  for (int i = 0; i < ITEMS; i++) FORMAT(item_names[i], "%s %s", LOOKS[i / 10], THINGS[i % 10]), define(items, item_names[i].at, i);
  for (int i = 0; i < ROOMS; i++) {
    FORMAT(rooms[i].title, "hall %d", i);
    for (int way = 0; way < 6; way++) rooms[i].exits[way] = way == 0 || roll(3) > 0 ? roll(ROOMS) : -1;
    for (int k = 0; k < 40; k++) add(&rooms[i].floor, roll(ITEMS), 2);
  }
  for (int i = 0; i < PLAYERS; i++) {
    FORMAT(players[i].name, "guest%d", i);
    players[i].room = roll(ROOMS);
    define(who, players[i].name.at, i);
  }
  for (int i = 0; i < LINES; i++) type_line(&lines[i]);
  uint32_t sum = 0;
  for (int tick = 0; tick < TICKS; tick++)
    for (int i = 0; i < PLAYERS; i++) {
      char reply[128];
      int len = answer(reply, &players[i], &lines[roll(LINES)]) - reply;
      sum = sum * 31 + len + reply[len / 2];
    }
  printf("%d\n", (int)sum);
}
