#include <stdio.h>

typedef struct { int bell; const char *name; double pitch; int cancel; } Rang;

int ludic_on_Rang(void (*callback)(Rang *));
int ludic_on_entity_Rang(int owner, void (*callback)(Rang *));
void ludic_off_Rang(int token);
int ludic_on_program_quit(void (*callback)(void *));
int ludic_register_system(void (*system)(void), int phase);

static void hear(Rang *rang) {
  printf("C hears %d %s %g, cancel %d\n", rang->bell, rang->name, rang->pitch, rang->cancel);
  if (rang->bell == 2) rang->cancel = 1;
}

static void owned(Rang *rang) { printf("owned hears %d\n", rang->bell); }
static void bye(void *payload) { (void)payload; puts("C hears quit"); }
static void start(void) { puts("C start"); }
static void update(void) { puts("C update"); }
static void overlay(void) { puts("C overlay"); }
static void quit(void) { puts("C quit"); }

// The program declares no extern, so this is the only way in.
__attribute__((constructor)) static void listen(void) {
  int first = ludic_on_Rang(hear), second = ludic_on_entity_Rang(0, owned), last = 0;
  for (int i = 2; i < 16; i++) ludic_off_Rang(last = ludic_on_Rang(hear));
  printf("tokens %d %d %d %d\n", first, second, last, ludic_on_Rang(hear));
  ludic_on_program_quit(bye);
  ludic_register_system(quit, 6);
  ludic_register_system(overlay, 7);
  ludic_register_system(update, 2);
  ludic_register_system(start, 5);
}
