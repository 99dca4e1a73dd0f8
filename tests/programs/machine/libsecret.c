// Stands in for libsecret, so that no test touches a real store. The service `locked` always fails.
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { const char *name; int flags; struct { const char *name; int type; } attributes[32]; } Schema;
typedef struct { unsigned domain; int code; const char *message; } Error;

static struct { char key[64], *secret; } items[8];

static char **find(const Schema *schema, Error **error, va_list pairs) {
  static Error locked = {1, 1, "the keyring is locked"};
  const char *values[2];
  for (int i = 0; i < 2; i++) {
    assert(!strcmp(va_arg(pairs, char *), schema->attributes[i].name));
    values[i] = va_arg(pairs, char *);
  }
  assert(!va_arg(pairs, char *) && !schema->attributes[2].name);
  if (!strcmp(values[0], "locked")) return *error = &locked, NULL;
  char key[64];
  snprintf(key, sizeof key, "%s\n%s", values[0], values[1]);
  int at = 0;
  while (items[at].key[0] && strcmp(items[at].key, key)) at++;
  strcpy(items[at].key, key);
  return &items[at].secret;
}

#define FIND_ITEM va_list pairs; va_start(pairs, error); char **item = find(schema, error, pairs); va_end(pairs)

int secret_password_store_sync(const Schema *schema, char *collection, char *label, char *secret, void *cancel, Error **error, ...) {
  FIND_ITEM;
  return item && (*item = strdup(secret));
}

char *secret_password_lookup_sync(const Schema *schema, void *cancel, Error **error, ...) {
  FIND_ITEM;
  return item && *item ? strdup(*item) : NULL;
}

int secret_password_clear_sync(const Schema *schema, void *cancel, Error **error, ...) {
  FIND_ITEM;
  return item && *item && !(*item = NULL);
}

void secret_password_free(char *secret) { free(secret); }
void g_error_free(Error *error) {}
