/* placeholder.h: empty directories that stand where a denied path is absent. */
#pragma once

#include <stdbool.h>

/*
 * Creates or joins the placeholder called name in the directory parent. Returns a descriptor
 * that holds it until closed, or -1: with EEXIST if something real has that name, and with EBUSY
 * if another process has it locked, at once or after a wait.
 */
int placeholder_hold(int parent, const char *name, bool wait);

/* As is_placeholder() and placeholder_sweep(), for a name in a directory. */
bool is_placeholder_at(int parent, const char *name);
void placeholder_sweep_at(int parent, const char *name);
