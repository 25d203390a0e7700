/* placeholder.h: empty directories that stand where a denied path is absent. */
#pragma once

/*
 * Creates or joins the placeholder called name in the directory parent. Returns a descriptor
 * that holds it until closed, or -1 with EEXIST if something real has that name.
 */
int placeholder_hold(int parent, const char *name);
